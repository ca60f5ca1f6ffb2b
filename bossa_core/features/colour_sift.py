"""HueSIFT and OpponentSIFT (van de Sande, Gevers and Snoek 2010)."""

import functools

import cv2
import numpy as np

from bossa_core.compiled import compiled
from bossa_core.features.descriptor import Descriptor
from bossa_core.features.lattice import CELLS, cell_shares, lattice_extent, turns, window
from bossa_core.features.local import LocalFeatures
from bossa_core.features.sift import SETTINGS, dense_sift

HUE_BINS = 37
HUE_WEIGHT = 0.6
# Lower than SIFT's scale, so that a patch of one pure hue still fits in 0..127.
SCALE = 210.0


def hue_sift(rgb: np.ndarray, step: int) -> LocalFeatures:
    """Grey SIFT, then a unit-length histogram of opponent hue, weighted by chroma and the window, times 0.6."""
    sift = dense_sift(cv2.cvtColor(rgb, cv2.COLOR_RGB2GRAY), step, scale=SCALE)
    values = np.empty((len(sift.values), 128 + HUE_BINS), np.uint8)
    if len(values):
        values[:, :128] = sift.values
        cells = _hue_cells(rgb, step, cell_shares(rgb.shape[0], step), cell_shares(rgb.shape[1], step))
        _write_histograms(cells, window(step), values)
    return LocalFeatures(values, sift.positions)


def opponent_sift(rgb: np.ndarray, step: int) -> LocalFeatures:
    """SIFT on red–green, yellow–blue and intensity, each normalised by itself."""
    # Without the usual factors, which normalising removes anyway. Whole numbers leave a grey pixel's colour exactly 0.
    red, green, blue = (plane.astype(np.int16) for plane in cv2.split(rgb))
    found = [dense_sift(channel, step) for channel in (red - green, red + green - 2 * blue, red + green + blue)]
    return LocalFeatures(np.hstack([channel.values for channel in found]), found[0].positions)


@compiled
def _hue_cells(rgb: np.ndarray, step: int, row_shares: np.ndarray, column_shares: np.ndarray) -> np.ndarray:
    """Shape (cell rows + 1, cell columns + 1, hues). The spare row and column catch votes past the edge."""
    height, width, _ = rgb.shape
    cells = np.zeros(((height - 1) // step + 2, (width - 1) // step + 2, HUE_BINS), np.float32)
    chroma, slot = np.empty(width, np.float32), np.empty(width, np.uint32)
    cell_start = (np.arange(width) // step * HUE_BINS).astype(np.int32)
    for y in range(height):
        line = rgb[y].reshape(-1)
        for x in range(width):
            red, green, blue = np.float32(line[3 * x]), np.float32(line[3 * x + 1]), np.float32(line[3 * x + 2])
            red_green = (red - green) * np.float32(2**-0.5)
            yellow_blue = (red + green - blue - blue) * np.float32(6**-0.5)
            chroma[x] = np.sqrt(red_green * red_green + yellow_blue * yellow_blue)
            hue = np.int32(turns(red_green, yellow_blue) * np.float32(HUE_BINS))
            slot[x] = cell_start[x] + min(hue, HUE_BINS - 1)
        upper, lower = cells[y // step].reshape(-1), cells[y // step + 1].reshape(-1)
        up, down = row_shares[0, y], row_shares[1, y]
        # Neighbouring pixels mostly hit the same bin and would wait on each other, so visit them a cell apart.
        for phase in range(step):
            for x in range(np.uint64(phase), np.uint64(width), np.uint64(step)):
                near, far = chroma[x] * column_shares[0, x], chroma[x] * column_shares[1, x]
                here, beside = slot[x], slot[x] + np.uint32(HUE_BINS)
                upper[here] += up * near
                upper[beside] += up * far
                lower[here] += down * near
                lower[beside] += down * far
    return cells


@compiled
def _write_histograms(cells: np.ndarray, weights: np.ndarray, values: np.ndarray) -> None:
    across = cells.shape[1] - CELLS
    flat = cells.reshape(len(cells), -1)
    band, sums = np.empty(flat.shape[1], np.float32), np.empty((across, HUE_BINS), np.float32)
    flat_sums = sums.reshape(-1)
    for row in range(len(cells) - CELLS):
        band[:], flat_sums[:] = 0, 0
        for k in range(CELLS):
            source, weight = flat[row + k], weights[k]
            for i in range(len(band)):
                band[i] += weight * source[i]
        for k in range(CELLS):
            source, weight = band[k * HUE_BINS :], weights[k]
            for i in range(len(flat_sums)):
                flat_sums[i] += weight * source[i]
        for column in range(across):
            histogram, target, energy = sums[column], values[row * across + column, 128:], np.float32(1e-12)
            for hue in range(len(histogram)):
                energy += histogram[hue] * histogram[hue]
            factor = np.float32(HUE_WEIGHT * SCALE) / np.sqrt(energy)
            for hue in range(len(histogram)):
                target[hue] = np.int32(histogram[hue] * factor + np.float32(0.5))


_in_colour = functools.partial(
    Descriptor, settings=SETTINGS, colour=True, seconds_per_megapixel=0.017, extent=lattice_extent
)
HUE_SIFT = _in_colour("HueSIFT", "SIFT with a hue histogram, as in the BOSSA paper.", hue_sift, 128 + HUE_BINS)
OPPONENT_SIFT = _in_colour("OpponentSIFT", "SIFT on each of the three opponent colour channels.", opponent_sift, 384)
