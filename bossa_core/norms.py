"""Normalisations along the last axis. A zero vector stays zero."""

import numpy as np

from bossa_core.arithmetic.elementary import powers
from bossa_core.arithmetic.products import squared_norms
from bossa_core.parameter import Parameter, ranged


def l1(values: np.ndarray) -> np.ndarray:
    return values / np.maximum(np.abs(values).sum(axis=-1, keepdims=True), 1e-30)


def l2(values: np.ndarray) -> np.ndarray:
    return values / np.maximum(np.sqrt(squared_norms(values))[..., None], 1e-30)


def signed_power(values: np.ndarray, power: float) -> np.ndarray:
    """sign(z)·|z|^power, which tames words that come in bursts."""
    return values if power == 1 else np.copysign(powers(np.abs(values), power), values)


def power_l2(values: np.ndarray, *, power: float) -> np.ndarray:
    """Power normalisation, and then L2."""
    return l2(signed_power(values, power))


def power_parameter(default: float) -> Parameter:
    """The parameter `power` of `signed_power`, with this default."""
    return Parameter("Power", "Power normalisation; 1 is none.", ranged(float, gt=0, le=1), default, (0.5, 1))
