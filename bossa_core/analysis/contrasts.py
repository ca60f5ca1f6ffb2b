"""Paired comparisons of descriptors, which conclusions state beside those of poolings."""

from collections.abc import Sequence
from typing import NamedTuple

from bossa_core.analysis.comparisons import PairedComparison, compare, rivals
from bossa_core.analysis.labels import flatten, format_value, method_of
from bossa_core.analysis.own_methods import is_own
from bossa_core.analysis.selection import Selection, choose, grouped
from bossa_core.results.records import Result


class Contrast(NamedTuple):
    """Two descriptors, each with its settings chosen on validation data."""

    names: tuple[str, str]
    match: PairedComparison
    has_own: bool


def descriptor_contrasts(results: Sequence[Result], metric: str) -> list[Contrast]:
    """The comparisons of the descriptors' `rivals`, among results of one condition and the poolings that both have."""
    sides, found = grouped(results, lambda result: flatten(result.config)["descriptor"]), []
    for pair in rivals(sides, "descriptor", metric):
        common = set.intersection(*({method_of(each.config) for each in sides[name]} for name in pair))
        fair = ([each for each in sides[name] if not common or method_of(each.config) in common] for name in pair)
        first, second = (choose(own, metric) or Selection.of(own[0]) for own in fair)
        names = format_value("descriptor", pair[0]), format_value("descriptor", pair[1])
        has_own = any(is_own(sides[name][0].config, ("descriptor",)) for name in pair)
        found.append(Contrast(names, compare(first, second, metric), has_own))
    return found
