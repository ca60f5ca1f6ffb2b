"""Products of float32 matrices. BLAS orders and fuses its sums differently on each processor."""

import numpy as np

from bossa_core.arithmetic.vectors import TILE_COLUMNS, TILE_ROWS, add_tile, dot
from bossa_core.compiled import compiled

_DEPTH = 128  # Terms summed before they join the total. Part of the result, so the same on every processor.
_BLOCK_ROWS = 128 * TILE_ROWS  # A block stays in the L2 cache, and a panel of columns in the L1 cache.


def matmul(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    """`a @ b` in float32, on one thread. A value depends only on its own row of `a` and column of `b`."""
    (height, depth), width = a.shape, b.shape[1]
    if depth != len(b):
        raise ValueError(f"Matrices of shapes {a.shape} and {b.shape} have no product.")
    if not depth:
        return np.zeros((height, width), np.float32)
    out = np.empty((height + -height % TILE_ROWS, width + -width % TILE_COLUMNS), np.float32)
    _multiply(a, b, out)
    return np.ascontiguousarray(out[:height, :width])


def squared_norms(rows: np.ndarray) -> np.ndarray:
    """Σx² along the last axis: in float64 for such rows, and else in float32."""
    rows = np.ascontiguousarray(rows, np.float64 if rows.dtype == np.float64 else np.float32)
    out = np.zeros(rows.shape[:-1], rows.dtype)
    _square_rows(rows.reshape(out.size, rows.shape[-1]), out.reshape(-1))
    return out


@compiled
def _square_rows(rows: np.ndarray, out: np.ndarray) -> None:
    for i in range(len(rows)):
        out[i] = dot(rows[i], rows[i])


@compiled
def _multiply(a: np.ndarray, b: np.ndarray, out: np.ndarray) -> None:
    block = np.zeros((min(len(out), _BLOCK_ROWS), _DEPTH), np.float32)
    # Loads that straddle two cache lines are half as fast, so the panel starts on a multiple of 64 bytes.
    space = np.zeros(_DEPTH * TILE_COLUMNS + 16, np.float32)
    panel = space[(64 - np.int64(space.ctypes.data) % 64) // 4 :][: _DEPTH * TILE_COLUMNS].reshape(_DEPTH, -1)
    for top in range(0, len(a), _BLOCK_ROWS):
        height = min(_BLOCK_ROWS, len(a) - top)
        for first in range(0, len(b), _DEPTH):
            depth = min(_DEPTH, len(b) - first)
            _copy(a, top, first, height, depth, block)
            for left in range(0, b.shape[1], TILE_COLUMNS):
                _copy(b, first, left, depth, min(TILE_COLUMNS, b.shape[1] - left), panel)
                for row in range(0, height, TILE_ROWS):
                    add_tile(block[row:], panel, depth, out, top + row, left, first == 0)


@compiled
def _copy(source: np.ndarray, top: int, left: int, height: int, width: int, target: np.ndarray) -> None:
    """Copy a rectangle to the corner of `target`, reading in the order of memory. Unsigned indices vectorise."""
    if source.strides[1] <= source.strides[0]:
        for i in range(height):
            for j in range(width):
                target[i, j] = source[np.uint64(top + i), np.uint64(left + j)]
    else:
        for j in range(width):
            for i in range(height):
                target[i, j] = source[np.uint64(top + i), np.uint64(left + j)]
