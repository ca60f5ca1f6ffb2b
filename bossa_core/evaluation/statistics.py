"""The 95% interval of the difference between two methods, over the luck of both testing and training.

Testing: each group's share of the difference is worked out once, as one number, and those numbers are resampled.
An item's repeats, a patient's images and a video's frames are in one group, and are resampled together.
Training: each fold is one run with its own split and vocabulary, whose luck shifts all of its predictions at once.
`docs/sweeps.md` states the method, and `benchmarks/verdicts.py` measures it.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np

from bossa_core.evaluation import splits
from bossa_core.evaluation.metrics.metric import Metric, mean_of_defined
from bossa_core.evaluation.metrics.registry import METRICS
from bossa_core.evaluation.predictions import Predictions

RESAMPLES = 4000
_NORMAL_QUANTILE = 1.959963984540054  # No interval is narrower than the normal one.
FEWEST_GROUPS = 8  # With fewer, resampling says too little about the spread to give any interval.
_MOST_GROUPS = 256  # More are merged at random, which keeps the cost in proportion to the rows.
Terms = Sequence[tuple[float, Sequence[Predictions]]]  # Each is a weight, and the predictions in each fold.
Verdict = Literal["better", "worse", "cannot tell"]


@dataclass(frozen=True)
class Difference:
    first: float
    second: float
    interval: tuple[float, float] | None  # 95%, for first − second. None with too few groups.
    groups: int
    test_interval: tuple[float, float] | None = None  # The narrower one that holds for these trained models only.
    p: float | None = None  # Two-sided. It is below 0.05 exactly where `interval` excludes zero.

    @property
    def value(self) -> float:
        return self.first - self.second

    @property
    def verdict(self) -> Verdict:
        """Of the first against the second."""
        low, high = self.interval or (0, 0)
        return "better" if low > 0 else "worse" if high < 0 else "cannot tell"


def paired_difference(
    first: Sequence[Predictions], second: Sequence[Predictions], parts: np.ndarray, groups: np.ndarray, metric: str
) -> Difference:
    """The difference in a metric between two methods' test predictions in each fold.

    `parts`, of shape (folds, images), holds the folds, and `groups` each image's group.
    """
    return weighted_difference([(1, first)], [(1, second)], parts, groups, metric)


def weighted_difference(first: Terms, second: Terms, parts: np.ndarray, groups: np.ndarray, metric: str) -> Difference:
    """`paired_difference` of two weighted sums of scores, such as each side's loss from one condition to another."""
    tested, trained = ([groups[part == side] for part in parts] for side in (splits.TEST, splits.TRAIN))
    names = np.unique(np.concatenate(tested))
    order = np.random.default_rng(0).permutation(len(names)) % _MOST_GROUPS
    merged = [order[names.searchsorted(own)] for own in tested]
    (ones, of_ones), (others, of_others) = (_shares(side, merged, METRICS[metric]) for side in (first, second))
    one, other = (float(mean_of_defined(scores)) for scores in (ones, others))
    if len(names) < FEWEST_GROUPS or not (scored := np.isfinite(ones - others)).any():
        return Difference(one, other, None, len(names))
    shares = (of_ones - of_others)[scored]
    one_item = 1 / len(np.unique(np.concatenate([fold.items for fold in first[0][1]])))
    ratios = np.array(
        [len(np.unique(test)) / len(np.unique(train)) for test, train in zip(tested, trained, strict=True)]
    )
    allowed, excess = _training_variances((ones - others)[scored], shares, ratios[scored])
    shares = shares.mean(axis=0)
    # One item's worth of variance is always added, since agreeing so far does not prove equality.
    pivots, of_testing = _pivots(shares, one_item), float(shares @ shares) + one_item**2

    def test(variance: float, estimated: float) -> tuple[tuple[float, float], float]:
        """The interval, and the p-value that inverts it."""
        # The part `estimated` is known only from the few runs, which widens the tails (Satterthwaite).
        freedom = scored.sum() * (variance / estimated) ** 2 if estimated else 0
        doubt = np.random.default_rng(0).chisquare(freedom, RESAMPLES) / freedom if freedom else 1
        drawn, observed = np.sort(pivots / np.sqrt(doubt)), abs(one - other) / variance**0.5
        margin = max(float(np.quantile(drawn, 0.95)), _NORMAL_QUANTILE) * variance**0.5
        p = max(float(np.interp(observed, drawn, np.linspace(1, 0, RESAMPLES))), math.erfc(observed / 2**0.5))
        return (max(one - other - margin, -1), min(one - other + margin, 1)), p

    interval, p = test(of_testing + allowed + excess, excess)
    return Difference(one, other, interval, len(names), test(of_testing, 0)[0], p)


def _training_variances(differences: np.ndarray, shares: np.ndarray, ratios: np.ndarray) -> tuple[float, float]:
    """What training adds to the variance of the runs' mean difference: an allowance, and any excess that they show.

    The allowance treats a run's training groups as a sample too (Nadeau and Bengio 2003): its test variance, times
    its `ratios` of test to training groups. So it needs no second run. The excess is the variance between runs that
    neither the test groups' `shares`, of shape (runs, groups), nor the allowance explains. Few runs
    measure it badly, so it is pooled with the allowance, which counts as one degree of freedom.
    """
    runs, allowed = len(differences), float(np.mean(np.square(shares).sum(axis=1) * ratios))
    observed = float(differences.var(ddof=1) - shares.var(axis=0, ddof=1).sum()) if runs > 1 else 0.0
    return allowed / runs, max(observed - allowed, 0) * (runs - 1) / runs**2


def _pivots(shares: np.ndarray, one_item: float) -> np.ndarray:
    """The absolute bootstrap-t statistic of the sum of `shares`, in each resample.

    Plain percentiles are too narrow with few or unequal groups; dividing each resample by its own standard error
    corrects that.
    """
    shares = shares * (np.sign(np.sum(shares**3)) or 1)  # So that swapping the two sides draws the same resamples.
    n, step = len(shares), np.abs(shares).max() / 100 or 1.0
    # Drawing counts of at most 201 rounded values takes the same time for any number of groups.
    levels, counts = np.unique(np.round(shares / step), return_counts=True)
    values = (levels - levels @ counts / n) * step
    drawn = np.random.default_rng(0).multinomial(n, counts / n, RESAMPLES)
    sums, squares = drawn @ values, drawn @ values**2
    return np.abs(sums) / np.sqrt(np.maximum(squares - sums**2 / n, 0) + one_item**2)


def _shares(terms: Terms, groups: Sequence[np.ndarray], metric: Metric) -> tuple[np.ndarray, np.ndarray]:
    """Each fold's score, and each group's share of it: what is lost by leaving the group out (the jackknife)."""
    count = max(int(own.max()) for own in groups) + 1
    scores, rest = np.zeros(len(groups)), np.zeros((len(groups), count))
    for weight, folds in terms:
        rest += weight * np.array([metric.without_each(*each, count) for each in zip(folds, groups, strict=True)])
        scores += weight * np.array([metric.compute(fold) for fold in folds], float)
    return scores, np.nan_to_num(mean_of_defined(rest.T)[:, None] - rest)
