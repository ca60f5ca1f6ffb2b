"""Line breaks for a figure's long labels, so that it fits a phone or half of a laptop's page. Plotly breaks none."""

import re

import plotly.graph_objects as go

_LABEL_LETTERS = 30
_TITLE_LETTERS = 44
_ROW_TITLE_LETTERS = 27  # Beside row labels, a title has only the plot's half of the width.
_LINE_HEIGHT = 17
_AROUND_ROWS = 130  # The height of the legend and the x axis.
_BREAK = " <br>"  # The space keeps words apart for screen readers.
# The last comma at which a line still fits is a better place for a break than the last space.
_PARTS = re.compile(r"(?<=[,;:]) +"), re.compile(" +")


def wrap_labels(figure: go.Figure) -> go.Figure:
    """The figure with its row labels and x titles broken into lines, and its rows high enough for them."""
    layout = figure.layout
    rows = layout.yaxis.ticktext if layout.yaxis.fixedrange else None
    for x_axis in figure.select_xaxes():
        if title := x_axis.title.text:
            x_axis.title.text = wrapped(title, _ROW_TITLE_LETTERS if rows else _TITLE_LETTERS)
    if rows and (labels := tuple(wrapped(label, _LABEL_LETTERS) for label in rows)) != tuple(rows):
        layout.yaxis.ticktext = labels
        lines = 1 + max(label.count("<br>") for label in labels)
        layout.height = max(layout.height or 0, _AROUND_ROWS + (len(rows) + 1) * (lines * _LINE_HEIGHT + 6))
    return figure


def wrapped(text: str, letters: int) -> str:
    """Plotly markup in lines of at most this many letters, unless one word is longer."""
    return "<br>".join(_BREAK.join(_lines(line, letters)) for line in text.split("<br>"))


def _lines(text: str, letters: int, depth: int = 0) -> list[str]:
    if _length(text) <= letters or depth == len(_PARTS):
        return [text]
    lines: list[str] = []
    for part in _PARTS[depth].split(text):
        if lines and _length(f"{lines[-1]} {part}") <= letters:
            lines[-1] += f" {part}"
        else:
            lines += _lines(part, letters, depth + 1)
    return lines


def _length(markup: str) -> int:
    return len(re.sub(r"&#?\w+;", "_", re.sub("<.*?>", "", markup)).strip())
