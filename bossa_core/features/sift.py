"""Dense SIFT (Lowe 2004) on the grid and with the flat window of VLFeat's fast mode."""

import functools

import numpy as np

from bossa_core.arithmetic.vectors import fma
from bossa_core.compiled import Scalar, compiled
from bossa_core.features.descriptor import SCALES, Descriptor, step_parameter
from bossa_core.features.lattice import CELLS, cell_shares, descriptor_positions, lattice_extent, turns, window
from bossa_core.features.local import LARGEST_VALUE, LocalFeatures

ORIENTATIONS = 8
CLAMP = 0.2
# A unit-length descriptor is stored times this. Values past 0.5 are rare, and saturate as in Lowe's files.
SCALE = 256.0
_STRETCH = 512  # Lattice positions normalised together: long enough to vectorise, short enough for the L1 cache.


def dense_sift(grey: np.ndarray, step: int, *, root: bool = False, scale: float = SCALE) -> LocalFeatures:
    """128 values every `step` pixels, ordered by cell row, cell column and orientation."""
    positions = descriptor_positions(grey.shape, step)
    if not len(positions):
        return LocalFeatures(np.empty((0, 128), np.uint8), positions)
    shares = cell_shares(grey.shape[0], step), cell_shares(grey.shape[1], step)
    cells = _gradient_cells(np.ascontiguousarray(grey), _gaussian(step), step, *shares)
    return LocalFeatures(_descriptors(cells, window(step), root, np.float32(scale)).view(np.uint8), positions)


def root_sift(grey: np.ndarray, step: int) -> LocalFeatures:
    """RootSIFT (Arandjelović and Zisserman 2012), whose Euclidean distance is SIFT's Hellinger distance."""
    return dense_sift(grey, step, root=True)


@functools.cache
def _gaussian(step: int) -> np.ndarray:
    """The smoothing filter, of σ = step/6, from its centre outwards. Zeros fill it up to the three taps of a pass."""
    taps = np.exp(-0.5 * (np.arange(-(-step // 2) + 1) / (step / 6)) ** 2)
    return np.pad(taps / (2 * taps.sum() - 1), (0, (1 - len(taps)) % 3)).astype(np.float32)


@compiled
def _gradient_cells(
    image: np.ndarray, taps: np.ndarray, step: int, row_shares: np.ndarray, column_shares: np.ndarray
) -> np.ndarray:
    """Shape (orientations, cell rows, cell columns): gradient magnitude, shared between the nearest bins and cells.

    Rows are smoothed just before they are needed, so that all the work stays in the processor's cache.
    """
    height, width = image.shape
    n_rows, n_columns = (height - 1) // step + 1, (width - 1) // step + 1
    cells = np.empty((ORIENTATIONS, n_rows, n_columns), np.float32)
    this, following = np.zeros((ORIENTATIONS, width), np.float32), np.zeros((ORIENTATIONS, width), np.float32)
    magnitude, turned = np.empty(width, np.float32), np.empty(width, np.float32)
    smooth, line = np.empty((3, width), np.float32), np.empty(width + 2 * len(taps) - 2, np.float32)
    _smooth_row(image, 0, taps, line, smooth[0])
    for row in range(n_rows):
        for y in range(row * step, min((row + 1) * step, height)):
            top, bottom = max(y - 1, 0), min(y + 1, height - 1)
            _smooth_row(image, bottom, taps, line, smooth[bottom % 3])
            _gradient_row(smooth[top % 3], smooth[y % 3], smooth[bottom % 3], bottom - top, magnitude, turned)
            _vote(magnitude, turned, row_shares[0, y], row_shares[1, y], this, following)
        for first in range(0, ORIENTATIONS, 4):
            _gather_columns(this[first : first + 4], step, column_shares, cells[first : first + 4], row)
        this, following = following, this
        following[:] = 0
    return cells


@compiled
def _smooth_row(image: np.ndarray, y: int, taps: np.ndarray, line: np.ndarray, out: np.ndarray) -> None:
    """Filter down the columns into `line`, and then along it. The image is mirrored about its edge pixels."""
    last, reach, centre = len(image) - 1, len(taps) - 1, taps[0]
    here, middle = image[y], line[reach:]
    for k in range(1, reach, 3):
        a, b, c = taps[k], taps[k + 1], taps[k + 2]
        p, q, r = image[abs(y - k)], image[abs(y - k - 1)], image[abs(y - k - 2)]
        s, t, u = (
            image[last - abs(last - y - k)],
            image[last - abs(last - y - k - 1)],
            image[last - abs(last - y - k - 2)],
        )
        for x in range(len(out)):
            total = _tap(a, p[x], s[x], centre * np.float32(here[x]) if k == 1 else middle[x])
            middle[x] = _tap(c, r[x], u[x], _tap(b, q[x], t[x], total))
    for k in range(1, reach + 1):
        line[reach - k], middle[len(out) - 1 + k] = middle[k], middle[len(out) - 1 - k]
    for k in range(1, reach, 3):
        a, b, c, left, right = taps[k], taps[k + 1], taps[k + 2], line[reach - k - 2 :], middle[k:]
        for x in range(len(out)):
            total = _tap(a, left[x + 2], right[x], centre * middle[x] if k == 1 else out[x])
            out[x] = _tap(c, left[x], right[x + 2], _tap(b, left[x + 1], right[x + 1], total))


@compiled
def _tap(weight: Scalar, before: Scalar, after: Scalar, total: Scalar) -> Scalar:
    return fma(weight, np.float32(before) + np.float32(after), total)


@compiled
def _gradient_row(
    above: np.ndarray, here: np.ndarray, below: np.ndarray, apart: int, magnitude: np.ndarray, turned: np.ndarray
) -> None:
    """Central differences, one-sided at the edges. `turned` is the magnitude times the angle in orientation bins."""
    right, across, spacing = here[2:], magnitude[1:], np.float32(1 / apart)
    for x in range(len(right)):
        across[x] = np.float32(0.5) * (right[x] - here[x])
    magnitude[0], magnitude[-1] = here[1] - here[0], here[-1] - here[-2]
    for x in range(len(here)):
        dx, dy = magnitude[x], spacing * (below[x] - above[x])
        magnitude[x] = length = np.sqrt(fma(dx, dx, dy * dy))
        turned[x] = length * (turns(dy, dx) * np.float32(ORIENTATIONS))


@compiled
def _vote(
    magnitude: np.ndarray,
    turned: np.ndarray,
    share: Scalar,
    next_share: Scalar,
    this: np.ndarray,
    following: np.ndarray,
) -> None:
    """Add magnitude × max(1 − |angle − orientation|, 0) to two rows of cells. Orientation 8 is orientation 0."""
    for centre in range(ORIENTATIONS + 1):
        plane, offset = np.uint64(centre % ORIENTATIONS), np.float32(-centre)
        for x in range(len(magnitude)):
            vote = max(magnitude[x] - abs(fma(offset, magnitude[x], turned[x])), np.float32(0))
            this[plane, x] = fma(share, vote, this[plane, x])
            following[plane, x] = fma(next_share, vote, following[plane, x])


@compiled
def _gather_columns(planes: np.ndarray, step: int, shares: np.ndarray, cells: np.ndarray, row: int) -> None:
    """Sum four orientation planes into one row of cells. Four at once keeps the processor's adders busy."""
    zero = np.float32(0)
    a = b = c = d = zero
    for column in range(cells.shape[2]):
        next_a = next_b = next_c = next_d = zero
        x, end = np.uint64(column * step), np.uint64(min((column + 1) * step, planes.shape[1]))
        while x < end:
            near, far = shares[0, x], shares[1, x]
            p, q, r, s = planes[0, x], planes[1, x], planes[2, x], planes[3, x]
            a, b, c, d = a + near * p, b + near * q, c + near * r, d + near * s
            next_a, next_b, next_c, next_d = next_a + far * p, next_b + far * q, next_c + far * r, next_d + far * s
            x += np.uint64(1)
        cells[0, row, column], cells[1, row, column], cells[2, row, column], cells[3, row, column] = a, b, c, d
        a, b, c, d = next_a, next_b, next_c, next_d


@compiled
def _descriptors(cells: np.ndarray, weights: np.ndarray, root: bool, scale: float) -> np.ndarray:
    """Window, normalise, clamp at 0.2 and normalise again. Four values are packed into each uint32.

    The loops run along the lattice, a stretch of descriptors at a time, because that is what vectorises.
    """
    _, n_rows, n_columns = cells.shape
    flat, across = cells.reshape(ORIENTATIONS, -1), n_columns - CELLS + 1
    out = np.empty(((n_rows - CELLS + 1) * across, 32), np.uint32)
    packed = np.empty((32, _STRETCH + 16), np.uint32)
    first_factor, second_factor = np.empty(_STRETCH, np.float32), np.empty(_STRETCH, np.float32)
    end, written = (n_rows - CELLS) * n_columns + across, 0
    for start in range(0, end, _STRETCH):
        count = min(_STRETCH, end - start)
        for stage in range(3):
            total = second_factor if stage else first_factor
            if stage < 2:
                total[:] = 0
            for group in range(32):
                cell_row, cell_column = group // 8, group // 2 % CELLS
                weight, at = weights[cell_row] * weights[cell_column], start + cell_row * n_columns + cell_column
                o = group % 2 * 4
                p, q, r, s = flat[o, at:], flat[o + 1, at:], flat[o + 2, at:], flat[o + 3, at:]
                if stage == 0:
                    for i in range(count):
                        total[i] += weight * weight * (p[i] * p[i] + q[i] * q[i] + r[i] * r[i] + s[i] * s[i])
                elif stage == 1:
                    for i in range(count):
                        a, b, c, d = _clamped(p[i], q[i], r[i], s[i], weight * first_factor[i])
                        total[i] += a + b + c + d if root else a * a + b * b + c * c + d * d
                else:
                    target = packed[group]
                    for i in range(count):
                        a, b, c, d = _clamped(p[i], q[i], r[i], s[i], weight * first_factor[i])
                        if root:
                            a, b, c, d = np.sqrt(a), np.sqrt(b), np.sqrt(c), np.sqrt(d)
                        f = total[i]
                        target[i] = _byte(a * f) | _byte(b * f) << 8 | _byte(c * f) << 16 | _byte(d * f) << 24
            if stage < 2:
                for i in range(count):
                    total[i] = (scale if stage else np.float32(1)) / (np.sqrt(total[i]) + np.float32(1e-3))
        column = start % n_columns
        for i in range(count):
            if column < across:
                for group in range(32):
                    out[written, group] = packed[group, i]
                written += 1
            column = column + 1 if column + 1 < n_columns else 0
    return out


@compiled
def _clamped(a: Scalar, b: Scalar, c: Scalar, d: Scalar, factor: Scalar) -> tuple[Scalar, ...]:
    limit = np.float32(CLAMP)
    return min(a * factor, limit), min(b * factor, limit), min(c * factor, limit), min(d * factor, limit)


@compiled
def _byte(value: Scalar) -> Scalar:
    return np.int32(min(value + np.float32(0.5), np.float32(LARGEST_VALUE)))


SETTINGS = {"step": step_parameter(6), "scales": SCALES}
SIFT = Descriptor("SIFT", "Grey gradient histograms on a dense grid.", dense_sift, 128, SETTINGS, extent=lattice_extent)
ROOT_SIFT = Descriptor(
    "RootSIFT", "The square root of L1-normalised SIFT.", root_sift, 128, SETTINGS, extent=lattice_extent
)
