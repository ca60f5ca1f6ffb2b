"""Paired comparisons of two stored results, or of two choices among results, on the same folds."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from bossa_core.analysis.conditions import closeness_to_plain
from bossa_core.analysis.labels import flatten
from bossa_core.analysis.majority import majority
from bossa_core.analysis.own_methods import is_own
from bossa_core.analysis.selection import Selection, by_condition, by_method, choose, grouped, validation_key
from bossa_core.errors import InputError
from bossa_core.evaluation.intervals import Interval, intervals
from bossa_core.evaluation.predictions import Predictions
from bossa_core.evaluation.statistics import Difference, paired_difference, weighted_difference
from bossa_core.results import store
from bossa_core.results.assessment import Assessment
from bossa_core.results.records import Result

# What two poolings must have in common for the difference to be theirs.
_DESCRIBING = ("level", "wavelet", "descriptor", "step", "scales", "position")
_SHARED = (*_DESCRIBING, "pyramid", "c", "class_weight", "solver", "channels", "weights")
LENGTH_TOLERANCE = 1.25


class PairedComparison(NamedTuple):
    """Two sides and the difference between their scores."""

    first: Selection
    second: Selection
    difference: Difference


def compare(first: Result | Selection, second: Result | Selection, metric: str) -> PairedComparison:
    """The paired difference in a metric. Raises InputError unless both were tested on the same partition."""
    one, other = (side if isinstance(side, Selection) else Selection.of(side) for side in (first, second))
    if one.partition != other.partition:
        raise InputError(
            "These results were tested on different images or folds, so they cannot be paired. "
            "Run both with the same dataset, protocol, repeats, seed and limit."
        )
    return PairedComparison(one, other, weighted_comparison([(1, one)], [(1, other)], metric))


def weighted_comparison(
    first: Sequence[tuple[float, Selection]], second: Sequence[tuple[float, Selection]], metric: str
) -> Difference:
    """The paired difference between two weighted sums of scores on one partition.

    The luck of training is that of the term with the fewest shots.
    """
    results = [each.chosen[0] for _, each in (*first, *second)]
    partition = store.load_partition(results[0].partition)
    parts = partition.parts_with(min(filter(None, (each.config.get("shots") for each in results)), default=None))
    one, other = ([(weight, _predictions(each)) for weight, each in side] for side in (first, second))
    return weighted_difference(one, other, parts, partition.groups, metric)


def accuracy_interval(result: Result) -> tuple[float, float] | None:
    """The 95% interval of one result's accuracy, from its difference to a perfect one. None with too few groups."""
    folds = _predictions(Selection.of(result))
    perfect = [Predictions(np.eye(each.scores.shape[1])[each.labels], each.labels, each.items) for each in folds]
    partition = store.load_partition(result.partition)
    parts = partition.parts_with(result.config.get("shots"))
    interval = paired_difference(folds, perfect, parts, partition.groups, "accuracy").interval
    return interval and (1 + interval[0], min(1 + interval[1], 1))


def _predictions(selection: Selection) -> list[Predictions]:
    """In each fold, the test predictions of the result that it chose."""
    return Assessment(selection.chosen).test


def score_interval(selection: Selection, metric: str) -> Interval | None:
    """The 95% interval of one side's own score, as its measures state it. None with too few groups."""
    partition = store.load_partition(selection.partition)
    return intervals(_predictions(selection), [partition.groups[fold.test] for fold in partition.folds], [metric]).get(
        metric
    )


def fair_match(first: Sequence[Result], second: Sequence[Result], metric: str) -> PairedComparison | None:
    """The comparison of the two `fair_sides`, if there are any."""
    sides = fair_sides(first, second, metric)
    return compare(*sides, metric) if sides else None


def fair_sides(first: Sequence[Result], second: Sequence[Result], metric: str) -> tuple[Selection, Selection] | None:
    """Each side's choice on validation data, among the settings that both have tried. None if there are none.

    Without validation scores, each is represented by the first such setting.
    """
    sides = [grouped(side, _matched_settings) for side in (first, second)]
    if not (common := [settings for settings in sides[0] if settings in sides[1]]):
        return None
    one, other = ([result for settings in common for result in side[settings]] for side in sides)
    return choose(one, metric) or Selection.of(one[0]), choose(other, metric) or Selection.of(other[0])


def rivals(sides: Mapping[str, Sequence[Result]], kind: str, metric: str) -> list[tuple[str, str]]:
    """The two poolings or descriptors that lead in validation, and each other one of the user's own with the first."""

    def validation_score(name: str) -> float:
        selection = choose(sides[name], metric)
        return selection.mean(validation_key(metric, selection.chosen)[0]) if selection else 0.0

    if len(sides) < 2:
        return []
    first, second, *rest = sorted(sides, key=lambda name: -validation_score(name))
    return [(first, second), *((name, first) for name in rest if is_own(sides[name][0].config, (kind,)))]


def rival_methods(methods: Mapping[str, Sequence[Result]], metric: str) -> list[tuple[str, str]]:
    """The pairs of poolings that conclusions compare: their `rivals`, and BOSSA and BoW."""
    pairs, classic = rivals(methods, "pooling", metric), {"bossa", "bow"}
    is_left_out = classic <= methods.keys() and classic != {*pairs[0]}
    return [*pairs, ("bossa", "bow")] if is_left_out else pairs


def _matched_settings(result: Result) -> tuple[object, ...]:
    return tuple(map(flatten(result.config).get, _SHARED))


def on_largest_partition(results: Sequence[Result]) -> list[Result]:
    """The results that conclusions use: those with the most items and shots, and the least corrupted test images."""
    return max(by_condition(results).values(), key=lambda own: closeness_to_plain(own[0]), default=[])


def equal_length_matches(results: Sequence[Result], metric: str) -> list[PairedComparison]:
    """Comparisons of BOSSA with BoW at about equal signature length, one for each of BoW's lengths that has a match."""
    methods = by_method(on_largest_partition(results))
    bow, bossa = (grouped(methods.get(name, []), lambda result: result.signature_length) for name in ("bow", "bossa"))
    matches = []
    for length in sorted(bow) if bossa else ():
        ratio, nearest = min((max(other / length, length / other), other) for other in bossa)
        if ratio <= LENGTH_TOLERANCE and (match := fair_match(bossa[nearest], bow[length], metric)):
            matches.append(match)
    return matches


def majority_score(results: Sequence[Result], metric: str) -> float | None:
    """The majority baseline on the largest partition, if there are results and the metric has one."""
    own = on_largest_partition(results)
    baseline = majority(own[0], metric) if own else None
    return baseline.score if baseline else None
