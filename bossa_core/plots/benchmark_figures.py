"""The critical-difference diagram of several datasets, and the forest plot of differences to a baseline."""

from collections.abc import Sequence

import plotly.graph_objects as go

from bossa_core.analysis.baselines import BaselineComparison
from bossa_core.analysis.labels import for_plotly, method_of
from bossa_core.analysis.measures import in_a_sentence
from bossa_core.analysis.percentages import points
from bossa_core.analysis.ranks import Ranking
from bossa_core.analysis.text_tables import interval_text
from bossa_core.plots.palette import NEUTRAL, colour_of, symbol_of
from bossa_core.plots.style import axis, draw, hovers, row_axis, rows_height, series

CRITICAL_DIFFERENCE = (
    "A grey band joins configurations that the test cannot tell apart. Two differ at 5% if the test finds that ranks "
    "differ, and their mean ranks are at least the critical difference (CD, Nemenyi) apart."
)
_VERDICT_LOOKS = {
    "better": ("#009E73", "triangle-right"),
    "worse": ("#CC6677", "triangle-left"),
    "cannot tell": (NEUTRAL, "circle"),
}


def critical_difference_figure(ranking: Ranking) -> go.Figure:
    """A row per configuration at its mean rank, with the critical difference above, and a band per clique."""
    ranks, count, critical = ranking.mean_ranks, len(ranking.rows), ranking.critical_difference or 0
    methods, labels = [method_of(config) for config in ranking.configs], list(map(for_plotly, ranking.labels))
    traces = [series("CD", NEUTRAL, "square", size=5, x=[1, 1 + critical], y=[0, 0], hoverinfo="skip")]
    colours, symbols = list(map(colour_of, methods)), list(map(symbol_of, methods))
    marker = {"color": colours, "symbol": symbols, "size": 11}
    texts = hovers(f"{label}: {rank:.2f}" for label, rank in zip(labels, ranks, strict=True))
    traces.append({"type": "scatter", "mode": "markers", "x": ranks, "y": [*range(1, count + 1)], "marker": marker})
    traces[-1] |= texts
    look = {
        "type": "rect",
        "layer": "below",
        "fillcolor": "rgba(140,140,140,0.18)",
        "line": {"color": NEUTRAL, "width": 1},
    }
    bands = [
        look | {"x0": ranks[first] - 0.08, "x1": ranks[last] + 0.08, "y0": first + 0.65, "y1": last + 1.35}
        for first, last in ranking.cliques()
    ]
    return draw(
        traces,
        shapes=bands,
        showlegend=False,
        xaxis=axis("Mean rank (1 is best)", range=[0.8, max(count, 1 + critical) + 0.2]),
        yaxis=row_axis([f"CD = {critical:.2f}", *labels]),
        height=rows_height(count + 1),
    )


def forest_figure(comparisons: Sequence[BaselineComparison], metric: str) -> go.Figure:
    """A row per comparison, under its dataset, with the difference, its interval and the corrected verdict."""
    several = len({each.dataset for each in comparisons}) > 1
    labels: list[str] = []
    placed: list[tuple[int, BaselineComparison]] = []
    for each in comparisons:
        if several and not (placed and placed[-1][1].dataset == each.dataset):
            labels.append(f"<b>{for_plotly(each.dataset)}</b>")
        placed.append((len(labels), each))
        labels.append(for_plotly(each.label))
    traces = []
    for verdict, (colour, symbol) in _VERDICT_LOOKS.items():
        if own := {row: each.difference for row, each in placed if each.verdict == verdict}:
            values = [100 * each.value for each in own.values()]
            # An interval is symmetric, unless it is cut off at 100 points.
            ends = [[100 * abs(end - each.value) for end in each.interval or [each.value] * 2] for each in own.values()]
            whiskers = {"arrayminus": [low for low, _ in ends], "array": [high for _, high in ends], "color": colour}
            texts = hovers(f"{labels[row]}: {points(each.value)} ({interval_text(each)})" for row, each in own.items())
            more = {"mode": "markers", "x": values, "y": [*own], "error_x": whiskers, **texts}
            traces.append(series(verdict.capitalize(), colour, symbol, size=11, **more))
    zero = {"zeroline": True, "zerolinecolor": NEUTRAL, "zerolinewidth": 2, "rangemode": "tozero"}
    return draw(
        traces,
        showlegend=True,
        xaxis=axis(f"Difference in {in_a_sentence(metric)} (points)", **zero),
        yaxis=row_axis(labels),
        height=rows_height(len(labels)),
    )
