"""How scores depend on the parameters: the numbers behind the heat map and the effect curves."""

from collections import defaultdict
from collections.abc import Sequence
from statistics import fmean
from typing import Any, NamedTuple

from bossa_core.experiments.records import Result
from bossa_core.reports.labels import flatten, varying


class Point(NamedTuple):
    settings: dict[str, Any]
    score: float


def varied_parameters(results: Sequence[Result]) -> list[str]:
    return varying([flatten(result.config) for result in results])


def points_of(results: Sequence[Result], metric: str) -> list[Point]:
    """Level 0 uses no wavelet, so it is repeated as the start of every wavelet's series."""
    points = [Point(flatten(each.config), score) for each in results if (score := each.mean(metric)) is not None]
    wavelets = dict.fromkeys(point.settings["wavelet"] for point in points if point.settings["wavelet"]) or [None]
    return [
        Point(settings | {"wavelet": wavelet}, score)
        for settings, score in points
        for wavelet in ([settings["wavelet"]] if settings["wavelet"] else wavelets)
    ]


def effect(points: Sequence[Point], name: str, varied: Sequence[str]) -> dict[Any, float]:
    """The mean score at each value of one parameter, other things being equal.

    Only settings that were run with every value count, so that a failure or an unfinished sweep tilts nothing.
    If there are no such settings, the means are over everything.
    """
    others = [other for other in varied if other != name]
    series: dict[tuple[Any, ...], dict[Any, float]] = defaultdict(dict)
    for settings, score in points:
        if settings[name] is not None:
            series[tuple(map(settings.get, others))][settings[name]] = score
    values = dict.fromkeys(value for scores in series.values() for value in scores)
    complete = [scores for scores in series.values() if len(scores) == len(values)] or list(series.values())
    return {value: fmean(scores[value] for scores in complete if value in scores) for value in values}


def cells(points: Sequence[Point], across: str, down: str) -> dict[tuple[Any, Any], list[float]]:
    """The scores at each pair of values."""
    found = defaultdict(list)
    for settings, score in points:
        found[settings[across], settings[down]].append(score)
    return dict(found)
