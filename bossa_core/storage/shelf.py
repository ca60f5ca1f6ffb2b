"""Arrays kept for the length of one stage: in memory up to a budget, and past it in a nameless scratch file."""

import contextlib
import os
import tempfile
import threading
from collections.abc import Hashable

import numpy as np

from bossa_core.storage.places import cache_folder


def scratch_file(memory: int) -> tempfile.SpooledTemporaryFile[bytes]:
    """A nameless file, which moves to the cache's disk when it outgrows `memory` bytes."""
    with contextlib.suppress(OSError):  # The system's temporary folder is often memory itself.
        cache_folder().mkdir(parents=True, exist_ok=True)
    return tempfile.SpooledTemporaryFile(memory, dir=str(cache_folder()))


class Shelf:
    """A mapping from keys to arrays, which moves from memory to disk when it outgrows `memory` bytes."""

    def __init__(self, memory: int) -> None:
        self._file = scratch_file(memory)
        self._places: dict[Hashable, tuple[int, int, tuple[int, ...], np.dtype]] = {}
        self._lock = threading.Lock()

    def __setitem__(self, key: Hashable, array: np.ndarray) -> None:
        with self._lock:
            self._places[key] = self._file.seek(0, os.SEEK_END), array.nbytes, array.shape, array.dtype
            self._file.write(array.tobytes())

    def __getitem__(self, key: Hashable) -> np.ndarray:
        offset, size, shape, dtype = self._places[key]
        with self._lock:
            self._file.seek(offset)
            return np.frombuffer(self._file.read(size), dtype).reshape(shape)

    def close(self) -> None:
        """Drop the arrays, and delete the scratch file."""
        self._file.close()
