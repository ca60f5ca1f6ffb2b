"""The interval of the difference between two methods: a paired bootstrap over groups of out-of-fold predictions.

Each group's share of the difference is worked out once, as one number, and those numbers are resampled.
An item's repeats, a patient's images and a video's frames are in one group, and are resampled together.
The interval covers the luck of which items were tested. It holds for these trained models, not for retraining.
"""

from dataclasses import dataclass
from typing import Literal, NamedTuple

import numpy as np

from bossa_core.evaluation.metrics.metric import Metric, mean_of_defined
from bossa_core.evaluation.metrics.registry import METRICS
from bossa_core.evaluation.predictions import Predictions

RESAMPLES = 4000
FEWEST_GROUPS = 8  # With fewer, resampling says too little about the spread to give any interval.
_MOST_GROUPS = 256  # More are merged at random, which keeps the cost in proportion to the rows.
Verdict = Literal["better", "worse", "cannot tell"]


class ScoreRows(NamedTuple):
    """The fold, true class, item and group of each row of out-of-fold scores."""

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


def paired_difference(first: np.ndarray, second: np.ndarray, rows: ScoreRows, metric: str = "accuracy") -> Difference:
    """The difference in a metric between two methods' decision values, each of shape (rows, classes)."""
    names, groups = np.unique(rows.groups, return_inverse=True)
    groups = np.random.default_rng(0).permutation(len(names))[groups] % _MOST_GROUPS
    (one, of_one), (other, of_other) = (_shares(scores, rows, groups, METRICS[metric]) for scores in (first, second))
    if len(names) < FEWEST_GROUPS:
        return Difference(one, other, None, len(names))
    margin = _margin(of_one - of_other, one_item=1 / len(np.unique(rows.items)))
    return Difference(one, other, (max(one - other - margin, -1), min(one - other + margin, 1)), len(names))


def _margin(shares: np.ndarray, one_item: float) -> float:
    """Half the width of a symmetric bootstrap-t interval for the sum of `shares`.

    Plain percentiles are too narrow with few or unequal groups; dividing each resample by its own standard error
    corrects that. One item's worth of variance is always added, since agreeing so far does not prove equality.
    """
    shares = shares * (np.sign(np.sum(shares**3)) or 1)  # So that swapping the two sides draws the same resamples.
    n, step = len(shares), np.abs(shares).max() / 100 or 1.0
    # Drawing counts of at most 201 rounded values takes the same time for any number of groups.
    levels, counts = np.unique(np.round(shares / step), return_counts=True)
    values = (levels - levels @ counts / n) * step
    drawn = np.random.default_rng(0).multinomial(n, counts / n, RESAMPLES)
    sums, squares = drawn @ values, drawn @ values**2
    errors = np.sqrt(np.maximum(squares - sums**2 / n, 0) + one_item**2)
    critical = max(float(np.quantile(np.abs(sums) / errors, 0.95)), 1.96)
    return critical * float(np.sqrt(shares @ shares + one_item**2))


def _shares(scores: np.ndarray, rows: ScoreRows, groups: np.ndarray, metric: Metric) -> tuple[float, np.ndarray]:
    """The metric's mean over the folds, and each group's share: what is lost by leaving it out (the jackknife)."""
    whole, without = [], []
    for own in (rows.folds == fold for fold in np.unique(rows.folds)):
        predictions = Predictions(scores[own], rows.labels[own], rows.items[own])
        whole.append(metric.compute(predictions))
        without.append(metric.without_each(predictions, groups[own], int(groups.max()) + 1))
    rest = mean_of_defined(without)
    return float(np.nanmean(np.array(whole, float))), rest.mean() - rest
