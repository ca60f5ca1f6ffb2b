"""Grey scales: which values of 16-bit and floating-point images become black and white at 8 bits."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from bossa_core.datasets.dataset import GreyScale

# Files seldom say how many of their bits are used, so white is the first of these that no value exceeds.
_WHITES = (1, 2**8 - 1, 2**10 - 1, 2**12 - 1, 2**14 - 1, 2**16 - 1)
# Values that keep to less than this share of a scale would be left with too few grey levels.
_NARROW_IF_DECLARED, _NARROW_IF_GUESSED = 1 / 8, 1 / 4
# Up to one image in 20 has no say in the scale, if it would widen the range of the others eightfold.
_STRAY_SHARE, _STRAY_WIDTHS = 1 / 20, 7
_PERCENTILE_SAMPLE = 250_000


class ValueRange(NamedTuple):
    """The values that one image holds."""

    kind: str  # Images of one kind measure in one unit, and so share a scale.
    declared: Sequence[int] | None  # Black and white, if the file says that it uses fewer bits than it stores.
    is_integer: bool
    least: float
    low: float  # With `high`, the range of 99% of the values: a hot pixel or a burnt-in label lies outside it.
    high: float
    most: float


def extremes(values: np.ndarray) -> tuple[float, float, float, float] | None:
    """The minimum, the percentiles 0.5 and 99.5, and the maximum of the finite values, if there are any."""
    finite = values[np.isfinite(values)] if values.dtype.kind == "f" else values.ravel()
    if not finite.size:
        return None
    low, high = np.percentile(finite[:: finite.size // _PERCENTILE_SAMPLE | 1], (0.5, 99.5))
    return float(finite.min()), low, high, float(finite.max())


def shared_scales(ranges: Iterable[ValueRange | None]) -> tuple[GreyScale, ...]:
    """One scale for each kind among these images. It depends on neither their order nor their labels."""
    by_kind = defaultdict(list)
    for each in filter(None, ranges):
        by_kind[each.kind].append(each)
    return tuple(GreyScale(kind, *_black_and_white(_without_strays(by_kind[kind]))) for kind in sorted(by_kind))


def _without_strays(ranges: list[ValueRange]) -> list[ValueRange]:
    spare = int(len(ranges) * _STRAY_SHARE)
    low, high = sorted(each.low for each in ranges)[spare], sorted(each.high for each in ranges)[-1 - spare]
    reach = _STRAY_WIDTHS * (high - low) or np.inf
    return [each for each in ranges if low - reach <= each.low and each.high <= high + reach]


def _black_and_white(ranges: list[ValueRange]) -> tuple[float, float]:
    """The declared depth, or else the depth that the values suggest, or else, if they fill too little, their range."""
    low, high = min(each.low for each in ranges), max(each.high for each in ranges)
    least, most = min(each.least for each in ranges), max(each.most for each in ranges)
    span = (high - low) or (most - least) or np.inf
    if (declared := ranges[0].declared) and span >= _NARROW_IF_DECLARED * (declared[1] - declared[0]):
        return float(declared[0]), float(declared[1])
    black, white = _suggested(least, most)
    loses_nothing = ranges[0].is_integer and white - black <= 255
    if span < _NARROW_IF_GUESSED * (white - black) and not loses_nothing:
        return (low, high) if high > low else (least, most)
    return float(black), float(white)


def _suggested(least: float, most: float) -> tuple[float, float]:
    if least >= 0 and most <= _WHITES[-1]:
        return 0, next(white for white in _WHITES if most <= white)
    return least, most


def format1_scale(values: np.ndarray) -> tuple[float, float]:
    """Black and white as format 1 chose them, for each image alone. Its models depend on this, to the last bit."""
    least, low, high, most = extremes(values) or (0, 0, 0, 0)
    black, white = _suggested(least, most)
    loses_nothing = values.dtype.kind != "f" and white - black <= 255
    return (low, high) if 0 < high - low < (white - black) / 8 and not loses_nothing else (black, white)


def stretch(values: np.ndarray, black: float, white: float) -> np.ndarray:
    """The values as uint8, with `black` at 0 and `white` at 255, and what lies beyond clipped. NaN becomes 0."""
    with np.errstate(over="ignore"):  # A no-data value may be the lowest float there is.
        scaled = np.subtract(values, black, dtype=np.result_type(values.dtype, np.float32))
        scaled *= 255 / ((white - black) or 1)
    return np.nan_to_num(scaled, copy=False).clip(0, 255, out=scaled).round(out=scaled).astype(np.uint8)
