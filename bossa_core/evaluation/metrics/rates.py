"""F1 and, for two classes, sensitivity, specificity and the predictive values. All are over items."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from bossa_core.evaluation.metrics.metric import Metric, mean_of_defined
from bossa_core.evaluation.predictions import Predictions


class _Counts(NamedTuple):
    """Counts of items, each of shape (classes, samples)."""

    hits: np.ndarray  # Of the class, and predicted as it.
    true: np.ndarray
    called: np.ndarray


def _counts(predictions: Predictions, groups: np.ndarray, n_groups: int) -> _Counts:
    """Each group's counts, given the group of each row."""
    (first, predicted), truth = predictions.decisions, predictions.truth
    size = predictions.scores.shape[1] * n_groups
    true, called = truth * n_groups + groups[first], predicted * n_groups + groups[first]
    cells = true[truth == predicted], true, called
    return _Counts(*(np.bincount(each, minlength=size).reshape(-1, n_groups) for each in cells))


def _ratio(part: np.ndarray, whole: np.ndarray) -> np.ndarray:
    return part / np.where(whole, whole, np.nan)


def _from_counts(label: str, help: str, formula: Callable[[_Counts, int], np.ndarray], **more: Any) -> Metric:
    """The metric that is a formula of the counts and the positive class."""

    def compute(predictions: Predictions) -> float | None:
        value = formula(_counts(predictions, np.zeros(len(predictions.labels), int), 1), predictions.positive)[0]
        return None if np.isnan(value) else float(value)

    def without_each(predictions: Predictions, groups: np.ndarray, n_groups: int) -> np.ndarray:
        rest = (each.sum(axis=1, keepdims=True) - each for each in _counts(predictions, groups, n_groups))
        return formula(_Counts(*rest), predictions.positive)

    return Metric(label, help, compute, without_each, **more)


def _f1(counts: _Counts, positive: int) -> np.ndarray:
    by_class = _ratio(2 * counts.hits, counts.true + counts.called)
    return by_class[positive] if len(by_class) == 2 else mean_of_defined(by_class)


def _rate(label: str, help: str, *, of_positives: bool, among_called: bool) -> Metric:
    """The share of right decisions among the items that are, or are called, positive or negative."""

    def formula(counts: _Counts, positive: int) -> np.ndarray:
        label = positive if of_positives else 1 - positive
        return _ratio(counts.hits[label], (counts.called if among_called else counts.true)[label])

    def rests_on(predictions: Predictions) -> np.ndarray:
        classes = predictions.decisions[1] if among_called else predictions.truth
        return predictions.first[(classes == predictions.positive) == of_positives]

    return _from_counts(label, help, formula, decides=False, binary_only=True, rests_on=rests_on)


F1 = _from_counts(
    "F1", "The harmonic mean of precision and recall: of the positive class, or the mean over three or more.", _f1
)
SENSITIVITY = _rate("Sensitivity", "The share of positives that are found.", of_positives=True, among_called=False)
SPECIFICITY = _rate("Specificity", "The share of negatives called negative.", of_positives=False, among_called=False)
PPV = _rate("PPV", "The share of positive calls that are right.", of_positives=True, among_called=True)
NPV = _rate("NPV", "The share of negative calls that are right.", of_positives=False, among_called=True)
