"""Pixel patches with their mean and contrast, after Varma and Zisserman (2009). They suit small images."""

import functools

import numpy as np

from bossa_core.compiled import compiled
from bossa_core.features.descriptor import SCALES, Descriptor, step_parameter
from bossa_core.features.local import LocalFeatures, grid_positions, quantise
from bossa_core.parameter import Parameter, ranged

SIDE = Parameter(
    "Patch side", "The side of a pixel patch, in pixels.", ranged(int, ge=2, le=64), 6, (4, 6, 8, 12), form="{} px"
)
GREY_CELLS, COLOUR_CELLS = 5, 2  # Per side. Colour varies more slowly than brightness.
LENGTH = GREY_CELLS**2 + 2 * COLOUR_CELLS**2 + 2
# Added to a patch's deviation before dividing by it, in grey levels, so that a flat patch's noise stays small.
_SOFTENING = 8.0
# From each kind of value to steps of the stored bytes. Signed values are stored around `_ZERO`.
_PATTERN_GAIN, _COLOUR_GAIN, _MEAN_GAIN, _CONTRAST_GAIN, _ZERO = 20.0, 0.6, 0.5, 14.0, 64.0


def pixel_patches(rgb: np.ndarray, step: int, patch_side: int) -> LocalFeatures:
    """A patch every `step` pixels: its pattern in 5×5 cells, two colour differences in 2×2, its mean and contrast.

    The pattern is brightness less its mean, over its deviation. In a grey image the colour differences are constant.
    """
    tops, lefts = (np.arange(0, side - patch_side + 1, step) for side in rgb.shape[:2])
    positions = grid_positions(tops + (patch_side - 1) / 2, lefts + (patch_side - 1) / 2, rgb.shape)
    if not len(positions):
        return LocalFeatures(np.empty((0, LENGTH), np.uint8), positions)
    grey, colour = _cell_shares(patch_side, GREY_CELLS), _cell_shares(patch_side, COLOUR_CELLS)
    return LocalFeatures(quantise(_patches(np.ascontiguousarray(rgb), tops, lefts, grey, colour)), positions)


@functools.cache
def _cell_shares(side: int, cells: int) -> np.ndarray:
    """Shape (cells, side): each pixel's share in the mean of each cell, by the area that they have in common."""
    return np.repeat(np.eye(side, dtype=np.float32), cells, axis=0).reshape(cells, side, side).mean(axis=1)


@compiled
def _patches(rgb: np.ndarray, tops: np.ndarray, lefts: np.ndarray, grey: np.ndarray, colour: np.ndarray) -> np.ndarray:
    height, width, n_grey, n_colour = len(rgb), rgb.shape[1], GREY_CELLS**2, COLOUR_CELLS**2
    planes = np.empty((3, height, width), np.float32)
    for y in range(height):
        for x in range(width):
            red, green, blue = np.float32(rgb[y, x, 0]), np.float32(rgb[y, x, 1]), np.float32(rgb[y, x, 2])
            planes[0, y, x] = (red + green + blue) / 3
            planes[1, y, x] = red - green
            planes[2, y, x] = (red + green) / 2 - blue
    out = np.empty((len(tops) * len(lefts), LENGTH), np.float32)
    for plane in range(3):
        first = n_grey + (plane - 1) * n_colour if plane else 0
        _cell_means(planes[plane], tops, lefts, colour if plane else grey, out, first)
    for row in range(len(out)):
        values, mean, variance = out[row], 0.0, 0.0
        for i in range(n_grey):
            mean += values[i] / n_grey
        for i in range(n_grey):
            variance += (values[i] - mean) ** 2 / n_grey
        gain = _PATTERN_GAIN / (np.sqrt(variance) + _SOFTENING)
        for i in range(n_grey):
            values[i] = _ZERO + gain * (values[i] - mean)
        for i in range(n_grey, LENGTH - 2):
            values[i] = _ZERO + _COLOUR_GAIN / 2 * values[i]
        values[-2], values[-1] = _MEAN_GAIN * mean, _CONTRAST_GAIN * np.sqrt(np.sqrt(variance))
    return out


@compiled
def _cell_means(
    plane: np.ndarray, tops: np.ndarray, lefts: np.ndarray, shares: np.ndarray, out: np.ndarray, first: int
) -> None:
    """Write each patch's cells to `out`, from column `first` on. Summing down whole rows first vectorises."""
    (cells, side), band = shares.shape, np.empty(plane.shape[1], np.float32)
    for row in range(len(tops)):
        for cell_row in range(cells):
            band[:] = 0
            for y in range(side):
                line, share = plane[tops[row] + y], shares[cell_row, y]
                for x in range(len(band)):
                    band[x] += share * line[x]
            for column in range(len(lefts)):
                pixels, values = band[lefts[column] :], out[row * len(lefts) + column]
                for cell in range(cells):
                    total = np.float32(0)
                    for x in range(cell * side // cells, ((cell + 1) * side - 1) // cells + 1):
                        total += shares[cell, x] * pixels[x]
                    values[first + cell_row * cells + cell] = total


PATCH = Descriptor(
    "Pixel patches",
    "Small grey or colour patches, with their mean and contrast.",
    pixel_patches,
    LENGTH,
    {"step": step_parameter(4), "scales": SCALES, "patch_side": SIDE},
    colour=True,
    seconds_per_megapixel=0.02,
    extent=lambda step, patch_side: patch_side,
)
