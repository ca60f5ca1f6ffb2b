"""A lattice of cells, one every `step` pixels, into which pixels vote with triangular weights.

With the cell size equal to the grid step, neighbouring descriptors share cells. Pixels are therefore
binned once, and a descriptor is 4×4 cells of the lattice times a window.
"""

import functools
import math

import numpy as np

from bossa_core.arithmetic.vectors import fma
from bossa_core.compiled import Scalar, compiled
from bossa_core.features.local import grid_positions

CELLS = 4


@functools.lru_cache(maxsize=1024)
def cell_shares(side: int, step: int) -> np.ndarray:
    """Shape (2, side): each pixel's vote for the cell at or before it, and for the next one.

    The image continues past its edge with its last pixel, as in VLFeat.
    """
    after = (np.arange(side) % step) / step
    shares = np.stack([1 - after, after]).astype(np.float32)
    shares[0, 0] += (step - 1) / 2
    reach = step - 1 - (side - 1) % step
    shares[0, -1] += reach * (reach + 1) / (2 * step)
    return shares


@functools.cache
def window(step: int) -> np.ndarray:
    """Each of the four cells' weight along one axis: the mean, over that cell, of a Gaussian with σ = 2 cells."""
    offsets = np.arange(1 - step, step) + step * (np.arange(CELLS)[:, None] - 1.5)
    return np.exp(-0.5 * (offsets / (2 * step)) ** 2).mean(axis=1).astype(np.float32)


def lattice_extent(step: int) -> int:
    """The least side of an image that holds one descriptor."""
    return (CELLS - 1) * step + 1


@functools.lru_cache(maxsize=64)
def descriptor_positions(shape: tuple[int, ...], step: int) -> np.ndarray:
    rows, columns = (np.arange(0, side - (CELLS - 1) * step, step) + 1.5 * step for side in shape[:2])
    return grid_positions(rows, columns, shape)


@compiled
def turns(y: Scalar, x: Scalar) -> Scalar:
    """atan2(y, x) in turns, from 0 to 1, as a polynomial that vectorises. It is within 0.001°."""
    ratio = min(abs(x), abs(y)) / max(abs(x), abs(y), np.float32(1e-20))
    square = ratio * ratio
    # Abramowitz and Stegun, 4.4.47.
    series = fma(np.float32(0.0208351), square, np.float32(-0.085133))
    series = fma(fma(series, square, np.float32(0.180141)), square, np.float32(-0.3302995))
    angle = fma(series, square, np.float32(0.999866)) * ratio * np.float32(0.5 / math.pi)
    angle = np.float32(0.25) - angle if abs(y) > abs(x) else angle
    angle = np.float32(0.5) - angle if x < 0 else angle
    return np.float32(1) - angle if y < 0 else angle
