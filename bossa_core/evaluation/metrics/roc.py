"""The ROC curve and the area under it, over items: of the positive class, or of each class against the rest."""

from collections.abc import Iterator

import numpy as np

from bossa_core.evaluation.metrics.metric import Metric, mean_of_defined
from bossa_core.evaluation.predictions import Predictions


def rankings(predictions: Predictions) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """For each class that has a curve: which items belong to it, and the values that rank them.

    Those are the calibrated probabilities, or without any the decision values.
    """
    truth, calibrated = predictions.truth, predictions.probabilities
    values = predictions.item_scores if calibrated is None else calibrated[predictions.first]
    if len(present := np.unique(truth)) > 1:
        for label in [predictions.positive] if predictions.is_binary else present:
            yield truth == label, values[:, label]


def roc_curve(relevant: np.ndarray, values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The false and the true positive rate at each threshold, from (0, 0) to (1, 1)."""
    levels, rank = np.unique(-values, return_inverse=True)
    false, true = (np.bincount(rank[own] + 1, minlength=len(levels) + 1).cumsum() for own in (~relevant, relevant))
    return false / false[-1], true / true[-1]


def _below(values: np.ndarray, others: np.ndarray) -> np.ndarray:
    """How many of `others` are below each value. An equal one counts as a half."""
    others = np.sort(others)
    return (others.searchsorted(values) + others.searchsorted(values, side="right")) / 2


def area_under_curve(predictions: Predictions) -> float | None:
    """The share of pairs of a positive and a negative in which the positive ranks higher."""
    areas = [_below(values[own], values[~own]).mean() / (~own).sum() for own, values in rankings(predictions)]
    return float(np.mean(areas)) if areas else None


def _without_each(predictions: Predictions, groups: np.ndarray, n_groups: int) -> np.ndarray:
    """The area with each group left out in turn, from the counts of pairs that it takes part in."""
    groups, areas = groups[predictions.first].astype(np.int64), [np.full(n_groups, np.nan)]
    for own, values in rankings(predictions):
        n_own, n_other = (np.bincount(groups[side], minlength=n_groups) for side in (own, ~own))
        won = np.bincount(groups[own], _below(values[own], values[~own]), n_groups)
        lost = np.bincount(groups[~own], _below(-values[~own], -values[own]), n_groups)
        # Pairs within one group are in both counts. These keys rank by group first, and then by value.
        keys = groups * len(values) + np.sort(values).searchsorted(values)
        within = np.bincount(groups[own], _below(keys[own], keys[~own]), n_groups) - n_own * (
            n_other.cumsum() - n_other
        )
        pairs = (n_own.sum() - n_own) * (n_other.sum() - n_other)
        areas.append((won.sum() - won - lost + within) / np.where(pairs, pairs, np.nan))
    return mean_of_defined(areas)


AUC = Metric(
    "ROC AUC",
    "The chance that an item of a class ranks above one of another class. It needs no threshold.",
    area_under_curve,
    _without_each,
)
