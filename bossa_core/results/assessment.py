"""Everything that follows from one result's decision values: its measures with intervals, per group and by subgroup."""

import functools
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from bossa_core.classify.calibration import Calibration, calibrate
from bossa_core.errors import InputError
from bossa_core.evaluation.intervals import Interval, intervals, mean_scores
from bossa_core.evaluation.predictions import Predictions
from bossa_core.evaluation.thresholds import OperatingPoint
from bossa_core.results import store
from bossa_core.results.decision_values import FoldValues, calibrated, fold_predictions
from bossa_core.results.partition import Partition
from bossa_core.results.records import Result, Subgroups

_MOST_GROUPS_PER_ITEM = 0.9  # With more, groups are only a few copies, and their scores would repeat the items'.
_MEANS_OVER_CLASSES = ("balanced_accuracy", "map")


@dataclass(frozen=True)
class Measures:
    """Every metric's mean over the folds and its 95% interval, for some test items."""

    items: int  # How many, however often each was tested.
    positives: int | None  # How many of them are of the positive class. None with more than two classes.
    scores: dict[str, float | None]
    intervals: dict[str, Interval | None]

    @classmethod
    def of(cls, folds: Sequence[Predictions], groups: Sequence[np.ndarray]) -> Self:
        items, first = np.unique(np.concatenate([fold.items for fold in folds]), return_index=True)
        labels = np.concatenate([fold.labels for fold in folds])[first]
        positives = int(np.sum(labels == folds[0].positive)) if folds[0].is_binary else None
        return cls(len(items), positives, mean_scores(folds), intervals(folds, groups))

    @classmethod
    def of_part(cls, folds: Sequence[Predictions], groups: Sequence[np.ndarray]) -> Self:
        """The measures of some of each fold's items. Means over classes leave out the folds that hold a single class.

        With a rare class there are many such folds, and each would count as a perfect MAP.
        """
        found = cls.of(folds, groups)
        mixed = [number for number, fold in enumerate(folds) if len(np.unique(fold.labels)) > 1]
        if len(mixed) < len(folds):
            rest = cls.of([folds[n] for n in mixed], [groups[n] for n in mixed]) if mixed else None
            for name in _MEANS_OVER_CLASSES:
                found.scores[name] = rest.scores[name] if rest else None
                found.intervals[name] = rest.intervals[name] if rest else None
        return found

    @classmethod
    def from_summary(cls, summary: Mapping[str, Any]) -> Self:
        ends = {name: interval and (interval[0], interval[1]) for name, interval in summary["intervals"].items()}
        return cls(summary["items"], summary["positives"], {name: summary[name] for name in ends}, ends)

    def summary(self) -> dict[str, Any]:
        """The measures as plain values, for JSON."""
        ends = {name: interval and list(interval) for name, interval in self.intervals.items()}
        return {"items": self.items, "positives": self.positives, **self.scores, "intervals": ends}


def subgroup_measures(
    partition: Partition, folds: Sequence[tuple[np.ndarray, Predictions]], subgroups: Subgroups
) -> dict[str, Measures]:
    """The measures of each subgroup that has test items, given each fold's test images and their predictions."""
    of_images, found = np.array(subgroups.of_images), {}
    for position, value in enumerate(subgroups.values):
        own, groups = [], []
        for tested, fold in folds:
            if (rows := of_images[tested] == position).any():
                own.append(fold.subset(rows))
                groups.append(partition.groups[tested[rows]])
        if own:
            found[value] = Measures.of_part(own, groups)
    return found


def has_larger_groups(partition: Partition) -> bool:
    """Whether enough of its groups hold several items for scores per group to say something new."""
    return len(np.unique(partition.groups)) <= _MOST_GROUPS_PER_ITEM * len(np.unique(partition.items))


class Assessment:
    """The predictions of a result, or of a choice among results, given the result that each fold takes."""

    def __init__(self, chosen: Sequence[Result]) -> None:
        self.chosen = chosen
        self.partition: Partition = store.load_partition(chosen[0].partition)
        self.point: OperatingPoint = chosen[0].operating_point
        stored = {key: list(store.load_values(key).by_fold(self.partition)) for key in {each.id for each in chosen}}
        self._folds: list[tuple[np.ndarray, FoldValues]] = [stored[each.id][n] for n, each in enumerate(chosen)]
        pairs = [fold_predictions(self.partition, *fold, self.point) for fold in self._folds]
        self.test = [test for test, _ in pairs]
        self.validation = [validation for _, validation in pairs]

    @classmethod
    def of(cls, result: Result) -> Self:
        return cls([result] * len(result.folds))

    @property
    def positive(self) -> str | None:
        """The name of the positive class. None with more than two classes."""
        return self.partition.classes[self.test[0].positive] if self.test[0].is_binary else None

    @property
    def is_calibrated(self) -> bool:
        return all(fold.probabilities is not None for fold in self.test)

    @functools.cached_property
    def _calibrations(self) -> list[Calibration]:
        """Each fold's calibration, or none at all if any fold lacks one."""
        return list(filter(None, map(calibrate, self.validation))) if self.is_calibrated else []

    def thresholds(self) -> list[float] | None:
        """Each fold's threshold, as the positive class's probability. None unless there are two calibrated classes."""
        pairs = zip(self._calibrations, self.test, strict=False) if self.positive else ()
        return [calibration.probability_at(fold.threshold or 0, fold.positive) for calibration, fold in pairs] or None

    def scores_at(self, threshold: float, folds: Sequence[Predictions]) -> dict[str, float | None]:
        """The scores of the `test` or `validation` folds at another threshold.

        That is a probability of the positive class or, where there are none, a decision value.
        """
        margins = [each.margin_at(threshold, folds[0].positive) for each in self._calibrations]
        pairs = zip(folds, margins or [threshold] * len(folds), strict=True)
        return mean_scores([replace(fold, threshold=margin) for fold, margin in pairs])

    @functools.cached_property
    def overall(self) -> Measures:
        return Measures.of(self.test, [self.partition.groups[tested] for tested, _ in self._folds])

    def by_subgroup(self, subgroups: Subgroups) -> dict[str, Measures]:
        """The measures of each subgroup that has test items, under the whole's calibration and threshold."""
        folds = [(tested, fold) for (tested, _), fold in zip(self._folds, self.test, strict=True)]
        return subgroup_measures(self.partition, folds, subgroups)

    def per_group(self) -> Measures | None:
        """The measures with each group that has one label, such as a patient, as one item with its mean score.

        The validation groups give them their own calibration and threshold. None if groups hardly differ from items.
        """
        groups, folds = self.partition.groups, []
        if not has_larger_groups(self.partition):
            return None
        for (tested, values), of_test, held_out in zip(self._folds, self.test, self.validation, strict=True):
            test, validation = of_test.by_group(groups[tested]), held_out.by_group(groups[values.validation_images])
            try:
                folds += [calibrated(test, validation, self.point)[0]] if len(test.labels) else []
            except InputError:  # Too few of the validation groups have one label to choose a threshold on.
                return None
        return Measures.of_part(folds, [fold.items for fold in folds]) if folds else None

    def summary(self, subgroups: Subgroups | None = None) -> dict[str, Any]:
        """All of it as plain values, for JSON."""
        found, per_group = self.overall.summary(), self.per_group()
        del found["items"], found["positives"]
        if self.positive:
            found |= {"positive": self.positive, "thresholds": self.thresholds()}
        found["per_group"] = per_group and per_group.summary()
        if subgroups:
            found["subgroups"] = {value: each.summary() for value, each in self.by_subgroup(subgroups).items()}
        return found
