"""Accuracy and balanced accuracy, over items."""

from functools import partial

import numpy as np

from bossa_core.evaluation.metrics.metric import Metric, mean_of_defined
from bossa_core.evaluation.predictions import Predictions


def accuracy(predictions: Predictions) -> float:
    return float(predictions.confusion.trace() / predictions.confusion.sum())


def balanced_accuracy(predictions: Predictions) -> float:
    sizes = predictions.confusion.sum(axis=1)
    return float(np.mean(predictions.confusion.diagonal()[sizes > 0] / sizes[sizes > 0]))


def _without_each(predictions: Predictions, groups: np.ndarray, n_groups: int, *, by_class: bool) -> np.ndarray:
    """Either accuracy with each group left out in turn, from each group's counts."""
    first, predicted = predictions.decisions
    truth = predictions.labels[first].astype(np.int64)
    cells, shape = truth * by_class * n_groups + groups[first], (truth.max() + 1 if by_class else 1, n_groups)
    hits, sizes = (np.bincount(cells, each, np.prod(shape)).reshape(shape) for each in (predicted == truth, None))
    hits, sizes = hits.sum(axis=1, keepdims=True) - hits, sizes.sum(axis=1, keepdims=True) - sizes
    return mean_of_defined(hits / np.where(sizes, sizes, np.nan))


ACCURACY = Metric(
    "Accuracy",
    "The share of test items given the right class.",
    accuracy,
    partial(_without_each, by_class=False),
    rests_on=lambda predictions: np.arange(len(predictions.labels)),
)
BALANCED_ACCURACY = Metric(
    "Balanced accuracy",
    "The mean share of each class that is found.",
    balanced_accuracy,
    partial(_without_each, by_class=True),
)
