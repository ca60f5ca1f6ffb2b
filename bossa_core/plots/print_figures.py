"""A page's Plotly figure as PDF and SVG for a journal's column, drawn by Matplotlib.

Plotly needs a browser to export. Redrawing its traces keeps one source for every number, colour and label.
It covers figures of one panel with markers, lines, bands and whiskers.
"""

import html
import io
import re
import textwrap
import threading
from collections.abc import Iterable
from typing import Any

import matplotlib.style
import numpy as np
import plotly.graph_objects as go
from anyascii import anyascii
from matplotlib import font_manager, ticker
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patches import Rectangle
from matplotlib.transforms import blended_transform_factory

COLUMN_INCHES = 3.3
_FONT = "DejaVu Sans"  # It comes with Matplotlib.
_STYLE = {
    "font.family": _FONT,
    "font.size": 7,
    "pdf.fonttype": 42,  # TrueType, since publishers refuse Type 3.
    "svg.hashsalt": "bossa-lab",
    "text.parse_math": False,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.linewidth": 0.5,
    "axes.axisbelow": True,
    "grid.color": "#E6E6E6",
    "grid.linewidth": 0.4,
}
_STYLE_LOCK = threading.Lock()  # Matplotlib has one style per process, and downloads run in threads.
_WITHOUT_DATE: dict[str, dict[str, Any]] = {"pdf": {"CreationDate": None}, "svg": {"Date": None}}
_POINTS_PER_PIXEL = 0.45
_ROW_CHARACTERS, _LINE_CHARACTERS, _LINE_INCHES = 24, 44, 0.125
_MARKERS = {
    "circle": "o",
    "diamond": "D",
    "square": "s",
    "cross": "P",
    "x": "X",
    "star": "*",
    "hexagon": "h",
    "triangle-up": "^",
    "triangle-down": "v",
    "triangle-left": "<",
    "triangle-right": ">",
}
_DASHES: dict[str, Any] = {
    "solid": "-",
    "dash": "--",
    "dot": ":",
    "dashdot": "-.",
    "longdash": (0, (8, 2)),
    "longdashdot": (0, (8, 2, 1, 2)),
}


def vector_files(chart: go.Figure) -> dict[str, bytes]:
    """The chart's content as "pdf" and as "svg"."""
    files = {}
    with _STYLE_LOCK, matplotlib.style.context(["default", _STYLE]):
        figure = redrawn(chart)
        for kind, metadata in _WITHOUT_DATE.items():
            figure.savefig(buffer := io.BytesIO(), format=kind, metadata=metadata)
            files[kind] = buffer.getvalue()
    return files


def redrawn(chart: go.Figure) -> Figure:
    """The chart as a Matplotlib figure of a column's width, and as high as its rows and legend need."""
    figure, layout = Figure(layout="constrained"), chart.layout
    axes = figure.add_subplot()
    handles = [_draw_trace(axes, trace) for trace in chart.data]
    for shape in layout.shapes:
        _draw_shape(axes, shape)
    if layout.xaxis.zeroline:
        axes.axvline(0, color=_colour(layout.xaxis.zerolinecolor), linewidth=0.8, zorder=1)
    _set_axis(axes, "x", layout.xaxis)
    _set_axis(axes, "y", layout.yaxis)
    for note in layout.annotations:
        place = {"ha": note.xanchor or "center", "va": note.yanchor or "center", "transform": _frame(axes, note)}
        text = axes.text(note.x, note.y, f" {_plain(note.text)} ", color=note.font.color, fontsize=6, **place)
        text.set_in_layout(False)
    rows = [label.get_text() for label in axes.get_yticklabels()] if layout.yaxis.ticktext else []
    height = 0.7 + len(rows) * (0.05 + _LINE_INCHES * max(map(_lines, rows))) if rows else 2.4
    listed = [at for at, trace in enumerate(chart.data) if trace.name and trace.showlegend is not False]
    if listed and layout.showlegend is not False:
        names = [_plain(chart.data[at].name, _LINE_CHARACTERS) for at in listed]
        columns = int(np.clip(54 // (max(map(len, names)) + 6), 1, 4))
        entries = [handles[at] for at in listed]
        figure.legend(entries, names, loc="outside upper center", ncols=columns, frameon=False, columnspacing=1)
        height += 0.1 + 1.2 * _LINE_INCHES * -(-sum(map(_lines, names)) // columns)
    figure.set_size_inches(COLUMN_INCHES, height)
    return figure


def _draw_trace(axes: Axes, trace: go.Scatter) -> Any:
    """Draw the trace, and return the artist that stands for it in the legend."""
    x, y, marker, line = np.array(trace.x, float), np.array(trace.y, float), trace.marker, trace.line
    if trace.fill:
        return axes.fill(x, y, color=_colour(trace.fillcolor), alpha=trace.opacity, linewidth=0)[0]
    if (whiskers := trace.error_x).array is not None:
        above = np.array(whiskers.array, float)
        below = above if whiskers.arrayminus is None else np.array(whiskers.arrayminus, float)
        axes.errorbar(x, y, xerr=[below, above], fmt="none", color=whiskers.color, elinewidth=0.9, capsize=1.5)
    look = {
        "alpha": trace.opacity,
        "linestyle": _DASHES[line.dash or "solid"] if "lines" in trace.mode else "none",
        "linewidth": 0.55 * (line.width or 2),
        "drawstyle": "steps-post" if line.shape == "hv" else "default",
        "markersize": _POINTS_PER_PIXEL * (marker.size or 6),
        "markeredgewidth": 0.6,
        "clip_on": trace.cliponaxis is not False or "lines" in trace.mode,
    }
    if isinstance(marker.symbol, str | None):
        parts: Iterable[Any] = [(x, y, marker.color or line.color, marker.symbol or "circle")]
    else:
        parts = zip(x, y, marker.color, marker.symbol, strict=True)
    for across, up, colour, symbol in parts:
        shape = _MARKERS[symbol.removesuffix("-open")] if "markers" in trace.mode else "none"
        fill = "none" if symbol.endswith("-open") else "full"
        [artist] = axes.plot(across, up, color=_colour(colour), marker=shape, fillstyle=fill, **look)
    return artist


def _draw_shape(axes: Axes, shape: go.layout.Shape) -> None:
    x, y, frame = [shape.x0, shape.x1], [shape.y0, shape.y1], _frame(axes, shape)
    look = {"linewidth": 0.55 * (shape.line.width or 0), "transform": frame, "zorder": 1}
    if shape.type == "line":
        dash = _DASHES[shape.line.dash or "solid"]
        axes.add_artist(Line2D(x, y, color=_colour(shape.line.color), linestyle=dash, **look))
    else:
        colours = {"facecolor": _colour(shape.fillcolor), "edgecolor": _colour(shape.line.color)}
        axes.add_artist(Rectangle((x[0], y[0]), x[1] - x[0], y[1] - y[0], **colours, **look))


def _frame(axes: Axes, item: Any) -> Any:
    """The transform of a shape or an annotation, each of whose coordinates is in data or a share of the panel."""
    x, y = (axes.transAxes if reference == "paper" else axes.transData for reference in (item.xref, item.yref))
    return blended_transform_factory(x, y)


def _set_axis(axes: Axes, letter: str, settings: Any) -> None:
    axis: Axis = getattr(axes, f"{letter}axis")
    has_rows = letter == "y" and bool(settings.ticktext)
    axis.set_label_text(_plain(settings.title.text or "", 30))
    axis.grid(settings.showgrid is not False)
    axis.set_tick_params(which="both", width=0.5, length=0 if has_rows else 2)
    if settings.type == "log":
        axes.set(**{f"{letter}scale": "log"})
        low, high = axis.get_view_interval()
        axis.set_major_locator(ticker.LogLocator(subs=(1,) if high > 100 * low else (1, 2, 5)))
        if high < 5 * low:
            axis.set_major_locator(ticker.MaxNLocator(4))
        axis.set_major_formatter("{x:,g}")
        axis.set_minor_locator(ticker.NullLocator())
    elif settings.ticktext:
        axis.set_ticks(settings.tickvals, [_plain(text, _ROW_CHARACTERS) for text in settings.ticktext])
        for label, text in zip(axis.get_ticklabels(), settings.ticktext, strict=True):
            label.set_fontweight("bold" if text.startswith("<b>") else "normal")
    else:
        axis.set_major_locator(ticker.MaxNLocator(5, steps=[1, 2, 5, 10]))
        if "%" in (settings.tickformat or ""):
            axis.set_major_formatter(lambda value, _: f"{100 * value:zg}%")
    if settings.range:
        axes.set(**{f"{letter}lim": settings.range})


def _plain(markup: str, width: int = 1000) -> str:
    """Plotly's markup as wrapped text. A character that the font lacks is spelled in Latin letters."""
    known = font_manager.get_font(font_manager.findfont(_FONT)).get_char_index
    lines = [" ".join(html.unescape(re.sub(r"<[^>]*>", "", line)).split()) for line in markup.split("<br>")]
    spelled = ("".join(each if known(ord(each)) else anyascii(each) for each in line) for line in lines)
    return "\n".join(textwrap.fill("".join(filter(str.isprintable, line)), width) for line in spelled)


def _lines(text: str) -> int:
    return text.count("\n") + 1


def _colour(css: str | None) -> Any:
    if css and css.startswith("rgba"):
        *channels, opacity = map(float, css[5:-1].split(","))
        return (*(each / 255 for each in channels), opacity)
    return css or "none"
