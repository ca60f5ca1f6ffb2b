"""Is one method better than another? A paired bootstrap over groups of their out-of-fold predictions.

Each group's share of the difference is worked out once, as one number, and those numbers are resampled.
An item's repeats, a patient's images and a video's frames are in one group, and are resampled together.
The interval covers the luck of which items were tested. It holds for these trained models, not for retraining.
"""

from dataclasses import dataclass
from typing import Literal, NamedTuple

import numpy as np

from bossa_core.evaluation.metrics import decide, mean_average_precision

RESAMPLES = 4000
FEWEST_GROUPS = 8  # With fewer, resampling says too little about the spread to give any interval.
_MOST_MAP_GROUPS = 256  # More are merged at random, which keeps the cost in proportion to the rows.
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
    names, groups = np.unique(rows.groups, return_inverse=True)
    if metric == "map":
        groups = np.random.default_rng(0).permutation(len(names))[groups] % _MOST_MAP_GROUPS
    (one, of_one), (other, of_other) = (
        _map_shares(scores, rows, groups) if metric == "map" else _accuracy_shares(scores, rows, groups, metric)
        for scores in (first, second)
    )
    if len(names) < FEWEST_GROUPS:
        return Difference(one, other, None, len(names))
    margin = _margin(of_one - of_other, one_item=1 / len(np.unique(rows.items)))
    return Difference(one, other, (max(one - other - margin, -1), min(one - other + margin, 1)), len(names))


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


def _accuracy_shares(scores: np.ndarray, rows: Rows, groups: np.ndarray, metric: str) -> tuple[float, np.ndarray]:
    """The mean over the folds, which is a weighted mean over items, and how far each group pulls it from there."""
    weights, right = np.zeros((2, len(scores)))
    for fold in np.unique(rows.folds):
        own = np.flatnonzero(rows.folds == fold)
        voters, predicted = decide(scores[own], rows.items[own])
        labels = rows.labels[own[voters]]
        weight = np.ones(len(labels)) if metric == "accuracy" else 1 / np.bincount(labels)[labels]
        weights[own[voters]], right[own[voters]] = weight / weight.sum(), predicted == labels
    mean = float(np.average(right, weights=weights))
    return mean, np.bincount(groups, weights * (right - mean)) / weights.sum()


def _map_shares(scores: np.ndarray, rows: Rows, groups: np.ndarray) -> tuple[float, np.ndarray]:
    """MAP is no mean over items, so a group's share is what is lost by leaving it out (the jackknife)."""
    whole, without, n_groups = [], [], int(groups.max()) + 1
    for fold in np.unique(rows.folds):
        own = rows.folds == fold
        whole.append(mean_average_precision(scores[own], rows.labels[own]))
        without.append(_map_without_each(scores[own], rows.labels[own], groups[own], n_groups))
    rest = _mean_of_defined(without)
    return float(np.mean(whole)), rest.mean() - rest


def _map_without_each(scores: np.ndarray, labels: np.ndarray, groups: np.ndarray, n_groups: int) -> np.ndarray:
    """One fold's MAP with each group left out in turn; NaN where nothing remains."""
    precisions = []
    for label in np.unique(labels):
        relevant = labels == label
        thresholds = np.unique(scores[relevant, label])
        # Each row's group, and the strictest threshold that it passes. The last place is for passing none.
        width = len(thresholds) + 1
        cell = groups * width + width - 1 - thresholds.searchsorted(scores[:, label], side="right")
        hits, found = (
            np.bincount(cells, minlength=n_groups * width).reshape(n_groups, width)[:, :-1]
            for cells in (cell[relevant], cell)
        )
        hits, found = hits.sum(axis=0) - hits, found.sum(axis=0) - found
        total = (hits * hits.cumsum(axis=1) / np.maximum(found.cumsum(axis=1), 1)).sum(axis=1)
        precisions.append(total / np.where(hits.any(axis=1), hits.sum(axis=1), np.nan))
    return _mean_of_defined(precisions)


def _mean_of_defined(arrays: list[np.ndarray]) -> np.ndarray:
    """`np.nanmean` over the list, without its warning where every value is NaN."""
    counts = np.isfinite(arrays).sum(axis=0)
    return np.nansum(arrays, axis=0) / np.where(counts, counts, np.nan)
