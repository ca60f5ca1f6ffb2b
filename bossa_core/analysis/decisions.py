"""The class that a result predicted for each test item, from its stored scores."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from bossa_core.evaluation.predictions import Predictions
from bossa_core.results.partition import Partition


@dataclass(frozen=True, eq=False)
class Decisions:
    """A result's true and predicted classes, with a row per test item and fold. One partition gives the same rows."""

    classes: list[str]
    folds: np.ndarray
    images: np.ndarray  # Positions in the partition. A video is stood for by its first key frame.
    truth: np.ndarray
    predicted: np.ndarray
    scores: np.ndarray  # (rows, classes): the SVM's decision values; a video's means.
    probabilities: np.ndarray  # (rows, classes): NaN where there is no calibration.

    @property
    def score(self) -> np.ndarray:
        """The decision value for the predicted class."""
        return self.scores[np.arange(len(self.scores)), self.predicted]

    @property
    def right(self) -> np.ndarray:
        return self.truth == self.predicted

    def confusion(self) -> np.ndarray:
        """The confusion matrix, summed over the folds. Rows are true classes, columns predicted ones."""
        n = len(self.classes)
        return np.bincount(self.truth * n + self.predicted, minlength=n * n).reshape(n, n)

    def class_accuracies(self) -> np.ndarray:
        """The share of each class that was found. NaN for a class that was never tested."""
        confusion = self.confusion()
        tested = confusion.sum(axis=1)
        return confusion.diagonal() / np.where(tested, tested, np.nan)

    def commonest_mistake(self) -> tuple[int, int]:
        """The true and predicted class of the commonest mistake. With no mistake at all, the first cell."""
        wrong = self.confusion() * (1 - np.eye(len(self.classes)))
        truth, predicted = divmod(int(wrong.argmax()), len(self.classes))
        return truth, predicted

    def in_cell(self, truth: int, predicted: int) -> np.ndarray:
        """The rows in one cell of the confusion matrix, the highest score first."""
        return self._surest_first((self.truth == truth) & (self.predicted == predicted))

    def right_unlike(self, other: Decisions) -> np.ndarray:
        """The rows that this result gets right and the other wrong."""
        return self._surest_first(self.right & ~other.right)

    def once_each(self, rows: np.ndarray) -> np.ndarray:
        """These rows with only the first of each item, since repeats test an item several times."""
        return rows[np.sort(np.unique(self.images[rows], return_index=True)[1])]

    def _surest_first(self, wanted: np.ndarray) -> np.ndarray:
        rows = np.flatnonzero(wanted)
        return rows[np.argsort(-self.score[rows], kind="stable")]


def decisions(partition: Partition, folds: Sequence[Predictions]) -> Decisions:
    """The decisions that follow from each fold's test predictions. A video's key frames vote within each fold."""
    numbers, images = partition.test_rows

    def columns(number: int, fold: Predictions) -> tuple[np.ndarray, ...]:
        (first, predicted), scores = fold.decisions, fold.item_scores.astype(np.float32)
        probabilities = np.full(scores.shape, np.nan) if fold.probabilities is None else fold.probabilities[first]
        return (
            np.full(len(first), number),
            images[numbers == number][first],
            fold.truth,
            predicted,
            scores,
            probabilities,
        )

    by_fold = (columns(number, fold) for number, fold in enumerate(folds))
    return Decisions(partition.classes, *map(np.concatenate, zip(*by_fold, strict=True)))
