"""Local colour statistics, after Clinchant, Csurka, Perronnin and Renders (2007), in CIELAB."""

import cv2
import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from bossa_core.features.local import LocalFeatures, grid_positions, quantise

CELLS = 3
# From OpenCV's 8-bit Lab to 0..127. Natural colours rarely leave ±90 in a and b; deviations are small, so stretched.
MEAN_GAIN = np.array([0.4, 0.7, 0.7], np.float32)
MEAN_OFFSET = np.array([0, -26, -26], np.float32)
DEVIATION_GAIN = 2 * MEAN_GAIN


def local_colour(rgb: np.ndarray, step: int) -> LocalFeatures:
    """The mean and the standard deviation of L, a and b in each of 3×3 cells of `step` pixels."""
    n_rows, n_columns = rgb.shape[0] // step, rgb.shape[1] // step
    rows, columns = ((np.arange(n - CELLS + 1) + CELLS / 2) * step - 0.5 for n in (n_rows, n_columns))
    positions = grid_positions(rows, columns, rgb.shape)
    if not len(positions):
        return LocalFeatures(np.empty((0, 6 * CELLS**2), np.uint8), positions)
    lab = cv2.cvtColor(rgb[: n_rows * step, : n_columns * step], cv2.COLOR_RGB2Lab).astype(np.float32)
    mean, square = (cv2.resize(power, (n_columns, n_rows), interpolation=cv2.INTER_AREA) for power in (lab, lab * lab))
    deviation = np.sqrt(np.maximum(square - mean * mean, 0))
    cells = quantise(np.dstack([mean * MEAN_GAIN + MEAN_OFFSET, deviation * DEVIATION_GAIN]))
    patches = sliding_window_view(cells.reshape(n_rows, -1), (CELLS, 6 * CELLS))[:, ::6]
    return LocalFeatures(np.ascontiguousarray(patches).reshape(len(positions), -1), positions)
