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


def signature_figure(signatures: Signatures) -> go.Figure:
    """The first image's BoW histogram beside its BOSSA histograms."""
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
        "xaxis": "x2",
        "yaxis": "y2",
        "hovertemplate": "Word %{x}, bin %{y}: %{z:.0%} of the word<extra></extra>",
    }
    return draw(
        [bow, bossa],
        xaxis=axis("BoW: a bar per word", domain=[0, 0.42], showgrid=False),
        yaxis=axis("Share of descriptors", tickformat=".0%"),
        xaxis2=axis("BOSSA: those bars, and a histogram per word", domain=[0.51, 1], anchor="y2", showgrid=False),
        yaxis2=axis("Bin, from near to far", anchor="x2", dtick=1, showgrid=False),
        showlegend=False,
        height=260,
        margin={"l": 10, "r": 10, "t": 10, "b": 10},
    )


def playground_figure(play: Play) -> go.Figure:
    """The points with each word's rings, and beside them both sets' BoW and BOSSA bars."""
    _, words, bins = play.signatures.histograms.shape
    # A spare place after each word's bins parts it from the next.
    places = (np.arange(words)[:, None] * (bins + 1) + np.arange(bins)).ravel()
    names = [f"Word {word}" for word in range(1, words + 1)]
    traces = _rings(play, bins, names)
    for index, (name, colour, symbol) in enumerate(_SETS):
        x, y = play.points[index].T
        bar = {"type": "bar", "name": name, "legendgroup": name, "marker": {"color": colour}, "showlegend": False}
        traces += [
            series(name, colour, symbol, size=7, mode="markers", x=x, y=y),
            bar | {"x": names, "y": play.signatures.bow[index], "xaxis": "x2", "yaxis": "y2"},
            bar | {"x": places, "y": play.signatures.histograms[index].ravel(), "xaxis": "x3", "yaxis": "y3"},
        ]
    right: dict[str, Any] = {"domain": [0.58, 1], "showgrid": False}
    shares: dict[str, Any] = {"tickformat": ".0%", "fixedrange": True}
    middles = places.reshape(words, bins).mean(axis=1)
    return draw(
        traces,
        xaxis={"domain": [0, 0.5], "range": [-5.6, 5.6], "visible": False},
        yaxis={"range": [-4.3, 6.3], "scaleanchor": "x", "visible": False},
        xaxis2=axis(anchor="y2", **right),
        yaxis2=axis("BoW", domain=[0.62, 1], anchor="x2", **shares),
        xaxis3=axis("Each word's bins, from near to far", anchor="y3", tickvals=middles, ticktext=names, **right),
        yaxis3=axis("BOSSA", domain=[0, 0.48], anchor="x3", range=[0, 1.02], **shares),
        height=450,
    )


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
