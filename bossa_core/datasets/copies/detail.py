"""How far apart two fingerprints are, in their fine detail and in their colours."""

import functools

import numpy as np

from bossa_core.datasets.copies.fingerprints import SIDE

_FREQUENCIES = 15
# Detail weaker than this many grey levels is rounding error, and is not amplified.
_FAINT = 0.5
# What each of the four flips does to a spectrum: reversing an axis negates its odd frequencies.
_SIGNS = np.array([np.ones(_FREQUENCIES), (-1) ** np.arange(1, _FREQUENCIES + 1)], np.float32)
_FLIPS = np.kron(_SIGNS, _SIGNS).T
_COSINES = np.cos(np.pi / SIDE * np.outer(np.arange(1, _FREQUENCIES + 1), np.arange(SIDE) + 0.5)).astype(np.float32)


def oriented(pixels: np.ndarray, orientation: int) -> np.ndarray:
    """One of the eight flips and quarter turns. Bit 4 transposes; then 2 reverses the rows and 1 the columns."""
    pixels = pixels.swapaxes(0, 1) if orientation & 4 else pixels
    return pixels[:: -1 if orientation & 2 else 1, :: -1 if orientation & 1 else 1]


def spectra(greys: np.ndarray) -> np.ndarray:
    """The low cosine coefficients of each thumbnail's detail, at unit length: (images, rows, columns)."""
    detail = _detail(greys.astype(np.float32), 1.6)
    energy = _blur(detail**2, 5)
    detail /= np.sqrt(energy + 0.15 * energy.mean((1, 2), keepdims=True) + _FAINT**2)
    low = _COSINES @ detail @ _COSINES.T
    return low / np.maximum(np.linalg.norm(low, axis=(1, 2), keepdims=True), 1e-3)


def best_orientations(first: np.ndarray, second: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """For pairs of spectra, the orientation of the second that fits the first best, and their correlation in it."""
    products = [(first * turned).reshape(-1, _FREQUENCIES**2) for turned in (second, second.swapaxes(1, 2))]
    correlations = np.hstack([product @ _FLIPS for product in products])
    return correlations.argmax(1), correlations.max(1)


def differences(first: np.void, second: np.void, orientation: int) -> tuple[float, float]:
    """One less the correlation of two fingerprints' detail, and their largest local difference over their contrast."""
    a, b = first["grey"], oriented(second["grey"], orientation)
    # Clipping cannot be undone, only repeated, so each image in turn is given the other's tones.
    pairs = np.array([[_with_tones_of(a, b), b], [a, _with_tones_of(b, a)]], np.float32)
    # An image smaller than the thumbnail has no detail at the thumbnail's scale. A tiny one has none to spare.
    scale = SIDE / max(min(SIDE, int(first["shorter_side"]), int(second["shorter_side"])), SIDE / 2)
    detail = _detail(pairs, scale)
    # Faint areas count as much as strong edges, which look-alikes share, but only where they rise above the noise.
    energy = _blur((detail**2).mean(1), 2.5)
    noise = _median((detail[:, 0] - detail[:, 1]) ** 2)
    floor = 0.03 * energy.mean((1, 2)) + 20 * noise + _FAINT**2
    vectors = (detail / np.sqrt(energy + floor[:, None, None])[:, None]).reshape(2, 2, -1)
    products = vectors @ vectors.swapaxes(1, 2)
    distances = 1 - products[:, 0, 1] / np.sqrt(products[:, 0, 0] * products[:, 1, 1] + 1e-6)
    best = distances.argmin()
    residual = pairs[best, 0] - pairs[best, 1]
    residual = np.abs(_blur(residual, scale) - _blur(residual, 4 * scale))
    # Noise alone peaks at about five times its median size.
    return float(distances[best]), float((residual.max() - 5 * _median(residual)) / max(np.ptp(pairs[best]), 1))


def same_colours(first: np.void, second: np.void, orientation: int) -> bool:
    """Whether the hues agree. Saturation may differ threefold, since brightening changes it."""
    chromas = first["chroma"], oriented(second["chroma"], orientation)
    weak, strong = sorted((chroma.ravel() - 128.0 for chroma in chromas), key=lambda chroma: chroma @ chroma)
    gain = min(max(weak @ strong / max(weak @ weak, 1), 0), 3)
    rest = strong - gain * weak
    # What remains may be 40% of the colour, a change of hue of about 24°, or four levels of noise.
    return bool(rest @ rest <= 0.4**2 * (strong @ strong) + 4**2 * rest.size)


def _detail(greys: np.ndarray, scale: float) -> np.ndarray:
    """A band of fine detail, less each row's and column's mean: frames, bars and rulings tell no picture apart."""
    fine, coarse = _gaussian(0.6 * scale, centred=True), _gaussian(1.6 * scale, centred=True)
    return fine @ greys @ fine.T - coarse @ greys @ coarse.T


def _with_tones_of(grey: np.ndarray, model: np.ndarray) -> np.ndarray:
    """Histogram matching: each grey level becomes the mean of the model's pixels of the same ranks."""
    counts = np.bincount(grey.ravel(), minlength=256)
    ends = counts.cumsum()
    sums = np.concatenate([[0], np.sort(model.astype(np.int32), axis=None).cumsum()])
    return ((sums[ends] - sums[ends - counts]) / np.maximum(counts, 1)).take(grey)


def _median(planes: np.ndarray) -> np.ndarray:
    """Of each plane. On so few values, sorting is several times quicker than `np.median`."""
    return np.sort(planes.reshape(*planes.shape[:-2], -1))[..., SIDE**2 // 2]


def _blur(planes: np.ndarray, sigma: float) -> np.ndarray:
    return _gaussian(sigma) @ planes @ _gaussian(sigma).T


@functools.cache
def _gaussian(sigma: float, centred: bool = False) -> np.ndarray:
    """A blur along one axis, as a matrix. `centred` also takes away the mean along that axis."""
    weights = np.exp(-0.5 * (np.subtract.outer(np.arange(SIDE), np.arange(SIDE)) / sigma) ** 2)
    weights[weights < 1e-6] = 0  # Products with subnormal numbers are very slow.
    weights /= weights.sum(1, keepdims=True)
    return (weights - centred * weights.mean(0)).astype(np.float32)
