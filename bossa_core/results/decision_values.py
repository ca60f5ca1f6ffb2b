"""A result's decision values on test and validation images, and the metrics that follow from them."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any, NamedTuple, Self

import numpy as np

from bossa_core.classify.calibration import calibrate
from bossa_core.errors import InputError
from bossa_core.evaluation import splits
from bossa_core.evaluation.metrics.registry import METRICS, metrics_for
from bossa_core.evaluation.predictions import Predictions, rarer_class
from bossa_core.evaluation.thresholds import NO_THRESHOLD, USUAL_POINT, OperatingPoint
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


def positive_class(partition: Partition, name: str | None = None) -> int:
    """The position of the class that is looked for: the named one, or the rarer of two. Test labels have no say."""
    if name in partition.classes:
        return partition.classes.index(name)
    known = np.flatnonzero((partition.parts != splits.TEST).any(axis=0))
    return rarer_class(partition.labels[known[np.unique(partition.items[known], return_index=True)[1]]])


def check_operating_point(point: OperatingPoint, partition: Partition) -> None:
    """Raise InputError unless every fold of the partition can be measured at this point."""
    classes = partition.classes
    if any(point) and len(classes) != 2:
        raise InputError(
            f"A positive class or a threshold needs two classes, and {partition.dataset} has {len(classes)}. "
            "Choose two with the classes option."
        )
    if point.positive and point.positive not in classes:
        raise InputError(f"{partition.dataset} has no class {point.positive!r}. Its classes are: {', '.join(classes)}.")
    for fold in partition.folds if point.moves_threshold else ():
        held_out = fold.validation if len(fold.validation) else fold.train[fold.inner >= 0]
        if len(np.unique(partition.labels[held_out])) < 2:
            raise InputError(NO_THRESHOLD)


def calibrated(test: Predictions, validation: Predictions, point: OperatingPoint) -> tuple[Predictions, Predictions]:
    """Both, with the probabilities and the threshold that the validation data give."""
    calibration, threshold = calibrate(validation), point.threshold(validation)

    def completed(own: Predictions) -> Predictions:
        probabilities = calibration and calibration.probabilities(own.item_scores)[own.member]
        return replace(own, probabilities=probabilities, threshold=threshold)

    return completed(test), completed(validation)


def fold_predictions(
    partition: Partition, tested: np.ndarray, values: FoldValues, point: OperatingPoint = USUAL_POINT
) -> tuple[Predictions, Predictions]:
    """One fold's calibrated predictions for its test images, and for its validation images, which may be none."""
    positive = positive_class(partition, point.positive) if len(partition.classes) == 2 else 1
    test, validation = (
        Predictions(scores.reshape(-1, len(partition.classes)), partition.labels[rows], partition.items[rows], positive)
        for rows, scores in ((tested, values.scores), values[1:])
    )
    return calibrated(test, validation, point)


def measured(
    partition: Partition, tested: np.ndarray, values: FoldValues, point: OperatingPoint = USUAL_POINT
) -> dict[str, Any]:
    """Every metric of one fold as NAME, and those that decide also as validation_NAME, which is None without data."""
    test, validation = fold_predictions(partition, tested, values, point)
    found: dict[str, Any] = {}
    for name, metric in metrics_for(len(partition.classes)).items():
        found[name] = metric.compute(test)
        if metric.decides:
            found[f"validation_{name}"] = metric.compute(validation) if len(validation.labels) else None
    return found


def remeasured(result: Result, partition: Partition, values: DecisionValues, point: OperatingPoint) -> Result:
    """The result with today's metrics, at this operating point. It keeps validation scores that it cannot compute."""
    folds = []
    for fold, own in zip(result.folds, values.by_fold(partition), strict=True):
        found = measured(partition, *own, point)
        kept = {name: fold.score(name) for name in found if name.startswith("validation_") and found[name] is None}
        folds.append(fold.model_copy(update=found | kept))
    return result.model_copy(update={"folds": folds, "metrics": metric_versions(), "operating_point": point})
