"""A dot plot of scores with their 95% intervals."""

from collections.abc import Sequence

import plotly.graph_objects as go

from bossa_core.analysis.labels import for_plotly
from bossa_core.analysis.measures import score_titles
from bossa_core.analysis.percentages import percent
from bossa_core.analysis.score_rows import ScoreRow
from bossa_core.plots.palette import colour_of
from bossa_core.plots.score_scale import scaled
from bossa_core.plots.style import draw, method_trace, row_axis, score_axis
from bossa_core.results.records import Result


def interval_figure(rows: Sequence[ScoreRow], results: Sequence[Result], metric: str) -> go.Figure:
    """A row per score, with the majority baseline of the `results` that they come from."""
    traces = []
    for place, (_, method, score, interval) in enumerate(rows):
        traces.append(method_trace(method, x=[score], y=[place]))
        if interval:
            traces[-1]["error_x"] = {"arrayminus": [score - interval[0]], "array": [interval[1] - score]}
            traces[-1]["error_x"]["color"] = colour_of(method)
    labels = row_axis([f"{for_plotly(row.label)}: {percent(row.score)}" for row in rows])
    labels["range"] = [len(rows) + 0.2, -0.6]  # Room for the baseline's label.
    figure = draw(traces, xaxis=score_axis(score_titles()[metric]), yaxis=labels, showlegend=False)
    return scaled(figure, "x", results, metric)
