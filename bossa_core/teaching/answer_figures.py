"""The charts of the Mistakes and Search pages."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import plotly.graph_objects as go

from bossa_core.analysis.labels import for_plotly
from bossa_core.analysis.percentages import percent
from bossa_core.plots.palette import NEUTRAL, colour_of
from bossa_core.plots.score_scale import LEAST_SPAN
from bossa_core.plots.style import axis, bars, class_labels, draw, hovers, row_axis, score_axis, series
from bossa_core.teaching.mistakes import RECALLS


class Side(NamedTuple):
    """The label and colour of one of the results in a chart."""

    label: str
    colour: str


def sides(labels: Sequence[str], poolings: Sequence[str]) -> list[Side]:
    """A `Side` for each result, in its pooling's colour. A second result of the same pooling is grey."""
    colours = [NEUTRAL if name in poolings[:index] else colour_of(name) for index, name in enumerate(poolings)]
    return list(map(Side, map(for_plotly, labels), colours, strict=True))


def curves_figure(curves: Sequence[np.ndarray], of: Sequence[Side]) -> go.Figure:
    """Precision against recall, for one result or two."""
    traces = [
        series(*side, dash=dash, mode="lines", x=RECALLS, y=curve)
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
    traces, least = [], {"include": [-50 * LEAST_SPAN, 50 * LEAST_SPAN]}
    for side, sign in zip(of, (1, -1), strict=True):
        own = {row: index for row, index in enumerate(order) if sign * gaps[index] > 0}
        hover = [f"{names[index]}: {percent(first[index])} against {percent(second[index])}" for index in own.values()]
        lengths = gaps[list(own.values())].tolist()
        traces.append(bars(f"{side.label} ahead", side.colour, lengths, y=list(own)) | hovers(hover))
    return draw(
        traces,
        xaxis=axis(f"Difference in {title}, in points", zeroline=True, zerolinecolor=NEUTRAL, autorangeoptions=least),
        yaxis=row_axis([names[index] for index in order]),
        barmode="overlay",
        showlegend=True,
        height=max(400, 110 + 20 * len(order)),
    )


def class_scores_figure(scores: dict[str, float], pooling: str, most: int = 5) -> go.Figure:
    """Bars of a model's highest decision values for one query."""
    best = sorted(scores, key=scores.__getitem__, reverse=True)[:most]
    values = [scores[name] for name in best]
    reach = 1.6 * max(1, *map(abs, values))
    return draw(
        [bars("", colour_of(pooling), values, texttemplate="%{x:+.2f}", textposition="outside", hoverinfo="skip")],
        xaxis=axis("SVM score (above 0: yes)", range=[-reach, reach], zeroline=True, fixedrange=True),
        yaxis=row_axis(class_labels(best)),
        height=60 + 24 * len(best),
        margin={"l": 10, "r": 10, "t": 0, "b": 10},
    )
