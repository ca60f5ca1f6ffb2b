"""The layout, axes and traces that figures share. Colours are explicit, so that they look the same in a report."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np
import plotly.graph_objects as go

from bossa_core.analysis.labels import for_plotly, format_bytes, labels_by_id, method_label
from bossa_core.plots.palette import NEUTRAL, POOLING_COLOURS, colour_of, symbol_of
from bossa_core.results.records import Result

Trace = dict[str, Any]
GRID = "rgba(140,140,140,0.25)"
NO_SCORE = "No result has this score."
NOTHING_VARIES = "This needs results that differ in a parameter."
# For Plotly in the browser: the camera button saves an SVG, and nothing is offered to a cloud service.
CHART_CONFIG = {
    "displaylogo": False,
    "showSendToCloud": False,
    "toImageButtonOptions": {"format": "svg"},
    "modeBarButtonsToRemove": ["select2d", "lasso2d", "autoScale2d", "zoomIn2d", "zoomOut2d"],
}
_LONGEST_NAME = 24
_LAYOUT = {
    # The default one slows every drawing, and in the dashboard holds placeholders that a report would draw as black.
    "template": {},
    "height": 400,
    "margin": {"l": 10, "r": 28, "t": 40, "b": 10},
    "modebar": {"orientation": "v"},  # In the right margin, where it covers no legend.
    "legend": {"orientation": "h", "x": 0, "y": 1, "yanchor": "bottom", "traceorder": "normal"},
    "hovermode": "closest",
}


def draw(traces: Sequence[Trace], **layout: Any) -> go.Figure:
    """A figure of these traces in the common layout."""
    return go.Figure({"data": list(traces), "layout": _LAYOUT | layout})


def message(text: str) -> go.Figure:
    """A figure that holds only a line of text, for when there is nothing to draw."""
    note = {"text": text, "showarrow": False, "font": {"color": NEUTRAL, "size": 15}}
    return draw([], annotations=[note], xaxis={"visible": False}, yaxis={"visible": False}, height=160)


def axis(title: str = "", **more: Any) -> dict[str, Any]:
    """An axis with a title and a faint grid."""
    named = {"title": {"text": title}} if title else {}  # Plotly would leave room for an empty one.
    return named | {"automargin": True, "showgrid": True, "gridcolor": GRID, "zeroline": False} | more


def score_axis(title: str, **more: Any) -> dict[str, Any]:
    """An axis in percent that stays between 0 and 100%."""
    possible = {"clipmin": 0, "clipmax": 1.005}
    return axis(title, tickformat=".1~%", hoverformat=".1%", autorangeoptions=possible, **more)


def log_axis(title: str, values: Sequence[float], *, in_bytes: bool = False) -> dict[str, Any]:
    """A logarithmic axis for these values, with as many ticks, written in full, as a phone has room for."""
    positive = [value for value in values if value > 0] or [1]
    ratio = max(positive) / min(positive)
    if in_bytes and not 1 < ratio < 2:  # Over a wide range, Plotly drops the unit between powers of ten.
        steps = (1,) if ratio > 30 else (1, 3) if ratio > 10 else (1, 1.5, 2, 3, 5, 7) if 1 < ratio < 4 else (1, 2, 5)
        sizes = [step * 10**power for power in range(0, 14, 2 if ratio > 5000 else 1) for step in steps]
        return axis(title, type="log", tickvals=sizes, ticktext=list(map(format_bytes, sizes)))
    ticks = {"dtick": 1} if ratio > 100 else {"dtick": "D2"} if ratio > 5 else {"dtick": f"L{_even_step(positive):g}"}
    return axis(title, type="log", tickformat="~s" if in_bytes else ",~g", ticksuffix="B" * in_bytes, **ticks)


def _even_step(values: Sequence[float]) -> float:
    """A round step that puts two to four ticks among these values."""
    least = (max(values) - min(values) or max(values)) / 4
    unit = 10 ** np.floor(np.log10(least))
    return float(next(step * unit for step in (1, 2, 2.5, 5, 10) if step * unit >= least))


def row_axis(labels: Sequence[str]) -> dict[str, Any]:
    """A vertical axis with a row per label, from the top. Rows are numbered, so that equal labels stay apart."""
    rows = list(range(len(labels)))
    return axis(tickvals=rows, ticktext=list(labels), range=[len(labels) - 0.4, -0.6], showgrid=False, fixedrange=True)


def rows_height(count: int) -> int:
    """The height in pixels of a figure with this many rows."""
    return 130 + count * (38 if count <= 8 else 26)


def chart_labels(results: Sequence[Result]) -> dict[str, str]:
    """Each result's label, escaped for Plotly, by result id."""
    return {identifier: for_plotly(label) for identifier, label in labels_by_id(results).items()}


def class_labels(classes: Sequence[str]) -> list[str]:
    """Class names for an axis. Long ones lose their ends, or their middles if only the ends tell them apart."""

    def shortened(name: str, end: int) -> str:
        return name if len(name) <= _LONGEST_NAME else f"{name[: _LONGEST_NAME - 1 - end]}…{name[len(name) - end :]}"

    end = 0 if len({shortened(name, 0) for name in classes}) == len(classes) else _LONGEST_NAME // 2
    return [for_plotly(shortened(name, end)) for name in classes]


def series(
    name: str, colour: str, symbol: Any = "circle", *, size: float = 9, dash: str = "solid", **more: Any
) -> Trace:
    """A trace of markers joined by a line, unless `more` gives another mode."""
    look = {"marker": {"color": colour, "symbol": symbol, "size": size}, "line": {"color": colour, "dash": dash}}
    return {"type": "scatter", "mode": "lines+markers", "name": name, "legendgroup": name} | look | more


def method_trace(method: str, *, size: float = 10, mode: str = "markers", **more: Any) -> Trace:
    """A `series` with a pooling's own name, colour, shape and place in the legend."""
    rank = list(POOLING_COLOURS).index(method) + 1 if method in POOLING_COLOURS else 99
    look = for_plotly(method_label(method)), colour_of(method), symbol_of(method)
    return series(*look, size=size, mode=mode, legendrank=rank, cliponaxis=False, **more)


def bars(name: str, colour: str, lengths: Sequence[float], **more: Any) -> Trace:
    """A trace of horizontal bars."""
    look = {"type": "bar", "orientation": "h", "marker": {"color": colour}}
    return look | {"name": name, "legendgroup": name, "x": lengths} | more


def hovers(texts: Iterable[str], parts: str = "text") -> Trace:
    """The keys that give each point of a trace its own tooltip. `parts` is Plotly's `hoverinfo`."""
    return {"hovertext": np.array(list(texts)), "hoverinfo": parts}


def side_by_side(
    panels: Sequence[tuple[Mapping[str, Any], Sequence[Trace]]], *, columns: int = 3, **layout: Any
) -> go.Figure:
    """A figure of panels, each an x axis and its traces, that share the y axis and the legend, `columns` to a row."""
    columns, traces, named = min(columns, len(panels)), [], set()
    rows = -(-len(panels) // columns)
    for index, (x_axis, own) in enumerate(panels):
        row, column = divmod(index, columns)
        x, y = (f"{number + 1}" if number else "" for number in (index, row))
        span = [column / columns + 0.02 * (column > 0), (column + 1) / columns - 0.02 * (column < columns - 1)]
        layout[f"xaxis{x}"] = {**x_axis, "domain": span, "anchor": f"y{y}"}
        if rows > 1 and not column:
            height = [1 - (row + (0.75 if row < rows - 1 else 1)) / rows, 1 - row / rows]
            layout[f"yaxis{y}"] = (
                layout["yaxis"] | {"domain": height, "anchor": f"x{x}"} | ({"matches": "y"} if y else {})
            )
        for trace in own:
            listed = trace.get("showlegend", True) and trace["name"] not in named
            named |= {trace["name"]} if listed else set()
            traces.append(trace | {"xaxis": f"x{x}", "yaxis": f"y{y}", "showlegend": listed})
    return draw(traces, **{"height": 120 + 300 * rows} | layout)
