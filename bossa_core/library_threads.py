"""How the libraries under the engine are set while it works."""

import contextlib
from collections.abc import Iterator

import cv2
import numpy as np
from threadpoolctl import threadpool_limits

# Freeing one large block teaches glibc to keep smaller ones, instead of mapping each image's buffers anew.
np.empty(16_000_000, np.uint8)


@contextlib.contextmanager
def single_threaded_libraries() -> Iterator[None]:
    """Our own threads use every core. Libraries' threads would slow them, and their time would go uncounted."""
    before = cv2.getNumThreads()
    cv2.setNumThreads(1)
    try:
        with threadpool_limits(1):
            yield
    finally:
        cv2.setNumThreads(before)
