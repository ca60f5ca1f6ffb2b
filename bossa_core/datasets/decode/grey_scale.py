"""The mapping of 16-bit and floating-point values to 8-bit grey levels."""

import numpy as np

# Files seldom say how many of their bits are used, so white is the first of these that no pixel exceeds.
_WHITES = (1, 2**8 - 1, 2**10 - 1, 2**12 - 1, 2**14 - 1, 2**16 - 1)
# Pixels that keep to less than this share of their scale would be left with too few grey levels.
_NARROW = 1 / 8
_PERCENTILE_SAMPLE = 250_000


def to_eight_bits(values: np.ndarray) -> np.ndarray:
    if values.dtype == np.uint8:
        return values
    finite = values[np.isfinite(values)] if values.dtype.kind == "f" else values.ravel()
    if not finite.size:
        return np.zeros(values.shape, np.uint8)
    black, white = float(finite.min()), float(finite.max())
    if black >= 0 and white <= _WHITES[-1]:
        black, white = 0, next(level for level in _WHITES if white <= level)
    # Percentiles, because one hot pixel or a burnt-in label must not set the scale.
    low, high = np.percentile(finite[:: finite.size // _PERCENTILE_SAMPLE | 1], (0.5, 99.5))
    fits_exactly = values.dtype.kind != "f" and white - black <= 255
    if 0 < high - low < _NARROW * (white - black) and not fits_exactly:
        black, white = low, high
    return stretch(values, black, white)


def stretch(values: np.ndarray, black: float, white: float) -> np.ndarray:
    """Map `black` to 0 and `white` to 255, clipping what lies beyond. NaN becomes 0."""
    scaled = np.subtract(values, black, dtype=np.result_type(values.dtype, np.float32))
    scaled *= 255 / ((white - black) or 1)
    return np.nan_to_num(scaled, copy=False).clip(0, 255, out=scaled).round(out=scaled).astype(np.uint8)
