"""Learning curves and robustness curves, as lines with bands."""

from collections.abc import Iterator, Sequence
from itertools import cycle

import plotly.graph_objects as go

from bossa_core.analysis.condition_curves import SHOTS, curve_axes, curves
from bossa_core.analysis.conditions import closeness_to_plain, condition_of
from bossa_core.analysis.labels import describe, for_plotly
from bossa_core.analysis.measures import score_titles
from bossa_core.analysis.pareto import having
from bossa_core.analysis.percentages import percent
from bossa_core.analysis.resistance import resistances
from bossa_core.features.corruption import CLEAN, KINDS, kind_and_amount
from bossa_core.plots import style
from bossa_core.plots.palette import colour_of, symbol_of
from bossa_core.plots.score_scale import scaled
from bossa_core.results.assessment import Assessment
from bossa_core.results.records import Result

BANDS = (
    "Every point has the same test items. A band is the 95% interval over groups of them, for these trained models. "
    "Settings that a line does not name are chosen on validation data."
)
_DASHES = ("solid", "dash", "dot", "dashdot", "longdash", "longdashdot")


def condition_figures(results: Sequence[Result], metric: str) -> Iterator[tuple[str, go.Figure, list[str]]]:
    """The title, the figure and the sentences of each curve that these results give."""
    for axis, own in curve_axes(having(results, metric)).items():
        title = "Learning curve" if axis == SHOTS else f"Robustness to {KINDS[axis].noun}"
        found = [] if axis == SHOTS else resistances(own, metric, [axis])
        yield title, _figure(own, metric, axis), [each.sentence() for each in found]


def _figure(results: Sequence[Result], metric: str, axis: str) -> go.Figure:
    ordered = sorted(results, key=closeness_to_plain, reverse=axis != SHOTS)
    ticks = list(dict.fromkeys(_tick(result, axis) for result in ordered))
    lines, labels, traces = curves(results, metric), style.chart_labels(results), []
    named = ["pooling", *(name for name in ("descriptor", "level") if len({getattr(each, name) for each in lines}) > 1)]
    dashes = dict(zip(sorted({line[1:] for line in lines}, key=str), cycle(_DASHES)))
    for line, points in lines.items():
        name, colour = for_plotly(describe(line._asdict(), named)), colour_of(line.pooling)
        places, scores = [ticks.index(_tick(each.chosen[0], axis)) for each in points], [p.mean(metric) for p in points]
        ends = [Assessment(point.chosen).overall.intervals.get(metric) for point in points]
        if known := [(place, *each) for place, each in zip(places, ends, strict=True) if each]:
            x, low, high = zip(*known, strict=True)
            band: style.Trace = {
                "fill": "toself",
                "fillcolor": colour,
                "opacity": 0.14,
                "hoverinfo": "skip",
                "showlegend": False,
            }
            traces.append(style.series(name, colour, mode="none", x=x + x[::-1], y=low + high[::-1], **band))
        hovers = style.hovers(
            f"{point.describe(labels)}: {percent(score)}" + (f" ({' to '.join(map(percent, each))})" if each else "")
            for point, score, each in zip(points, scores, ends, strict=True)
        )
        look = symbol_of(line.pooling)
        traces.append(style.series(name, colour, look, dash=dashes[line[1:]], x=places, y=scores, **hovers))
    title = "Training items per class" if axis == SHOTS else KINDS[axis].title
    figure = style.draw(
        traces,
        xaxis=style.axis(title, tickvals=list(range(len(ticks))), ticktext=ticks, range=[-0.2, len(ticks) - 0.8]),
        yaxis=style.score_axis(score_titles()[metric]),
        height=440,
    )
    return scaled(figure.update_layout(legend_itemwidth=50), "y", results, metric)


def _tick(result: Result, axis: str) -> str:
    _, shots, corrupt = condition_of(result)
    if axis == SHOTS:
        return str(shots or "all")
    return "clean" if corrupt == CLEAN else f"{kind_and_amount(corrupt)[1]:g}"
