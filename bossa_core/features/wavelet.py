"""Wavelet reduction: keep only the approximation band, which halves each side per level."""

import functools

import cv2
import numpy as np
import pywt

from bossa_core.compiled import compiled
from bossa_core.parameter import Parameter, ranged

RESIZE = "resize"
LEVEL = Parameter(
    "Wavelet level", "Each level halves the image's sides; 0 is the original.", ranged(int, ge=0, le=5), 0, (*range(6),)
)
WAVELET = Parameter(
    "Wavelet",
    "bior2.2 (the paper's Le Gall 5/3), any discrete PyWavelets name, or resize as a control.",
    str,
    "bior2.2",
    choices=lambda: dict.fromkeys(["bior2.2", RESIZE, *pywt.wavelist(kind="discrete")]),
    form="{}",
)


def reduced_side(side: int, level: int) -> int:
    return -(-side // 2**level)


def reduce(pixels: np.ndarray, level: int, wavelet: str | None = None) -> np.ndarray:
    """The uint8 image after `level` reductions. The wavelet "resize" is the control: plain area averaging."""
    if level == 0:
        return pixels
    if wavelet == RESIZE:
        return cv2.resize(
            pixels, [reduced_side(side, level) for side in pixels.shape[1::-1]], interpolation=cv2.INTER_AREA
        )
    band = pixels
    for _ in range(level):
        band = approximation(band, wavelet or WAVELET.default)
    # Rounded once, at the end. The filters overshoot at edges, hence the clipping.
    return _to_bytes(band.reshape(-1)).reshape(band.shape)


def approximation(image: np.ndarray, wavelet: str) -> np.ndarray:
    """One level, as float32: `pywt.dwt2(image, wavelet, mode="reflect")[0] / 2` without its border."""
    taps, first = _low_pass(wavelet)
    rows, columns = (_reflected_sources(side, first, len(taps)) for side in image.shape[:2])
    flat = np.ascontiguousarray(image).reshape(len(image), -1)
    channels = flat.shape[1] // image.shape[1]
    return _filter_and_halve(flat, taps, rows, columns, channels).reshape(-(-len(image) // 2), -1, *image.shape[2:])


@functools.cache
def _low_pass(wavelet: str) -> tuple[np.ndarray, int]:
    """The analysis filter with a gain of 1, and the offset of its first tap that centres it on even samples."""
    taps = np.array(pywt.Wavelet(wavelet).dec_lo) / np.sqrt(2)
    border = int(taps @ np.arange(len(taps)) + 1e-6) // 2
    used = np.flatnonzero(taps)
    return taps[used[0] : used[-1] + 1].astype(np.float32), 2 * border + 1 - int(used[0])


@functools.lru_cache(maxsize=1024)
def _reflected_sources(side: int, first: int, n_taps: int) -> np.ndarray:
    """The input samples in the order that the filter passes them: output k reads places 2k to 2k + n_taps − 1."""
    period = max(2 * side - 2, 1)
    sources = (np.arange(side + side % 2 + n_taps) + first - n_taps + 1) % period
    return np.minimum(sources, period - sources).astype(np.uint32)


@compiled
def _filter_and_halve(
    image: np.ndarray, taps: np.ndarray, rows: np.ndarray, columns: np.ndarray, channels: int
) -> np.ndarray:
    n_taps = len(taps)
    out = np.zeros(((len(rows) - n_taps) // 2, (len(columns) - n_taps) // 2 * channels), np.float32)
    line = np.empty(image.shape[1], np.float32)
    # With even and odd columns apart, every tap reads a contiguous run.
    halves = np.empty((2, (len(columns) + 1) // 2 * channels), np.float32)
    places = np.zeros(halves.shape, np.uint32)
    for x in range(len(columns)):
        for channel in range(channels):
            places[x % 2, x // 2 * channels + channel] = columns[x] * channels + channel
    for y in range(len(out)):
        line[:] = 0
        for tap in range(n_taps):
            source, weight = image[rows[2 * y + tap]], taps[n_taps - 1 - tap]
            for x in range(len(line)):
                line[x] += weight * np.float32(source[x])
        for half in range(2):
            target, sources = halves[half], places[half]
            for x in range(len(sources)):
                target[x] = line[sources[x]]
        for tap in range(n_taps):
            run, target, weight = halves[tap % 2, tap // 2 * channels :], out[y], taps[n_taps - 1 - tap]
            for x in range(len(target)):
                target[x] += weight * run[x]
    return out


@compiled
def _to_bytes(values: np.ndarray) -> np.ndarray:
    out = np.empty(len(values), np.uint8)
    for i in range(len(values)):
        out[i] = np.int32(min(max(values[i] + np.float32(0.5), np.float32(0)), np.float32(255)))
    return out
