"""The 95% interval of one classifier's score, with groups as the independent units.

Leaving out each group in turn (the jackknife) gives the score's variance, and so the number of independent items that
would give a proportion the same variance. The interval is Wilson's for that number. It stays within the score's range,
leans away from its ends, and has a width even where no mistake was seen.
"""

import math
from collections.abc import Sequence

import numpy as np

from bossa_core.evaluation.metrics.metric import Metric, mean_of_defined
from bossa_core.evaluation.metrics.registry import metrics_for
from bossa_core.evaluation.predictions import Predictions

FEWEST_GROUPS = 8  # With fewer, the groups say too little about the spread to give any interval.
_MOST_GROUPS = 256  # More are merged at random, which keeps the cost in proportion to the rows.
_Z = 1.959964
_DOUBT = 0.04  # A fifth of a group, squared. In simulations 0.01 covers too little with few positives, 0.1 too much.
Interval = tuple[float, float]


def mean_scores(folds: Sequence[Predictions]) -> dict[str, float | None]:
    """Each metric's mean over the folds in which it is defined. None if it is defined in none."""
    found: dict[str, float | None] = {}
    for name, metric in metrics_for(folds[0].scores.shape[1]).items():
        values = [value for fold in folds if (value := metric.compute(fold)) is not None]
        found[name] = sum(values) / len(values) if values else None
    return found


def intervals(
    folds: Sequence[Predictions], groups: Sequence[np.ndarray], only: Sequence[str] = ()
) -> dict[str, Interval | None]:
    """The interval of each of `mean_scores`, or of `only` some, given each fold's groups. None with too few groups."""
    names = np.unique(np.concatenate(groups))
    merged = np.random.default_rng(0).permutation(len(names)) % _MOST_GROUPS
    numbers, n_merged = [merged[names.searchsorted(own)] for own in groups], min(len(names), _MOST_GROUPS)
    labels = np.concatenate([fold.labels for fold in folds])
    rarest = min(np.unique(labels), key=lambda label: np.sum(labels == label))

    def interval(metric: Metric, score: float) -> Interval:
        rest = mean_of_defined([metric.without_each(f, own, n_merged) for f, own in zip(folds, numbers, strict=True)])
        rest = rest[np.isfinite(rest)]
        variance = float(np.var(rest)) * (len(rest) - 1) if len(rest) else 0.0
        rows = [metric.rests_on(fold) if metric.rests_on else fold.labels == rarest for fold in folds]
        support = len(np.unique(np.concatenate([own[kept] for own, kept in zip(groups, rows, strict=True)])))
        if not metric.rests_on:  # A mean over many classes rests on more than one of them.
            support = min(support * max(len(np.unique(labels)) - 1, 1), len(names))
        top = metric.highest
        low, high = _wilson(score / top, variance / top**2, max(support, 1))
        return low * top, high * top

    metrics = metrics_for(folds[0].scores.shape[1])
    return {
        name: None if score is None or len(names) < FEWEST_GROUPS else interval(metrics[name], score)
        for name, score in mean_scores(folds).items()
        if name in only or not only
    }


def _wilson(score: float, variance: float, support: int) -> Interval:
    """Wilson's interval for a score with this variance, which rests on `support` groups."""
    # The small additions matter only where the variance is near 0. The size is then the number of groups.
    size = (score * (1 - score) + _DOUBT / support) / (variance + _DOUBT / support**2)
    pull = _Z**2 / size
    half = math.sqrt(max(pull * score * (1 - score), 0) + pull**2 / 4)
    low, high = ((score + pull / 2 + sign * half) / (1 + pull) for sign in (-1, 1))
    return min(max(low, 0.0), score), max(min(high, 1.0), score)
