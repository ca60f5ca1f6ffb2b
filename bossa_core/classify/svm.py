"""The one-vs-all SVM on a precomputed kernel.

This is libsvm's algorithm (Fan, Chen and Lin 2005) with libsvm's stopping rule. It is written out because a
sweep fits tens of thousands of small problems, which run an order of magnitude faster on a dense float32 kernel.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from bossa_core.compiled import Scalar, compiled
from bossa_core.threads import parallel_map

TOLERANCE = 1e-3
STEPS = 1_000_000  # The limit, with a thousand more for each training image.
_INDEX = 2**20 - 1  # The low bits of a sort key carry the row's number.


class Fits(NamedTuple):
    """One-vs-all SVMs for several values of C."""

    coefficients: np.ndarray  # (cs, reference rows, classes)
    biases: np.ndarray  # (cs, classes)
    converged: np.ndarray  # (cs, classes): False where the solver stopped at its limit of steps.


def fit_exact(kernel: np.ndarray, labels: np.ndarray, n_classes: int, cs: Sequence[float], weights: np.ndarray) -> Fits:
    """Fit on a square kernel, for each of the rising values `cs`. A row's weight scales its C; 0 leaves it out."""
    path, weights = np.array(cs, np.float64), weights.astype(np.float64)
    # With two classes, the second problem is the first with its signs swapped.
    fits = parallel_map(
        lambda label: _solve_path(
            kernel, np.where(labels == label, 1.0, -1.0), weights, path, STEPS + 1000 * len(labels)
        ),
        range(n_classes if n_classes > 2 else 1),
        at_once=None if len(labels) > 1500 else 1,
    )
    if n_classes == 2:
        fits.append((-fits[0][0], -fits[0][1], fits[0][2]))
    return Fits(*(np.stack(part, axis=-1) for part in zip(*fits, strict=True)))


@compiled
def _solve_path(
    kernel: np.ndarray, signs: np.ndarray, weights: np.ndarray, cs: np.ndarray, steps: int
) -> tuple[np.ndarray, ...]:
    """Solve the dual in β = yα for each C, from the last: maximise y·β − βᵀKβ/2 with Σβ = 0 and 0 ≤ yβ ≤ wC."""
    n = len(signs)
    betas, biases, converged = np.empty((len(cs), n)), np.empty(len(cs)), np.empty(len(cs), np.bool_)
    beta, gradient = np.zeros(n), signs.copy()
    low, high, diagonal = np.empty(n), np.empty(n), np.empty(n, np.float32)
    for index in range(len(cs)):
        for t in range(n):
            bound = cs[index] * signs[t] * weights[t]
            low[t], high[t], diagonal[t] = min(bound, 0.0), max(bound, 0.0), kernel[t, t]
        biases[index], converged[index] = _optimise(kernel, diagonal, low, high, beta, gradient, steps)
        for t in range(n):
            betas[index, t] = beta[t]
    return betas, biases, converged


@compiled
def _optimise(
    kernel: np.ndarray,
    diagonal: np.ndarray,
    low: np.ndarray,
    high: np.ndarray,
    beta: np.ndarray,
    gradient: np.ndarray,
    steps: int,
) -> tuple[float, bool]:
    """Sequential minimal optimisation, in place. Returns the bias, and whether it converged within `steps`."""
    i: Scalar
    j: Scalar
    n, i, j, step = len(beta), 0, 0, 0.0
    top, bottom = 1.0, -1.0
    for _ in range(steps):
        # Apply the last step, and find the steepest coefficient that may still rise.
        row_i, row_j, best = kernel[i], kernel[j], np.int64(-(2**63))
        for t in range(n):
            gradient[t] -= step * (np.float64(row_i[t]) - np.float64(row_j[t]))
            best = max(best, _sort_key(gradient[t] if beta[t] < high[t] else -1e300, t))
        i = best & _INDEX
        if not beta[i] < high[i]:
            return -1.0, True  # No row of this class was there to learn from.
        # Pair it with the one whose fall gains most.
        top, row_i, own, best, lowest = gradient[i], kernel[i], diagonal[i], np.int64(0), np.int64(2**63 - 1)
        for t in range(n):
            slope = gradient[t] if beta[t] > low[t] else top
            gap, curvature = np.float32(max(top - slope, 0.0)), own + diagonal[t] - np.float32(2) * row_i[t]
            best = max(best, _sort_key(np.float64(gap * gap / max(curvature, np.float32(1e-9))), t))
            lowest = min(lowest, _sort_key(slope, t))
        j, bottom = (
            best & _INDEX,
            min(gradient[lowest & _INDEX], top) if beta[lowest & _INDEX] > low[lowest & _INDEX] else top,
        )
        if top - bottom < TOLERANCE:
            break
        rise, fall = high[i] - beta[i], beta[j] - low[j]
        step = min((top - gradient[j]) / max(np.float64(own) + diagonal[j] - 2.0 * row_i[j], 1e-9), rise, fall)
        beta[i] = high[i] if step == rise else beta[i] + step
        beta[j] = low[j] if step == fall else beta[j] - step
    total, free, floor = 0.0, 0, 1e300
    for t in range(n):
        if low[t] < beta[t] < high[t]:
            total, free = total + gradient[t], free + 1
        elif beta[t] > low[t]:
            floor = min(floor, gradient[t])
    return total / free if free else (top + floor) / 2 if floor < 1e300 else top, top - bottom < TOLERANCE


@compiled
def _sort_key(value: Scalar, index: int) -> Scalar:
    """An integer that sorts like `value`. A maximum of these vectorises, where an argmax would not."""
    bits = np.float64(value).view(np.int64)
    return (bits ^ (bits >> 63 & 0x7FFFFFFFFFFFFFFF)) & ~_INDEX | index
