"""The charts of the How it works page."""

from typing import Any

import numpy as np
import plotly.graph_objects as go

from bossa_core.analysis.percentages import percent
from bossa_core.plots.palette import NEUTRAL, PARTS, SEQUENTIAL, colour_of
from bossa_core.plots.style import Trace, axis, draw, series
from bossa_core.teaching.playground import Play
from bossa_core.teaching.walkthrough import Signatures

_SETS = (("Set A", PARTS[2], "circle"), ("Set B", PARTS[6], "diamond"))
_CIRCLE = np.append(np.exp(2j * np.pi * np.linspace(0, 1, 49)), np.nan + 0j)  # The gap parts one ring from the next.


def signature_figures(signatures: Signatures) -> tuple[go.Figure, go.Figure]:
    """The first image's BoW histogram, and its BOSSA histograms."""
    bow = {
        "type": "bar",
        "x0": 1,
        "y": signatures.bow[0],
        "marker": {"color": colour_of("bow")},
        "hovertext": list(map(percent, signatures.bow[0])),
        "hovertemplate": "Word %{x}: %{hovertext}<extra></extra>",
    }
    bossa = {
        "type": "heatmap",
        "x0": 1,
        "y0": 1,
        "z": signatures.histograms[0].T,
        "zmin": 0,
        "zmax": 1,
        "colorscale": SEQUENTIAL,
        "colorbar": {"tickformat": ".0%", "thickness": 12},
        "hovertemplate": "Word %{x}, bin %{y}: %{z:.0%} of the word<extra></extra>",
    }
    layout: dict[str, Any] = {"height": 260, "margin": {"l": 10, "r": 28, "t": 10, "b": 10}}
    words = axis("BoW: a bar per word", showgrid=False), axis("BOSSA adds a histogram per word", showgrid=False)
    return (
        draw([bow], xaxis=words[0], yaxis=axis("Share of descriptors", tickformat=".0%"), **layout),
        draw([bossa], xaxis=words[1], yaxis=axis("Bin, from near to far", dtick=1, showgrid=False), **layout),
    )


def points_figure(play: Play) -> go.Figure:
    """Both sets of points, with each word's rings."""
    traces = _rings(play, play.signatures.histograms.shape[2], _word_names(play))
    for (name, colour, symbol), points in zip(_SETS, play.points, strict=True):
        traces.append(series(name, colour, symbol, size=6, mode="markers", x=points[:, 0], y=points[:, 1]))
    # These ranges hold the usual rings, so the points stay in place as the sliders move. Wider rings extend them.
    return draw(
        traces,
        xaxis={"autorangeoptions": {"include": [-5, 5]}, "visible": False},
        yaxis={"autorangeoptions": {"include": [-4, 6]}, "scaleanchor": "x", "visible": False},
        margin={"l": 8, "r": 8, "t": 30, "b": 0},
        height=420,
    )


def bars_figure(play: Play) -> go.Figure:
    """Both sets' BoW bars, above their BOSSA bars."""
    _, words, bins = play.signatures.histograms.shape
    # A spare place after each word's bins parts it from the next.
    places, names = (np.arange(words)[:, None] * (bins + 1) + np.arange(bins)).ravel(), _word_names(play)
    traces = []
    for index, (name, colour, _) in enumerate(_SETS):
        bar = {"type": "bar", "name": name, "marker": {"color": colour}}
        traces += [
            bar | {"x": names, "y": play.signatures.bow[index]},
            bar | {"x": places, "y": play.signatures.histograms[index].ravel(), "xaxis": "x2", "yaxis": "y2"},
        ]
    shares: dict[str, Any] = {"tickformat": ".0%", "fixedrange": True}
    middles = places.reshape(words, bins).mean(axis=1)
    return draw(
        traces,
        xaxis=axis(showgrid=False),
        yaxis=axis("BoW", domain=[0.64, 1], **shares),
        xaxis2=axis(
            "Each word's bins, from near to far", anchor="y2", tickvals=middles, ticktext=names, showgrid=False
        ),
        yaxis2=axis("BOSSA", domain=[0, 0.46], anchor="x2", range=[0, 1.02], **shares),
        showlegend=False,
        height=420,
    )


def _word_names(play: Play) -> list[str]:
    return [f"Word {word}" for word in range(1, len(play.codebook.centres) + 1)]


def _rings(play: Play, bins: int, names: list[str]) -> list[Trace]:
    centres = play.codebook.centres @ np.array([1, 1j])
    radii = play.radius * play.codebook.sigma[:, None] * np.arange(1, bins + 1) / bins
    rings = centres[:, None, None] + radii[..., None] * _CIRCLE
    quiet = {"hoverinfo": "skip", "showlegend": False}
    lines = [
        quiet | {"x": own.real.ravel(), "y": own.imag.ravel(), "mode": "lines", "line": {"color": NEUTRAL, "width": w}}
        for own, w in ((rings[:, :-1], 0.7), (rings[:, -1], 2))
    ]
    above = {"y": centres.imag + radii[:, -1], "mode": "text", "text": names, "textposition": "top center"}
    cross = {"y": centres.imag, "mode": "markers", "marker": {"symbol": "cross", "size": 9, "color": NEUTRAL}}
    return [*lines, *(quiet | {"x": centres.real} | part for part in (above, cross))]
