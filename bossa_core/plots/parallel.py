"""Parallel coordinates. Drawn as plain lines, since Plotly's own need WebGL, which takes seconds without a GPU."""

from collections.abc import Sequence

import numpy as np
import plotly.graph_objects as go

from bossa_core.analysis.comparisons import majority_score
from bossa_core.analysis.effects import varied_parameters
from bossa_core.analysis.labels import flatten, for_plotly, format_value, in_order, parameter_title
from bossa_core.analysis.measures import score_titles
from bossa_core.analysis.pareto import having
from bossa_core.analysis.percentages import percent
from bossa_core.plots import style
from bossa_core.plots.palette import NEUTRAL, SEQUENTIAL
from bossa_core.plots.score_scale import baseline_label, score_range
from bossa_core.results.records import Result

PARALLEL = (
    "Each line is one configuration; point at its right end for its name. "
    "Double-click a range of scores in the legend to see only its lines."
)
_FAN = 0.03  # Lines part slightly in order of score, or equal settings would hide each other.


def parallel_figure(results: Sequence[Result], metric: str) -> go.Figure:
    """Parallel coordinates: a line per result through its settings to its score, coloured by its quartile."""
    results = having(results, metric)
    if not (names := varied_parameters(results)):
        return style.message(style.NOTHING_VARIES)
    flats, scores = [flatten(each.config) for each in results], np.array([each.mean(metric) for each in results])
    order, baseline = np.argsort(scores), majority_score(results, metric)
    low, high = score_range(scores, baseline)
    fan, columns, ticks = _FAN * np.linspace(-1, 1, len(order))[np.argsort(order)], [], []
    for name in names:
        values = in_order(flat[name] for flat in flats)
        height = dict(zip(values, np.linspace(0, 1, len(values)), strict=True))
        columns.append(np.array([height[flat[name]] for flat in flats]) + fan)
        ticks.append({for_plotly(format_value(name, value)): at for value, at in height.items()})
    columns.append((scores - low) / (high - low))
    ticks.append({percent(low + at * (high - low)): at for at in np.linspace(0, 1, 5)})
    lines = np.column_stack([*columns, np.full(len(scores), np.nan)]).astype(np.float32)  # NaN lifts the pen.
    labels = list(style.chart_labels(results).values())
    traces: list[style.Trace] = []
    for band, (_, colour) in zip(np.array_split(order[::-1], len(SEQUENTIAL)), SEQUENTIAL[::-1], strict=True):
        if len(band):
            hover = [[*[""] * len(names), f"{labels[each]}: {percent(scores[each])}", ""] for each in band]
            name = f"{percent(scores[band[-1]])} to {percent(scores[band[0]])}"
            x, y = np.tile(np.arange(lines.shape[1], dtype=np.int8), len(band)), lines[band].ravel()
            line = {"color": colour, "width": 2 if len(scores) < 60 else 1 if len(scores) < 400 else 0.3}
            trace = style.series(name, colour, mode="lines", x=x, y=y, line=line) | style.hovers(np.ravel(hover))
            traces.insert(0, trace)  # The best are drawn last, and so on top.
    titles = [*map(parameter_title, names), score_titles()[metric]]
    titles[-1] += "" if baseline is None else f"<br>{baseline_label(baseline)}"
    across = {"tickvals": list(range(len(titles))), "ticktext": titles, "range": [-0.25, len(names) + 0.25]}
    chip = {"showarrow": False, "bgcolor": "#555B66", "font": {"color": "#FFFFFF", "size": 12}, "borderpad": 2}
    return style.draw(
        traces,
        xaxis=style.axis(gridcolor=NEUTRAL, fixedrange=True) | across,
        yaxis={"visible": False, "range": [-0.08, 1.08], "fixedrange": True},
        annotations=[
            chip | {"x": x, "y": y, "text": text, "xanchor": "left" if x == len(names) else "center"}
            for x, of_axis in enumerate(ticks)
            for text, y in of_axis.items()
        ],
        height=440,
    ).update_layout(legend_itemsizing="constant")
