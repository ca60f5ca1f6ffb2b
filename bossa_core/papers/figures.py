"""The charts of the Papers page."""

from collections.abc import Sequence
from typing import Any

import plotly.graph_objects as go

from bossa_core.analysis.labels import in_order
from bossa_core.analysis.measures import in_a_sentence, metric_of, spread
from bossa_core.analysis.percentages import percent
from bossa_core.papers.bossa import with_settings
from bossa_core.papers.levels import Measure, by_level, by_size
from bossa_core.plots.palette import NEUTRAL, PARTS, colour_of, symbol_of
from bossa_core.plots.score_scale import scaled
from bossa_core.plots.style import Trace, axis, draw, hovers, log_axis, method_trace, score_axis, series
from bossa_core.results.records import Result

_HEIGHT = 320
_LEVEL_COLOURS = (PARTS[4], PARTS[1], PARTS[2], PARTS[3], PARTS[5], PARTS[6])
_LEVEL_SYMBOLS = ("circle", "diamond", "square", "triangle-up", "triangle-down", "star")


def levels_figure(results: Sequence[Result], measure: Measure) -> go.Figure:
    """A measure against the wavelet level, with the plain-resize control beside the wavelet."""
    traces = []
    for name, colour, control in (("Wavelet", colour_of("bow"), False), ("Plain resize (control)", NEUTRAL, True)):
        if (levels := by_level(results, control=control)).keys() - {0} or not control:
            traces.append(_series(name, levels, measure, colour, "circle", control))
    return _measure_figure(traces, results, measure, axis("Wavelet level", dtick=1))


def growth_figure(results: Sequence[Result], measure: Measure) -> go.Figure:
    """A measure against the dataset's size: a line per level, and its control dotted."""
    sizes, traces = by_size(results), []
    for control in (False, True):
        at_size = {size: by_level(own, control=control) for size, own in sizes.items()}
        for level in sorted({level for levels in at_size.values() for level in levels if level or not control}):
            line = {size: levels[level] for size, levels in at_size.items() if level in levels}
            name = f"Level {level}{', resize' * control}"
            trace = _series(name, line, measure, _LEVEL_COLOURS[level], _LEVEL_SYMBOLS[level], control)
            traces.append(trace | {"legendgroup": str(level), "showlegend": not control})
    return _measure_figure(traces, results, measure, axis("Items in the dataset", tickvals=list(sizes), tickformat=","))


def penalty_figure(results: Sequence[Result], metric: str, words: int, bins: int) -> go.Figure:
    """Both poolings' scores at each C, so that the paper's unequal pair can be seen beside the equal ones."""
    own, traces = with_settings(results, words=words, bins=bins), []
    for pooling, place in (("bow", "middle left"), ("bossa", "middle right")):
        at = {result.config["c"]: result for result in reversed(with_settings(own, pooling=pooling))}
        scores = [at[c].mean(metric) for c in in_order(at)]
        x, texts = [_penalty_name(c) for c in in_order(at)], [percent(score or 0) for score in scores]
        trace = method_trace(pooling, size=13, mode="markers+text", x=x, y=scores)
        traces.append(trace | {"text": texts, "textposition": place, "hoverinfo": "text+name"})
    count = len({result.config["c"] for result in own})
    x_axis = axis(f"M = {words}, and B = {bins} for BOSSA", type="category", showgrid=False, range=[-0.6, count - 0.4])
    figure = draw(traces, xaxis=x_axis, yaxis=score_axis(f"Test {in_a_sentence(metric)}"), height=_HEIGHT)
    return scaled(figure, "y", results, metric)


def validation_figure(results: Sequence[Result]) -> go.Figure:
    """The validation score against B, with a line per M: the scores by which M and B are chosen."""
    metric = metric_of(results)
    own = [result for result in with_settings(results, c="auto") if result.mean(f"validation_{metric}") is not None]
    traces = []
    for index, words in enumerate(in_order(result.config["words"] for result in own)):
        line = sorted(with_settings(own, words=words), key=lambda result: result.config["bins"] or 0)
        colour = _LEVEL_COLOURS[index % len(_LEVEL_COLOURS)]
        x = [f"B = {each.config['bins']}" if each.config["bins"] else "BoW" for each in line]
        y = [result.mean(f"validation_{metric}") or 0 for result in line]
        symbols = [symbol_of(each.config["pooling"]) for each in line]
        traces.append(series(f"M = {words}", colour, symbols, x=x, y=y) | _score_hovers(y))
    x_axis = axis("BoW, and BOSSA by its bins", type="category")
    figure = draw(traces, xaxis=x_axis, yaxis=score_axis(f"Validation {in_a_sentence(metric)}"), height=_HEIGHT)
    return scaled(figure, "y", results, metric)


def _score_hovers(scores: Sequence[float]) -> Trace:
    return hovers(map(percent, scores), "x+text+name")


def _penalty_name(c: float | str) -> str:
    return "C by validation" if c == "auto" else f"C = {c}"


def _series(name: str, points: dict[int, Result], measure: Measure, colour: str, symbol: str, control: bool) -> Trace:
    x, y = list(points), [measure.of(result) for result in points.values()]
    spreads = [None if measure.is_cost else spread(result, "accuracy") for result in points.values()]
    trace = series(name, colour, symbol + "-open" * control, dash="dot" if control else "solid", x=x, y=y)
    return trace | {"error_y": {"array": spreads, "color": colour, "thickness": 1}}


def _measure_figure(
    traces: list[Trace], results: Sequence[Result], measure: Measure, x_axis: dict[str, Any]
) -> go.Figure:
    """The figure of a measure's lines. Costs fall about fourfold per level, so their axis is logarithmic."""
    values = [value for trace in traces for value in trace["y"]]
    cost_axis = log_axis(f"{measure.unit} (log)", values) | {"hoverformat": ".3~r"}
    traces = traces if measure.is_cost else [trace | _score_hovers(trace["y"]) for trace in traces]
    y_axis = cost_axis if measure.is_cost else score_axis(f"{measure.unit} (mean ± SD)")
    figure = draw(traces, xaxis=x_axis, yaxis=y_axis, height=_HEIGHT, showlegend=True)
    return figure if measure.is_cost else scaled(figure, "y", results, "accuracy")
