"""Is one method better than another? A paired bootstrap over groups of their out-of-fold predictions.

Each score is written as a weighted mean over test rows, so that a group's share of the difference is one number.
An item's repeats, a patient's images and a video's frames are in one group, and are resampled together.
The interval covers the luck of which items were tested. It holds for these trained models, not for retraining.
"""

from dataclasses import dataclass
from typing import Literal, NamedTuple

import numpy as np

from bossa_core.evaluation.metrics import decide

RESAMPLES = 4000
FEWEST_GROUPS = 8  # With fewer, resampling says too little about the spread to give any interval.
Verdict = Literal["better", "worse", "cannot tell"]


class Rows(NamedTuple):
    """For each row of out-of-fold scores."""

    folds: np.ndarray
    labels: np.ndarray
    items: np.ndarray
    groups: np.ndarray


@dataclass(frozen=True)
class Difference:
    first: float
    second: float
    interval: tuple[float, float] | None  # 95%, for first − second. None with too few groups.
    groups: int

    @property
    def value(self) -> float:
        return self.first - self.second

    @property
    def verdict(self) -> Verdict:
        """Of the first against the second."""
        low, high = self.interval or (0, 0)
        return "better" if low > 0 else "worse" if high < 0 else "cannot tell"


def paired_difference(first: np.ndarray, second: np.ndarray, rows: Rows, metric: str = "accuracy") -> Difference:
    """`first` and `second` have shape (rows, classes). `metric` is accuracy, balanced_accuracy or map."""
    (weights, of_first), (_, of_second) = (_terms(scores, rows, metric) for scores in (first, second))
    means = float(of_first.sum()), float(of_second.sum())
    value, groups = means[0] - means[1], np.unique(rows.groups, return_inverse=True)[1]
    shares = np.bincount(groups, of_first - of_second - weights * value)
    if len(shares) < FEWEST_GROUPS:
        return Difference(*means, None, len(shares))
    margin = _margin(shares, one_item=1 / len(np.unique(rows.items)))
    return Difference(*means, (max(value - margin, -1), min(value + margin, 1)), len(shares))


def _margin(shares: np.ndarray, one_item: float) -> float:
    """Half the width of a symmetric bootstrap-t interval for the sum of `shares`.

    Plain percentiles are too narrow with few or unequal groups; dividing each resample by its own standard error
    corrects that. One item's worth of variance is always added, since agreeing so far does not prove equality.
    """
    n, step = len(shares), np.abs(shares).max() / 100 or 1.0
    # Drawing counts of at most 201 rounded values takes the same time for any number of groups.
    levels, counts = np.unique(np.round(shares / step), return_counts=True)
    values = (levels - levels @ counts / n) * step
    drawn = np.random.default_rng(0).multinomial(n, counts / n, RESAMPLES)
    sums, squares = drawn @ values, drawn @ values**2
    errors = np.sqrt(np.maximum(squares - sums**2 / n, 0) + one_item**2)
    critical = max(float(np.quantile(np.abs(sums) / errors, 0.95)), 1.96)
    return critical * float(np.sqrt(shares @ shares + one_item**2))


def _terms(scores: np.ndarray, rows: Rows, metric: str) -> tuple[np.ndarray, np.ndarray]:
    """Each row's weight, and its term of the score. The terms add up to the mean of the folds' scores."""
    weights, terms = np.zeros((2, len(scores)))
    folds = np.unique(rows.folds)
    for fold in folds:
        own = np.flatnonzero(rows.folds == fold)
        if metric == "map":
            weights[own] = _equal_per_class(rows.labels[own])
            terms[own] = _precision_terms(scores[own], rows.labels[own])
        else:
            voters, predicted = decide(scores[own], rows.items[own])
            own = own[voters]
            weights[own] = 1 / len(own) if metric == "accuracy" else _equal_per_class(rows.labels[own])
            terms[own] = weights[own] * (predicted == rows.labels[own])
    return weights / len(folds), terms / len(folds)


def _equal_per_class(labels: np.ndarray) -> np.ndarray:
    counts = np.bincount(labels)
    return 1 / (counts[labels] * np.count_nonzero(counts))


def _precision_terms(scores: np.ndarray, labels: np.ndarray) -> np.ndarray:
    """MAP to first order in each row's weight: the precision at the row, and its pull on those that it outranks."""
    terms, present = np.zeros(len(labels)), np.unique(labels)
    for label in present:
        column, relevant = np.ascontiguousarray(scores[:, label]), labels == label
        own = np.sort(column[relevant])
        retrieved = len(column) - np.sort(column).searchsorted(own)
        precisions = (len(own) - own.searchsorted(own)) / retrieved
        outranked = own.searchsorted(column, side="right")
        raises, lowers = (np.append(0, np.cumsum(part / retrieved))[outranked] for part in (1, precisions))
        terms += (relevant * (precisions[outranked - 1] + raises) - lowers) / len(own)
    return terms / len(present)
