"""An image's local descriptors, and the one way to get them."""

import pkgutil
from typing import NamedTuple

import cv2
import numpy as np

from bossa_core.features.registry import DESCRIPTORS

# Hand-made descriptors are rounded to 0..127, where distances are exact integers and several times faster.
LARGEST_VALUE = 127


class LocalFeatures(NamedTuple):
    values: np.ndarray  # (n_descriptors, length): uint8 up to LARGEST_VALUE, or float32.
    positions: np.ndarray  # (n_descriptors, 2): each centre's row and column, as fractions of the image's sides.


def grid_positions(rows: np.ndarray, columns: np.ndarray, shape: tuple[int, ...]) -> np.ndarray:
    """The positions of a grid, row by row, given its centres in pixels."""
    positions = np.empty((len(rows), len(columns), 2), np.float32)
    positions[..., 0] = (rows[:, None] + 0.5) / shape[0]
    positions[..., 1] = (columns + 0.5) / shape[1]
    return positions.reshape(-1, 2)


def quantise(values: np.ndarray) -> np.ndarray:
    return np.clip(values + np.float32(0.5), 0, LARGEST_VALUE).astype(np.uint8)


def describe(
    pixels: np.ndarray, descriptor: str, step: int | None = None, scales: int | None = 1, position: float = 0
) -> LocalFeatures:
    """Describe a uint8 image, RGB for a colour descriptor and else grey. Each further scale is √2 smaller.

    With a `position` weight, each descriptor's row and column follow as two more values (Sánchez, Perronnin
    and de Campos 2012). A blank image, and one smaller than a descriptor, has no descriptors.
    """
    entry = DESCRIPTORS[descriptor]
    function = pkgutil.resolve_name(entry.function)
    found = [function(pixels, step or entry.step)]
    for scale in range(1, scales or 1):
        size = [max(1, round(side * 2 ** (-scale / 2))) for side in pixels.shape[1::-1]]
        found.append(function(cv2.resize(pixels, size, interpolation=cv2.INTER_AREA), step or entry.step))
    values, positions = found[0] if len(found) == 1 else map(np.concatenate, zip(*found, strict=True))
    if position:
        # At weight 1 the image's side is half as long as a descriptor, whether that is stored in bytes or in floats.
        places = (
            quantise(positions * (position * LARGEST_VALUE)) if values.dtype == np.uint8 else positions * position / 2
        )
        values = np.hstack([values, places])
    blank = (pixels[len(pixels) // 2] == pixels[0, 0]).all() and (pixels == pixels[0, 0]).all()
    return LocalFeatures(values[:0], positions[:0]) if blank else LocalFeatures(values, positions)
