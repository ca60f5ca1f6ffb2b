"""What a result got right and wrong, from its stored scores alone."""

from collections.abc import Sequence

import numpy as np

from bossa_core.analysis.comparisons import on_largest_partition
from bossa_core.analysis.measures import metric_of
from bossa_core.analysis.selection import by_method, leading
from bossa_core.evaluation.predictions import Predictions
from bossa_core.results.partition import Partition
from bossa_core.results.records import Result

# The middles of 200 equal steps, so that a curve's mean is its area.
RECALLS = (np.arange(200) + 0.5) / 200


def cell_name(classes: Sequence[str], truth: int, predicted: int) -> str:
    """A cell of the confusion matrix in words, such as "cat taken for dog"."""
    return f"{classes[truth]} {'recognised' if truth == predicted else f'taken for {classes[predicted]}'}"


def natural_first(results: Sequence[Result]) -> Result:
    """The result to show first: the best on validation data, among BOSSA's if there are any."""
    own = on_largest_partition(results)
    return leading(by_method(own).get("bossa", own), metric_of(own), 1)[0]


def natural_rival(result: Result, others: Sequence[Result]) -> Result | None:
    """The result to compare with: another pooling if there is one, with the fewest other settings changed."""

    def remoteness(other: Result) -> tuple[bool, int]:
        pairs = [(value, other.config.get(name)) for name, value in result.config.items()]
        return other.config["pooling"] == result.config["pooling"], sum(None not in p and p[0] != p[1] for p in pairs)

    return min(others, key=remoteness, default=None)


def class_average_precisions(partition: Partition, scores: np.ndarray) -> np.ndarray:
    """Each class's average precision, as the mean over the folds that test it. NaN if none does."""
    per_fold = np.array(
        [Predictions(own, labels, labels).average_precisions for own, labels in _by_fold(partition, scores)]
    )
    return np.ma.masked_invalid(per_fold).mean(axis=0).filled(np.nan)


def precision_curve(partition: Partition, scores: np.ndarray, label: int | None) -> np.ndarray:
    """Precision at each of `RECALLS` for one class, or with None the mean of all.

    Each fold has its own SVM and so its own scale of scores. Curves are therefore averaged, not scores pooled.
    """
    curves = []
    for fold_scores, labels in _by_fold(partition, scores):
        own = [_precisions(fold_scores[:, each], labels == each) for each in np.unique(labels) if label in (None, each)]
        curves += [np.mean(own, axis=0)] if own else []
    return np.mean(curves, axis=0) if curves else np.full(len(RECALLS), np.nan)


def _precisions(scores: np.ndarray, relevant: np.ndarray) -> np.ndarray:
    ranked, own = np.sort(scores), np.sort(scores[relevant])
    thresholds = own[-np.ceil(RECALLS * len(own)).astype(int)]
    return (len(own) - own.searchsorted(thresholds)) / (len(ranked) - ranked.searchsorted(thresholds))


def _by_fold(partition: Partition, scores: np.ndarray) -> list[tuple[np.ndarray, np.ndarray]]:
    folds, images = partition.test_rows
    return [(scores[folds == fold], partition.labels[images[folds == fold]]) for fold in np.unique(folds)]
