"""Arrays kept for the length of one stage: in memory up to a budget, and past it in a nameless scratch file."""

import os
import tempfile
import threading
from collections.abc import Hashable
from typing import IO

import numpy as np

from bossa_core.storage.places import cache_folder


class Shelf:
    """A mapping from keys to arrays, which holds up to `memory` bytes in memory and the rest on disk."""

    def __init__(self, memory: int) -> None:
        self._room = memory
        self._lock = threading.Lock()
        self._held: dict[Hashable, np.ndarray] = {}
        self._filed: dict[Hashable, tuple[int, tuple[int, ...], np.dtype]] = {}
        self._file: IO[bytes] | None = None

    def __setitem__(self, key: Hashable, array: np.ndarray) -> None:
        with self._lock:
            if array.nbytes <= self._room:
                self._room -= array.nbytes
                self._held[key] = array
                return
            if self._file is None:
                # Not the system's temporary folder, which is often memory itself.
                cache_folder().mkdir(parents=True, exist_ok=True)
                self._file = tempfile.TemporaryFile(dir=cache_folder())  # noqa: SIM115
            self._filed[key] = self._file.seek(0, os.SEEK_END), array.shape, array.dtype
            self._file.write(array.tobytes())

    def __getitem__(self, key: Hashable) -> np.ndarray:
        if key in self._held:
            return self._held[key]
        offset, shape, dtype = self._filed[key]
        with self._lock:
            assert self._file
            self._file.seek(offset)
            return np.frombuffer(self._file.read(int(np.prod(shape)) * dtype.itemsize), dtype).reshape(shape)

    def close(self) -> None:
        """Drop the arrays, and delete the scratch file."""
        self._held.clear()
        if self._file:
            self._file.close()
