"""A result's decision values on test and validation images, and the metrics that follow from them."""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple, Self

import numpy as np

from bossa_core.evaluation.metrics.registry import METRICS
from bossa_core.evaluation.predictions import Predictions
from bossa_core.results.partition import Partition
from bossa_core.results.records import Result


class FoldValues(NamedTuple):
    scores: np.ndarray  # (test images, classes)
    validation_images: np.ndarray  # The validation part, or the training images that the inner folds held out.
    validation_scores: np.ndarray  # (validation images, classes)


class DecisionValues(NamedTuple):
    """The arrays that are stored beside a result. Format 1 has only `scores`."""

    scores: np.ndarray  # A row for each of the partition's `test_rows`, and a column per class.
    validation_rows: np.ndarray = np.empty((0, 2), np.int32)  # The fold and the image of each row below.
    validation_scores: np.ndarray = np.empty((0, 0), np.float32)

    @classmethod
    def of(cls, folds: Sequence[FoldValues]) -> Self:
        scores, images, validation = map(np.concatenate, zip(*folds, strict=True))
        numbers = np.repeat(np.arange(len(folds)), [len(fold.validation_images) for fold in folds])
        return cls(scores, np.column_stack([numbers, images]).astype(np.int32), validation)

    def by_fold(self, partition: Partition) -> Iterator[tuple[np.ndarray, FoldValues]]:
        """Each fold's test images and decision values."""
        folds, images = partition.test_rows
        for number in range(len(partition.parts)):
            tested, held_out = folds == number, self.validation_rows[:, 0] == number
            validation = self.validation_rows[held_out, 1], self.validation_scores[held_out]
            yield images[tested], FoldValues(self.scores[tested], *validation)


def metric_versions() -> dict[str, int]:
    return {name: metric.version for name, metric in METRICS.items()}


def measured(partition: Partition, tested: np.ndarray, values: FoldValues) -> dict[str, Any]:
    """Every metric of one fold, as NAME on its test images and as validation_NAME, which is None without any."""
    found: dict[str, Any] = {}
    for prefix, images, scores in (("", tested, values.scores), ("validation_", *values[1:])):
        predictions = Predictions(scores, partition.labels[images], partition.items[images])
        found |= {prefix + name: each.compute(predictions) if len(images) else None for name, each in METRICS.items()}
    return found


def remeasured(result: Result, partition: Partition, values: DecisionValues) -> Result:
    """The result with today's metrics. It keeps a validation score whose decision values were not stored."""
    folds = []
    for fold, own in zip(result.folds, values.by_fold(partition), strict=True):
        found = measured(partition, *own).items()
        folds.append(fold.model_copy(update={name: fold.score(name) if new is None else new for name, new in found}))
    return result.model_copy(update={"folds": folds, "metrics": metric_versions()})
