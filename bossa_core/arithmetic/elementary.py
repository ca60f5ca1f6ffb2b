"""exp, log and powers as polynomials that vectorise. NumPy's and the C library's last bits depend on the processor."""

import math

import numpy as np

from bossa_core.compiled import Scalar, compiled

_LN2 = 0.6931471805599453
_LN2_HEAD = 355 / 512  # So short that its product with an exponent is exact.
_ROOT_HALF_BITS = int(np.float64(math.sqrt(0.5)).view(np.int64))


@compiled
def exp(x: Scalar) -> Scalar:
    """eˣ in float32, within 2 units of the last place. It is 0 below −87, and stops growing at 88."""
    bounded = min(max(np.float32(x), np.float32(-87)), np.float32(88))
    # Adding 1.5 · 2²³ rounds to a whole number, and leaves that in the low bits.
    shifted = np.float32(bounded * np.float32(1 / _LN2) + np.float32(3 << 22))
    twos = shifted - np.float32(3 << 22)
    rest = bounded - twos * np.float32(_LN2_HEAD) - twos * np.float32(_LN2 - _LN2_HEAD)
    series = (rest * np.float32(1 / 5040) + np.float32(1 / 720)) * rest + np.float32(1 / 120)
    series = ((series * rest + np.float32(1 / 24)) * rest + np.float32(1 / 6)) * rest + np.float32(0.5)
    scale = np.int32((shifted.view(np.int32) + 127) << 23).view(np.float32)
    return (series * (rest * rest) + rest + np.float32(1)) * scale if x >= np.float32(-87) else np.float32(0)


@compiled
def log(x: Scalar) -> Scalar:
    """The natural logarithm of a positive number, in float64, by the series of 2 artanh((m − 1)/(m + 1))."""
    bits = np.float64(x).view(np.int64)
    twos = (bits - _ROOT_HALF_BITS) >> 52
    mantissa = np.int64(bits - (twos << 52)).view(np.float64)
    ratio = (mantissa - 1) / (mantissa + 1)
    series = 0.0
    for term in range(10):
        series = series * (ratio * ratio) + 2 / (19 - 2 * term)
    return np.int32(twos) * _LN2 + ratio * series


def exponentials(values: np.ndarray, *, overwrite: bool = False) -> np.ndarray:
    """`exp` of each value, as float32. With `overwrite`, a contiguous float32 array is reused."""
    out = np.array(values, np.float32, order="C", copy=None if overwrite else True)
    _exponentiate(out.reshape(-1))
    return out


def logarithms(values: np.ndarray) -> np.ndarray:
    """`log` of each positive value, as float64."""
    out = np.array(values, np.float64, order="C")
    _take_logarithms(out.reshape(-1))
    return out


def powers(values: np.ndarray, power: float) -> np.ndarray:
    """Each value, which is not negative, to a positive power, as float32."""
    if power == 0.5:
        return np.sqrt(values, dtype=np.float32)
    out = np.array(values, np.float32, order="C")
    _raise(out.reshape(-1), float(power))
    return out


@compiled
def _exponentiate(values: np.ndarray) -> None:
    for i in range(len(values)):
        values[i] = exp(values[i])


@compiled
def _take_logarithms(values: np.ndarray) -> None:
    for i in range(len(values)):
        values[i] = log(values[i])


@compiled
def _raise(values: np.ndarray, power: float) -> None:
    for i in range(len(values)):
        values[i] = exp(np.float32(power * log(values[i]))) if values[i] > 0 else np.float32(0)
