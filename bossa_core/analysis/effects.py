"""How scores depend on the parameters: the results behind each heat map cell and each point of an effect curve.

Every cell and point is the plain mean of some rows of the results table, and no row is counted twice in a panel.
"""

from collections.abc import Collection, Sequence
from itertools import compress
from statistics import fmean
from typing import Any, NamedTuple

from bossa_core.analysis.labels import flatten, varying
from bossa_core.analysis.selection import grouped
from bossa_core.results.records import Result

Values = tuple[Any, ...]  # Of some parameters, with None for one that does not apply.


class Point(NamedTuple):
    """One result's id, flattened settings and mean score."""

    result: str
    settings: dict[str, Any]
    score: float

    def values(self, names: Sequence[str]) -> Values:
        return tuple(map(self.settings.get, names))


Cells = dict[Values, list[Point]]


class Effect(NamedTuple):
    """One parameter's effect: the results that are compared at each of its values, and those left out."""

    cells: Cells  # By pooling and the parameter's value.
    left_out: list[Point]  # Results that have the parameter, but no counterpart in some other cell.


def varied_parameters(results: Sequence[Result]) -> list[str]:
    """The names of the parameters in which these results differ."""
    return varying([flatten(result.config) for result in results])


def points_of(results: Sequence[Result], metric: str) -> list[Point]:
    """A point for each result that has this score."""
    return [Point(each.id, flatten(each.config), score) for each in results if (score := each.mean(metric)) is not None]


def mean_score(points: Sequence[Point]) -> float:
    return fmean(point.score for point in points)


def cells(points: Sequence[Point], *names: str) -> Cells:
    """The results at each combination of these parameters' values."""
    return grouped(points, lambda point: point.values(names))


def effect(points: Sequence[Point], name: str, varied: Sequence[str]) -> Effect:
    """The results at each pooling and value of one parameter, other things being equal.

    Only settings that were run in every cell count, so that a failure or an unfinished sweep tilts nothing.
    """
    points = [point for point in points if point.settings[name] is not None]
    others = [other for other in varied if other not in ("pooling", name)]
    found, before = cells(points, "pooling", name), None
    while found != before:  # Leaving a result out can leave another without its counterpart.
        found, before = _balanced(_matched(found, others), others), found
    kept = {point.result for own in found.values() for point in own}
    return Effect(found if kept else {}, [point for point in points if point.result not in kept])


def incomplete_cells(found: Cells, axes: Sequence[str], varied: Sequence[str]) -> set[Values]:
    """The cells that lack settings which a like cell has. Cells are alike if the same axes apply to them."""
    others, incomplete = [name for name in varied if name not in axes], set()
    for places in grouped(found, _applying).values():
        settings = {place: {point.values(others) for point in found[place]} for place in places}
        wanted: set[Values] = set().union(*settings.values())
        _, short = _short_settings({place: found[place] for place in places}, others)
        incomplete |= {at for at in places if short[at] or _with_counterparts(wanted, settings[at]) != wanted}
    return incomplete


def _matched(found: Cells, others: Sequence[str]) -> Cells:
    """The cells without the results that lack a counterpart in some cell."""
    settings = [{point.values(others) for point in own} for own in found.values()]
    shared: set[Values] = set().union(*settings)
    for own in settings:
        shared = _with_counterparts(shared, own)
    return {place: [point for point in own if point.values(others) in shared] for place, own in found.items()}


def _balanced(found: Cells, others: Sequence[str]) -> Cells:
    """The cells without the settings that would weigh less in one cell than in the others."""
    shared, of_cells = _short_settings(found, others)
    short: set[Values] = set().union(*of_cells.values())
    return {place: [point for point in own if point.values(shared) not in short] for place, own in found.items()}


def _short_settings(found: Cells, others: Sequence[str]) -> tuple[list[str], dict[Values, set[Values]]]:
    """The parameters that all cells have, and for each cell those of their values at which a variant is missing.

    BOSSA has a variant for each B where BoW has one result, so no counterpart shows that one B has failed.
    """
    shared = [name for name in others if all(any(p.settings[name] is not None for p in own) for own in found.values())]
    private, short = [name for name in others if name not in shared], {}
    for place, own in found.items():
        variants = {point.values(private) for point in own}
        short[place] = {
            values
            for values, present in cells(own, *shared).items()
            if _with_counterparts(variants, [point.values(private) for point in present]) != variants
        }
    return shared, short


def _with_counterparts(wanted: Collection[Values], available: Collection[Values]) -> set[Values]:
    """Those of `wanted` that equal one of `available` in every parameter that applies to both."""
    found: set[Values] = set()
    offers = grouped(available, _applying)
    for applying, own in grouped(wanted, _applying).items():
        for also_applying, offered in offers.items():
            both = [one and other for one, other in zip(applying, also_applying, strict=True)]
            known = {tuple(compress(values, both)) for values in offered}
            found.update(values for values in own if tuple(compress(values, both)) in known)
    return found


def _applying(values: Values) -> tuple[bool, ...]:
    return tuple(value is not None for value in values)
