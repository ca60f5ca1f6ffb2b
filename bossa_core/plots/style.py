"""What the figures have in common. Every colour is explicit, so that they look the same outside the dashboard."""

from collections.abc import Mapping, Sequence
from typing import Any

import plotly.graph_objects as go

from bossa_core.analysis.labels import for_plotly, format_bytes, labels_by_id, method_label
from bossa_core.plots.palette import NEUTRAL, POOLING_COLOURS, colour_of, symbol_of
from bossa_core.results.records import Result

Trace = dict[str, Any]
GRID = "rgba(140,140,140,0.25)"
NOTHING_VARIES = "This needs results that differ in a parameter."
# For Plotly in the browser: the camera button saves an SVG, and nothing is offered to a cloud service.
CHART_CONFIG = {
    "displaylogo": False,
    "showSendToCloud": False,
    "toImageButtonOptions": {"format": "svg"},
    "modeBarButtonsToRemove": ["select2d", "lasso2d", "autoScale2d"],
}
_LONGEST_NAME = 24
_LAYOUT = {
    # The default one slows every drawing, and in the dashboard holds placeholders that a report would draw as black.
    "template": {},
    "height": 400,
    "margin": {"l": 10, "r": 20, "t": 40, "b": 10},
    "legend": {"orientation": "h", "x": 0, "y": 1, "yanchor": "bottom", "traceorder": "normal"},
    "hovermode": "closest",
}


def draw(traces: Sequence[Trace], **layout: Any) -> go.Figure:
    return go.Figure({"data": list(traces), "layout": _LAYOUT | layout})


def message(text: str) -> go.Figure:
    """Stands in for a figure that has nothing to show."""
    note = {"text": text, "showarrow": False, "font": {"color": NEUTRAL, "size": 15}}
    return draw([], annotations=[note], xaxis={"visible": False}, yaxis={"visible": False}, height=160)


def axis(title: str = "", **more: Any) -> dict[str, Any]:
    return {"title": {"text": title}, "automargin": True, "showgrid": True, "gridcolor": GRID, "zeroline": False} | more


def score_axis(title: str, **more: Any) -> dict[str, Any]:
    """Left alone, Plotly would put a single score in the middle of a range that reaches 180%."""
    possible = {"clipmin": 0, "clipmax": 1.005}
    return axis(title, tickformat=".1~%", hoverformat=".1%", autorangeoptions=possible, **more)


def log_axis(title: str, values: Sequence[float], *, in_bytes: bool = False) -> dict[str, Any]:
    """Ticks are written in full, as many as the range has room for."""
    positive = [value for value in values if value > 0] or [1]
    ratio = max(positive) / min(positive)
    if in_bytes and not 1 < ratio < 2:  # Over a wide range, Plotly drops the unit between powers of ten.
        steps = (1,) if ratio > 100 else (1, 1.5, 2, 3, 5, 7) if 1 < ratio < 5 else (1, 2, 5)
        sizes = [step * 10**power for power in range(14) for step in steps]
        return axis(title, type="log", tickvals=sizes, ticktext=list(map(format_bytes, sizes)))
    ticks = {"dtick": 1} if ratio > 100 else {"dtick": "D2"} if ratio > 5 else {"nticks": 6}
    return axis(title, type="log", tickformat="~s" if in_bytes else ",~g", ticksuffix="B" * in_bytes, **ticks)


def row_axis(labels: Sequence[str]) -> dict[str, Any]:
    """A row per label, from the top. Rows are numbered, so that equal labels stay apart."""
    rows = list(range(len(labels)))
    return axis(tickvals=rows, ticktext=list(labels), range=[len(labels) - 0.4, -0.6], showgrid=False, fixedrange=True)


def rows_height(count: int) -> int:
    return 130 + count * (38 if count <= 8 else 26)


def chart_labels(results: Sequence[Result]) -> dict[str, str]:
    """By result id."""
    return {identifier: for_plotly(label) for identifier, label in labels_by_id(results).items()}


def class_labels(classes: Sequence[str]) -> list[str]:
    """Long names lose their ends, or their middles if only the ends tell them apart."""

    def shortened(name: str, end: int) -> str:
        return name if len(name) <= _LONGEST_NAME else f"{name[: _LONGEST_NAME - 1 - end]}…{name[len(name) - end :]}"

    end = 0 if len({shortened(name, 0) for name in classes}) == len(classes) else _LONGEST_NAME // 2
    return [for_plotly(shortened(name, end)) for name in classes]


def method_trace(method: str, *, size: float = 10, opacity: float = 1, **more: Any) -> Trace:
    colour, name = colour_of(method), for_plotly(method_label(method))
    marker = {"color": colour, "symbol": symbol_of(method), "size": size, "opacity": opacity}
    style: Trace = {"marker": marker, "line": {"color": colour}, "name": name, "legendgroup": name}
    style["legendrank"] = list(POOLING_COLOURS).index(method) + 1 if method in POOLING_COLOURS else 99
    return {"type": "scatter", "mode": "markers", "cliponaxis": False} | style | more


def side_by_side(
    panels: Sequence[tuple[Mapping[str, Any], Sequence[Trace]]], *, columns: int = 3, **layout: Any
) -> go.Figure:
    """Panels, each an x axis and its traces, that share the y axis and the legend. Further ones go on new rows."""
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
