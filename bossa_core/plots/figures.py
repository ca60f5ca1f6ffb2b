"""Figures of a few results: their scores, time and storage, and score against cost."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np
import plotly.graph_objects as go

from bossa_core.analysis.choices import Choice
from bossa_core.analysis.comparisons import on_largest_partition
from bossa_core.analysis.labels import for_plotly, format_bytes, format_seconds, method_of
from bossa_core.analysis.measures import ARTEFACTS, COSTS, Scored, score_titles, spread
from bossa_core.analysis.pareto import comparable_sets, front_of, having
from bossa_core.analysis.percentages import percent
from bossa_core.analysis.selection import by_method, grouped
from bossa_core.plots import style
from bossa_core.plots.palette import NEUTRAL, PARTS, colour_of
from bossa_core.plots.score_scale import scaled
from bossa_core.plots.style import Trace, axis, chart_labels, hovers, method_trace, row_axis, rows_height, score_axis
from bossa_core.results.records import STAGES, Machine, Result

MOST_ROWS = 24  # That stay readable in a figure with a row per result.
_ARTEFACT_SYMBOLS = ("square", "square-open", "circle", "diamond", "triangle-up")


class _Row(NamedTuple):
    place: int
    label: str
    hover: str
    scores: Scored


def scores_figure(
    results: Sequence[Result],
    metric: str,
    labels: Mapping[str, str] | None = None,
    choices: Sequence[Choice] = (),
) -> go.Figure:
    """A dot plot with a row per validated choice and per result: the mean, its standard deviation, and each fold."""
    if not (results := having(results, metric)):
        return style.message(style.NO_SCORE)
    labels, traces = labels or chart_labels(results), []
    rows = [
        _Row(place, for_plotly(choice.label), for_plotly(choice.chosen), choice.selection)
        for place, choice in enumerate(choices)
    ]
    rows += [_Row(place, labels[each.id], labels[each.id], each) for place, each in enumerate(results, len(rows))]
    methods = [*(choice.method for choice in choices), *(method_of(result.config) for result in results)]
    means, has_folds = [row.scores.mean(metric) or 0 for row in rows], len(results[0].folds) > 1
    for method, own in grouped(rows, lambda row: methods[row.place]).items():
        folds = [(row, n, fold.score(metric)) for row in own for n, fold in enumerate(row.scores.folds, 1) if has_folds]
        traces += [
            method_trace(
                method,
                size=6,
                opacity=0.55,
                x=[score for _, _, score in folds],
                y=[row.place + 0.25 for row, _, _ in folds],
                text=[f"{row.label}, fold {number}: {percent(score or 0)}" for row, number, score in folds],
                hoverinfo="text",
                showlegend=False,
            ),
            method_trace(
                method,
                size=12,
                x=[means[row.place] for row in own],
                y=[row.place for row in own],
                error_x={"array": [spread(row.scores, metric) for row in own], "color": colour_of(method), "width": 4},
                text=[f"{row.hover}: {percent(means[row.place])}" for row in own],
                hoverinfo="text",
            ),
        ]
    key = "mean ± SD; dots are folds" if has_folds else "one split"
    band = {"type": "rect", "xref": "paper", "x0": 0, "x1": 1, "y0": -0.5, "y1": len(choices) - 0.45, "layer": "below"}
    figure = style.draw(
        traces,
        xaxis=score_axis(f"{score_titles()[metric]}<br>({key})"),
        yaxis=row_axis([f"{row.label}  <b>{percent(means[row.place])}</b>" for row in rows]),
        shapes=[band | {"fillcolor": style.GRID, "opacity": 0.5, "line": {"width": 0}}] if choices else [],
        height=rows_height(len(rows)) + 40,
    )
    figure.update_yaxes(range=[len(rows) + 0.2, -0.6])  # Room for the baseline's label.
    return scaled(figure, "x", results, metric)


def time_figure(results: Sequence[Result], machines: Mapping[Machine, str] | None = None) -> go.Figure:
    """Bars of processor time, stacked by stage, with a panel for each machine.

    `machines` names the machines, where `results` are only part of a sweep.
    """
    if not results:
        return style.message("No results yet.")
    labels, time = chart_labels(results), COSTS["time"]
    row = {result.id: number for number, result in enumerate(results)}
    panels = []
    for title, own in comparable_sets(results, time, machines).items():
        traces = [
            style.bars(
                stage, colour, [each.seconds[stage] for each in own], y=[row[each.id] for each in own], width=0.7
            )
            | hovers(f"{labels[each.id]}<br>{stage}: {format_seconds(each.seconds[stage])}" for each in own)
            for stage, colour in zip(STAGES, PARTS, strict=True)
        ]
        panels.append((axis(title), traces))
    totals = [
        f"{labels[each.id]}  <b>{time.text(each)}</b>" if len(panels) == 1 else labels[each.id] for each in results
    ]
    return style.side_by_side(
        panels, columns=len(panels), barmode="stack", yaxis=row_axis(totals), height=rows_height(len(results)) + 20
    )


def storage_figure(results: Sequence[Result]) -> go.Figure:
    """A dot plot of each artefact's size, on a logarithmic scale, since they differ a thousandfold."""
    if not results:
        return style.message("No results yet.")
    labels = chart_labels(results)
    traces = [
        style.series(title, colour, symbol, size=11, mode="markers", x=[each.bytes[name] for each in results])
        | {"y": list(range(len(results)))}
        | hovers(f"{labels[each.id]}<br>{title}: {format_bytes(each.bytes[name])}" for each in results)
        for (name, title), colour, symbol in zip(ARTEFACTS.items(), PARTS[::-1], _ARTEFACT_SYMBOLS, strict=False)
    ]
    sizes = [size for result in results for size in result.bytes.values()]
    return style.draw(
        traces,
        xaxis=style.log_axis("Storage for the dataset (log scale)", sizes, in_bytes=True),
        yaxis=row_axis([labels[result.id] for result in results]) | {"showgrid": True},
        height=rows_height(len(results)) + 20,
    )


def cost_figure(results: Sequence[Result], metric: str, cost: str = "time") -> go.Figure:
    """Score against cost, with the Pareto front. `cost` is a key of `COSTS`; for times, each machine has a panel."""
    scope = ", on the largest set" * (len({result.partition for result in results}) > 1)
    if not (results := having(on_largest_partition(results), metric)):
        return style.message(style.NO_SCORE)
    labels, price, panels = chart_labels(results), COSTS[cost], []

    def points(group: Sequence[Result]) -> Trace:
        texts = (f"{labels[each.id]}<br>{price.text(each)}, {percent(each.mean(metric) or 0)}" for each in group)
        return {"x": np.array([*map(price.of, group)]), "y": np.array([each.mean(metric) for each in group])} | hovers(
            texts
        )

    for title, own in comparable_sets(results, price).items():
        traces = [
            method_trace(method, size=11 if len(own) < 60 else 7, opacity=0.85, **points(group))
            # The largest group goes underneath, where it hides no other.
            for method, group in sorted(by_method(own).items(), key=lambda item: -len(item[1]))
        ]
        steps = {"line": {"color": NEUTRAL, "dash": "dot", "shape": "hv", "width": 1.5}}
        front = style.series("Pareto front", NEUTRAL, "circle-open", size=19) | steps
        traces.append(front | points(front_of(own, metric, cost)))
        costs = [price.of(result) for result in own]
        panels.append((style.log_axis(f"{title} (log scale)", costs, in_bytes=not price.is_time), traces))
    return scaled(style.side_by_side(panels, yaxis=score_axis(score_titles()[metric] + scope)), "y", results, metric)
