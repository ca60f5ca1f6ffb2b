"""Local colour statistics, after Clinchant, Csurka, Perronnin and Renders (2007), in CIELAB."""

import cv2
import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from bossa_core.compiled import compiled
from bossa_core.features.descriptor import SCALES, Descriptor, step_parameter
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
    cells = quantise(_cell_moments(cv2.cvtColor(rgb, cv2.COLOR_RGB2Lab).reshape(len(rgb), -1), step, n_rows, n_columns))
    patches = sliding_window_view(cells.reshape(n_rows, -1), (CELLS, 6 * CELLS))[:, ::6]
    return LocalFeatures(np.ascontiguousarray(patches).reshape(len(positions), -1), positions)


@compiled
def _cell_moments(lab: np.ndarray, step: int, n_rows: int, n_columns: int) -> np.ndarray:
    """Each cell's three means and three deviations, with their gains. Summing down a band of cells first vectorises."""
    moments = np.empty((n_rows, n_columns, 6), np.float32)
    sums, squares, area = np.empty(lab.shape[1], np.int32), np.empty(lab.shape[1], np.int32), step * step
    for row in range(n_rows):
        sums[:], squares[:] = 0, 0
        for y in range(row * step, (row + 1) * step):
            line = lab[y]
            for x in range(len(line)):
                sums[x] += line[x]
                squares[x] += np.int32(line[x]) * np.int32(line[x])
        for column in range(n_columns):
            for channel in range(3):
                total = square = 0
                for x in range(column * step, (column + 1) * step):
                    total += sums[np.uint64(3 * x + channel)]
                    square += squares[np.uint64(3 * x + channel)]
                mean = np.float32(total) / np.float32(area)
                deviation = np.sqrt(np.float32(area * square - total * total)) / np.float32(area)
                moments[row, column, channel] = mean * MEAN_GAIN[channel] + MEAN_OFFSET[channel]
                moments[row, column, 3 + channel] = deviation * DEVIATION_GAIN[channel]
    return moments


COLOUR = Descriptor(
    "Lab colour",
    "Means and deviations of CIELAB colour in 3×3 cells.",
    local_colour,
    6 * CELLS**2,
    {"step": step_parameter(4), "scales": SCALES},
    colour=True,
    seconds_per_megapixel=0.02,
    extent=lambda step: CELLS * step,
)
