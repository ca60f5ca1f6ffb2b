"""Upright SURF (Bay, Ess, Tuytelaars and Van Gool 2008, section 4.2) on a grid that runs to the image's edge.

US patent 8,165,401 claims this descriptor and may still be in force.
"""

import cv2
import numpy as np

from bossa_core.compiled import compiled
from bossa_core.features.descriptor import Descriptor, step_parameter
from bossa_core.features.local import LARGEST_VALUE, LocalFeatures, grid_positions

SCALES = (1.6, 3.2, 4.8, 6.4)
# Signed sums are stored around this value, so that every value fits in 0..127. Distances do not change.
ZERO = 64
# A 20s square holds 20×20 samples, weighted by a Gaussian with σ = 3.3s.
_SAMPLES = np.arange(20) - 9.5
_WEIGHTS = np.exp(-0.5 * (_SAMPLES / 3.3) ** 2).astype(np.float32)


def grid_surf(grey: np.ndarray, step: int) -> LocalFeatures:
    """64 values per point and scale: Σdx, Σdy, Σ|dx| and Σ|dy| of Haar responses, by cell column and cell row."""
    rows, columns = (np.arange(step // 2, side, step) for side in grey.shape)
    values = np.empty((len(SCALES), len(rows) * len(columns), 64), np.uint8)
    margin = round(11 * max(SCALES))
    if values.size:
        integral = cv2.integral(cv2.copyMakeBorder(grey, margin, margin, margin, margin, cv2.BORDER_REPLICATE))
        for scale, out in zip(SCALES, values, strict=True):
            offsets = np.rint(_SAMPLES * scale).astype(np.int64)
            _describe_scale(integral, rows + margin, columns + margin, offsets, round(scale), _WEIGHTS, out)
    return LocalFeatures(values.reshape(-1, 64), np.tile(grid_positions(rows, columns, grey.shape), (len(SCALES), 1)))


@compiled
def _describe_scale(
    integral: np.ndarray,
    rows: np.ndarray,
    columns: np.ndarray,
    offsets: np.ndarray,
    half: int,
    weights: np.ndarray,
    out: np.ndarray,
) -> None:
    """The Gaussian is separable: sum down the sample rows for every column, then across for every point."""
    left = columns[0] + offsets[0]
    width = columns[-1] + offsets[-1] - left + 1
    planes, sums = np.empty((16, width), np.float32), np.empty((width, 16), np.float32)
    vector = np.empty((4, 16), np.float32)
    zeros = np.where(np.arange(64) % 4 < 2, ZERO + 0.5, 0.5).astype(np.float32)
    flat = vector.reshape(-1)
    for row in range(len(rows)):
        planes[:] = 0
        for k in range(20):
            cell = k // 5 * 4
            _add_responses(integral, rows[row] + offsets[k], left, half, weights[k], planes[cell : cell + 4])
        for x in range(width):
            for plane in range(16):
                sums[x, plane] = planes[plane, x]
        for column in range(len(columns)):
            for cell in range(4):
                at, w, target = offsets[5 * cell :], weights[5 * cell :], vector[cell]
                x = columns[column] - left
                a, b, c, d, e = sums[x + at[0]], sums[x + at[1]], sums[x + at[2]], sums[x + at[3]], sums[x + at[4]]
                wa, wb, wc, wd, we = w[0], w[1], w[2], w[3], w[4]
                for i in range(len(target)):
                    target[i] = wa * a[i] + wb * b[i] + wc * c[i] + wd * d[i] + we * e[i]
            energy = np.float32(1e-12)
            for i in range(len(flat)):
                energy += flat[i] * flat[i]
            factor, stored = np.float32(LARGEST_VALUE) / np.sqrt(energy), out[row * len(columns) + column]
            for i in range(len(flat)):
                stored[i] = np.int32(min(max(flat[i] * factor + zeros[i], np.float32(0)), np.float32(LARGEST_VALUE)))


@compiled
def _add_responses(integral: np.ndarray, y: int, left: int, half: int, weight: float, planes: np.ndarray) -> None:
    """Haar wavelets of side 2·half along one row, from eight corners of the integral image."""
    top, middle, bottom = integral[y - half], integral[y], integral[y + half]
    top_left, top_centre, top_right = top[left - half :], top[left:], top[left + half :]
    middle_left, middle_right = middle[left - half :], middle[left + half :]
    low_left, low_centre, low_right = bottom[left - half :], bottom[left:], bottom[left + half :]
    signed_x, signed_y, absolute_x, absolute_y = planes[0], planes[1], planes[2], planes[3]
    # The integral of a large image wraps around in 32 bits. Differences, taken in 32 bits too, are still exact.
    for x in range(planes.shape[1]):
        across = low_right[x] - top_right[x] + low_left[x] - top_left[x] - 2 * (low_centre[x] - top_centre[x])
        dx = weight * np.float32(np.int32(across))
        signed_x[x] += dx
        absolute_x[x] += abs(dx)
    for x in range(planes.shape[1]):
        down = low_right[x] - low_left[x] + top_right[x] - top_left[x] - 2 * (middle_right[x] - middle_left[x])
        dy = weight * np.float32(np.int32(down))
        signed_y[x] += dy
        absolute_y[x] += abs(dy)


SURF = Descriptor(
    "SURF",
    "Upright SURF on a grid at four scales, as in the wavelet paper. US patent 8,165,401 claims it.",
    grid_surf,
    64,
    {"step": step_parameter(8)},
    seconds_per_megapixel=0.018,
    per_point=len(SCALES),
    extent=lambda step: step // 2 + 1,
)
