"""The charts of the Mistakes and Search pages."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import plotly.graph_objects as go

from bossa_core.reports.drawing import axis, class_labels, draw, row_axis, score_axis
from bossa_core.reports.labels import for_plotly
from bossa_core.reports.palette import NEUTRAL, colour_of
from bossa_core.teaching.mistakes import RECALLS, cell_name

MOST_NUMBERED = 25  # Classes. With more, the cells are too small for their counts.
_SIDES = 400, 680  # The matrix's least and most, in pixels.
_USUAL_CELL = 28
_NAMED_CELL = 11  # Beside smaller cells the names would overlap.
# Translucent, so that the theme's own text colour can be read on every cell.
_SHADES = [[0, "rgba(140,140,140,0.06)"], [1, "rgba(53,183,121,0.55)"]]
_WRONG_SHADES = [[0, "rgba(204,102,119,0.05)"], [1, "rgba(204,102,119,0.85)"]]


class Side(NamedTuple):
    """One of the results in a chart."""

    label: str
    colour: str


def sides(labels: Sequence[str], poolings: Sequence[str]) -> list[Side]:
    """Each has its pooling's colour, and a second result of the same pooling is grey."""
    colours = [NEUTRAL if name in poolings[:index] else colour_of(name) for index, name in enumerate(poolings)]
    return list(map(Side, map(for_plotly, labels), colours))


def confusion_figure(confusion: np.ndarray, classes: Sequence[str], chosen: tuple[int, int]) -> go.Figure:
    """Plotly cannot select a heat map's cells, so an unseen square lies on each that is not empty."""
    names, right, n = class_labels(classes), np.eye(len(classes), dtype=bool), len(classes)
    truth, predicted = (each.tolist() for each in np.nonzero(confusion))
    cell = float(np.clip(_USUAL_CELL * n, *_SIDES)) / n
    # One scale for right and wrong, by the share of the true class. The root keeps rare mistakes visible.
    shades = np.sqrt(confusion / np.maximum(confusion.sum(axis=1, keepdims=True), 1))
    cells = {"type": "heatmap", "showscale": False, "hoverinfo": "skip", "xgap": 1, "ygap": 1, "zmin": 0, "zmax": 1}
    squares = {
        "x": predicted,
        "y": truth,
        "mode": "markers+text" if n <= MOST_NUMBERED else "markers",
        "text": confusion[truth, predicted].tolist(),
        "textfont": {"size": min(20, cell / 2), "weight": 600},
        "marker": {"symbol": "square", "size": cell, "color": "rgba(0,0,0,0)"},
        "hovertext": [f"{cell_name(names, t, p)}: {confusion[t, p]}" for t, p in zip(truth, predicted, strict=True)],
        "hoverinfo": "text",
    }
    outline = {"x0": chosen[1] - 0.5, "x1": chosen[1] + 0.5, "y0": chosen[0] - 0.5, "y1": chosen[0] + 0.5}
    is_named = cell >= _NAMED_CELL
    ticks = {
        "tickvals": list(range(n)),
        "ticktext": names,
        "showticklabels": is_named,
        "showgrid": False,
        "fixedrange": True,
        "constrain": "domain",
    } | ({"tickfont": {"size": 10}} if n > MOST_NUMBERED else {})
    return draw(
        [
            cells | {"z": np.where(right, shades, 0), "colorscale": _SHADES},
            cells | {"z": np.where(right | (confusion == 0), np.nan, shades), "colorscale": _WRONG_SHADES},
            squares,
        ],
        xaxis=axis("Predicted class", range=[-0.5, n - 0.5], scaleanchor="y", **ticks),
        yaxis=axis("True class", range=[n - 0.5, -0.5], **ticks),
        shapes=[{"type": "rect", "line": {"color": NEUTRAL, "width": 3}, **outline}],
        showlegend=False,
        height=round(n * cell) + 60 + 5 * max(map(len, names)) * is_named,
        margin={"l": 10, "r": 10, "t": 10, "b": 10},
    )


def curves_figure(curves: Sequence[np.ndarray], of: Sequence[Side]) -> go.Figure:
    traces = [
        {"x": RECALLS, "y": curve, "mode": "lines", "name": side.label, "line": {"color": side.colour, "dash": dash}}
        for curve, side, dash in zip(curves, of, ("solid", "dash"), strict=False)
    ]
    x_axis, y_axis = score_axis("Recall", range=[0, 1]), score_axis("Precision", range=[0, 1.02])
    return draw(traces, xaxis=x_axis, yaxis=y_axis, showlegend=True, hovermode="x")


def differences_figure(
    first: np.ndarray, second: np.ndarray, classes: Sequence[str], of: Sequence[Side], title: str
) -> go.Figure:
    """A bar per tested class, from the first result's largest lead to its largest loss."""
    gaps, names = 100 * (first - second), class_labels(classes)
    order = [index for index in np.argsort(-gaps, kind="stable") if not np.isnan(gaps[index])]
    traces = []
    for side, sign in zip(of, (1, -1), strict=True):
        own = {row: index for row, index in enumerate(order) if sign * gaps[index] > 0}
        hover = [f"{names[index]}: {first[index]:.1%} against {second[index]:.1%}" for index in own.values()]
        bars = _bars(gaps[list(own.values())].tolist(), side.colour, y=list(own), hovertext=hover, hoverinfo="text")
        traces.append(bars | {"name": f"{side.label} ahead"})
    return draw(
        traces,
        xaxis=axis(f"Difference in {title}, in points", zeroline=True, zerolinecolor=NEUTRAL),
        yaxis=row_axis([names[index] for index in order]),
        barmode="overlay",
        showlegend=True,
        height=max(400, 110 + 20 * len(order)),
    )


def class_scores_figure(scores: dict[str, float], pooling: str, most: int = 5) -> go.Figure:
    """A model's highest decision values for one query."""
    best = sorted(scores, key=scores.__getitem__, reverse=True)[:most]
    values = [scores[name] for name in best]
    reach = 1.6 * max(1, *map(abs, values))
    return draw(
        [_bars(values, colour_of(pooling), texttemplate="%{x:+.2f}", textposition="outside", hoverinfo="skip")],
        xaxis=axis("SVM score (above 0: yes)", range=[-reach, reach], zeroline=True, fixedrange=True),
        yaxis=row_axis(class_labels(best)),
        height=60 + 24 * len(best),
        margin={"l": 10, "r": 10, "t": 0, "b": 10},
    )


def _bars(lengths: list[float], colour: str, **more: Any) -> dict[str, Any]:
    return {"type": "bar", "orientation": "h", "x": lengths, "marker": {"color": colour}} | more
