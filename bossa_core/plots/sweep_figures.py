"""Figures for a sweep with many configurations: what matters, and by how much."""

from collections.abc import Iterable, Sequence
from statistics import fmean
from typing import Any

import numpy as np
import plotly.graph_objects as go

from bossa_core.analysis.comparisons import majority_score, on_largest_partition
from bossa_core.analysis.effects import (
    Effect,
    cells,
    effect,
    incomplete_cells,
    mean_score,
    points_of,
    varied_parameters,
)
from bossa_core.analysis.labels import (
    describe,
    flatten,
    for_plotly,
    format_value,
    in_order,
    labels_by_id,
    parameter_title,
)
from bossa_core.analysis.measures import in_a_sentence, metric_of, score_titles
from bossa_core.analysis.pareto import having
from bossa_core.analysis.percentages import percent, points
from bossa_core.analysis.selection import by_method, choose, grouped
from bossa_core.plots import style
from bossa_core.plots.palette import PARTS, SEQUENTIAL
from bossa_core.plots.score_scale import baseline_label, scaled, score_range
from bossa_core.plots.style import axis, chart_labels, method_trace, score_axis
from bossa_core.results.records import Result

# How to read each figure.
HEAT_MAP = (
    "Each cell is the mean of the table's rows with those two values. n/a holds the results that lack the parameter, "
    "as level 0 lacks a wavelet. A star marks a cell that lacks results which others have, and is unfit to compare."
)
EFFECTS = "Each point is a mean of the table's rows, over the same other settings."
CHANNELS = "What a channel adds is the test score lost without it, at the same C."
LENGTH = (
    "BOSSA's signature is B + 1 times as long as BoW's with the same words. "
    "The lines join the choices made on validation data at each length; faint dots are all the results."
)
_MOST_NAMED = 4


def usual_axes(results: Sequence[Result], names: Sequence[str]) -> list[str]:
    """The two parameters to show first in a heat map: those with the most values, and the pooling last."""
    flats = [flatten(result.config) for result in results]
    return sorted(names, key=lambda name: (name == "pooling", -len({flat[name] for flat in flats} - {None})))[:2]


def heat_map_figure(results: Sequence[Result], metric: str, across: str, down: str) -> go.Figure:
    """A heat map of the score over two parameters. A cell is the mean over the others, as their best is optimistic."""
    if not (found := cells(points_of(results, metric), across, down)):
        return style.message(style.NO_SCORE)
    columns, rows = (_places(pair[side] for pair in found) for side in (0, 1))
    grid = [[found.get((x, y), []) for x in columns] for y in rows]
    short = incomplete_cells(found, (across, down), varied_parameters(having(results, metric)))
    texts = {place: percent(mean_score(own)) + "*" * (place in short) for place, own in found.items()}
    baseline = majority_score(results, metric)
    low, high = score_range(map(mean_score, found.values()), baseline)
    title = score_titles()[metric] + ("" if baseline is None else f"<br>{baseline_label(baseline)}")
    trace = {
        "type": "heatmap",
        "zmin": low,
        "zmax": high,
        "z": [[mean_score(cell) if cell else None for cell in row] for row in grid],
        "customdata": [[len(cell) for cell in row] for row in grid],
        "text": [[texts.get((x, y), "") for x in columns] for y in rows],
        "textfont": {"size": 16 if len(columns) <= 10 else 11, "weight": 600},
        "texttemplate": "%{text}",
        "hovertemplate": "%{text}, the mean of %{customdata}<extra></extra>",
        "hoverongaps": False,
        "colorscale": SEQUENTIAL,
        "colorbar": {"title": {"text": title, "side": "right"}, "tickformat": ".1~%"},
        "xgap": 3,
        "ygap": 3,
    }
    return style.draw(
        [trace],
        xaxis=axis(parameter_title(across), showgrid=False, **_ticks(across, columns)),
        yaxis=axis(parameter_title(down), showgrid=False, **_ticks(down, rows)),
    )


def effects_figure(results: Sequence[Result], metric: str) -> go.Figure:
    """Mean score against each parameter: a panel each, the strongest first, with a line per pooling."""
    if not (panels := _effect_panels(results, metric)):
        return style.message(style.NOTHING_VARIES)
    columns = 4 if len(panels) in (4, 7, 8) else 3
    figure = style.side_by_side([*panels.values()], columns=columns, yaxis=_mean_axis(metric))
    return scaled(figure, "y", results, metric)


def effect_panels(results: Sequence[Result], metric: str) -> dict[str, go.Figure]:
    """The panels of `effects_figure` by parameter, as figures of their own on one scale, which a page can stack."""
    panels = _effect_panels(results, metric)
    every_mean = {
        "type": "scatter",
        "y": [y for _, own in panels.values() for trace in own for y in trace.get("y", ())],
    }
    drawn = {}
    for name, (x_axis, traces) in panels.items():
        figure = style.draw([*traces, every_mean], xaxis=x_axis, yaxis=_mean_axis(metric), height=340, showlegend=True)
        drawn[name] = scaled(figure, "y", results, metric)
        drawn[name].data = drawn[name].data[:-1]  # That trace was there only to set the scale.
    return drawn


def _mean_axis(metric: str) -> dict[str, Any]:
    return score_axis(f"Mean {in_a_sentence(metric)}")


def _effect_panels(results: Sequence[Result], metric: str) -> dict[str, tuple[dict[str, Any], list[style.Trace]]]:
    """The x axis and the traces of each varied parameter, the strongest first."""
    panels, spans = {}, {}
    for name, (found, _) in _effects(results, metric).items():
        place, traces = _places(value for _, value in found), []
        for method in dict.fromkeys(method for method, _ in found):
            curve = {at: found[method, value] for value, at in place.items() if (method, value) in found}
            traces.append(
                method_trace(
                    method,
                    mode="lines+markers",
                    x=list(curve),
                    y=list(map(mean_score, curve.values())),
                    hovertext=[f"{percent(mean_score(own))}, the mean of {len(own)}" for own in curve.values()],
                    hovertemplate="%{hovertext}<extra>%{fullData.name}</extra>",
                )
            )
        means = [[y for trace in traces for y in trace["y"]]] if name == "pooling" else [t["y"] for t in traces]
        spans[name] = span = max((max(each) - min(each) for each in means if each), default=-1)
        size = f"up to {percent(span, ' points')}" if found else "no settings in common"
        x_axis = axis(f"{parameter_title(name)}: {size}", range=[-0.4, len(place) - 0.6], **_ticks(name, place))
        # Plotly draws no axis, and so no title, without a trace.
        panels[name] = x_axis, traces or [{"type": "scatter", "name": "", "showlegend": False}]
    return {name: panels[name] for name in sorted(panels, key=lambda name: -spans[name])}


def effects_note(results: Sequence[Result], metric: str) -> str:
    """The effects figure's caption, as plain text: how to read it, and which results each panel leaves out."""
    labels = labels_by_id(results)
    note = f"{EFFECTS} The strongest effect comes first."
    for name, (_, left_out) in _effects(results, metric).items():
        if left_out:
            named = "; ".join(labels[point.result] for point in left_out[:_MOST_NAMED])
            more = f"; and {len(left_out) - _MOST_NAMED:,} more" * (len(left_out) > _MOST_NAMED)
            note += f" {parameter_title(name)} leaves out what lacks a counterpart: {named}{more}."
    return note


def _effects(results: Sequence[Result], metric: str) -> dict[str, Effect]:
    names, scored = varied_parameters(having(results, metric)), points_of(results, metric)
    return {name: effect(scored, name, names) for name in names}


def length_figure(results: Sequence[Result], metric: str) -> go.Figure:
    """Score against signature length. The line joins, for each length, the choice made on validation data."""
    if not (results := having(on_largest_partition(results), metric)):
        return style.message(style.NO_SCORE)
    labels, traces = chart_labels(results), []
    for method, own in by_method(results).items():
        lengths = sorted(grouped(own, lambda result: result.signature_length).items())
        chosen = {length: selection for length, group in lengths if (selection := choose(group, metric))}
        traces += [
            method_trace(
                method,
                size=6,
                opacity=0.4,
                x=np.array([result.signature_length for result in own]),
                y=np.array([result.mean(metric) for result in own]),
                hovertext=np.array([f"{labels[each.id]}: {percent(each.mean(metric) or 0)}" for each in own]),
                hovertemplate="%{hovertext}<br>%{x:,} values<extra></extra>",
                showlegend=not chosen,
            ),
            method_trace(
                method,
                mode="lines+markers",
                x=list(chosen),
                y=[selection.mean(metric) for selection in chosen.values()],
                hovertext=[f"{each.describe(labels)}: {percent(each.mean(metric))}" for each in chosen.values()],
                hovertemplate="Chosen on validation data<br>%{hovertext}<br>%{x:,} values<extra></extra>",
            ),
        ]
    x_axis = style.log_axis("Values per signature (log scale)", [result.signature_length for result in results])
    return scaled(style.draw(traces, xaxis=x_axis, yaxis=score_axis(score_titles()[metric])), "y", results, metric)


def channels_figure(result: Result) -> go.Figure:
    """Bars for a result with several channels: the score of each alone, and of the others without it."""
    flats = [flatten(result.config | {"channels": []}), *map(flatten, result.config["channels"])]
    differing = [name for name in ("descriptor", "pooling", "level") if len({flat[name] for flat in flats}) > 1]
    metric = metric_of([result])
    whole, labels = result.mean(metric) or 0, []
    means = {
        field: [fmean(getattr(fold.channels[number], field) for fold in result.folds) for number in range(len(flats))]
        for field in ("weight", "alone", "without")
    }
    for number, (flat, weight, without) in enumerate(zip(flats, means["weight"], means["without"], strict=True), 1):
        name = for_plotly(describe(flat, differing or ["descriptor"]))
        labels.append(f"{number}. {name}<br>weight {weight:.2f}, <b>adds {points(whole - without)} points</b>")
    series = {"Alone": means["alone"], "The others without it": means["without"], "All together": [whole] * len(flats)}
    traces = [
        style.bars(name, colour, values, text=list(map(percent, values)), hoverinfo="skip")
        | {"textposition": "outside", "cliponaxis": False}
        for (name, values), colour in zip(series.items(), PARTS[:3], strict=True)
    ]
    layout = {"xaxis": score_axis(score_titles()[metric]), "yaxis": style.row_axis(labels)}
    return scaled(style.draw(traces, height=130 + 90 * len(flats), **layout), "x", [result], metric)


def _places(values: Iterable[Any]) -> dict[Any, int]:
    return {value: place for place, value in enumerate(in_order(values))}


def _ticks(name: str, places: dict[Any, int]) -> dict[str, Any]:
    return {"tickvals": list(places.values()), "ticktext": [for_plotly(format_value(name, each)) for each in places]}
