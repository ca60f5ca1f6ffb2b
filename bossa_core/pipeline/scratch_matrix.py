"""A matrix too large to keep in memory beside the kernel that is made from it."""

import threading
import weakref

import numpy as np

from bossa_core.storage.shelf import scratch_file


class ScratchMatrix:
    """A float32 matrix in a scratch file. Rows are written in any order, and read in slices.

    A memory map would do, but its pages count towards the process's memory, and a full disk would kill it.
    """

    def __init__(self, shape: tuple[int, int]) -> None:
        self.shape, self._file, self._lock = shape, scratch_file(1), threading.Lock()
        weakref.finalize(self, self._file.close)

    def __setitem__(self, rows: np.ndarray, values: np.ndarray) -> None:
        with self._lock:
            for row, own in zip(rows.tolist(), values, strict=True):
                self._file.seek(4 * self.shape[1] * row)
                self._file.write(own.tobytes())

    def __getitem__(self, rows: slice) -> np.ndarray:
        wanted = range(self.shape[0])[rows]
        values = np.empty((len(wanted), self.shape[1]), np.float32)
        with self._lock:
            self._file.seek(4 * self.shape[1] * wanted.start)
            self._file.readinto(values.data)
        return values
