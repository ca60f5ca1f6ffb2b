"""Learning curves and robustness curves: each method's score at each number of shots, or amount of a corruption."""

from collections.abc import Sequence
from typing import NamedTuple

from bossa_core.analysis.comparisons import on_largest_partition
from bossa_core.analysis.conditions import closeness_to_plain, condition_of
from bossa_core.analysis.labels import flatten
from bossa_core.analysis.selection import Selection, by_condition, choose, grouped
from bossa_core.features.corruption import CLEAN, KINDS, kind_and_amount
from bossa_core.results.records import Result

SHOTS = "shots"


class Line(NamedTuple):
    """The settings that a curve keeps. Any others are chosen on validation data at each of its points."""

    pooling: str
    descriptor: str
    level: int | str


Curves = dict[Line, list[Selection]]


def curve_axes(results: Sequence[Result]) -> dict[str, list[Result]]:
    """The results along each axis that has two points or more: `SHOTS`, and each kind of corruption.

    Whatever an axis does not vary is as in the conclusion.
    """
    if not results:
        return {}
    main, conditions = condition_of(on_largest_partition(results)[0]), by_condition(results)
    axes = {SHOTS: [each for each in conditions if each._replace(shots=main.shots) == main]}
    corrupted = [each for each in conditions if each._replace(corrupt=main.corrupt) == main]
    axes |= {kind: [each for each in corrupted if kind_and_amount(each.corrupt)[0] in (kind, CLEAN)] for kind in KINDS}
    return {axis: [result for each in own for result in conditions[each]] for axis, own in axes.items() if len(own) > 1}


def curves(results: Sequence[Result], metric: str) -> Curves:
    """The points of each line along one axis, from the plainest condition to the hardest.

    Without validation data, as with one shot, a point is the first of its settings.
    """
    ordered = sorted(results, key=closeness_to_plain, reverse=True)
    lines = grouped(ordered, lambda result: Line(*map(flatten(result.config).__getitem__, Line._fields)))
    return {
        line: [choose(own, metric) or Selection.of(own[0]) for own in by_condition(along).values()]
        for line, along in lines.items()
    }
