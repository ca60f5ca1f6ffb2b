"""The scale of a score chart: a range that exaggerates no gap, and the majority baseline."""

from collections.abc import Iterable, Sequence

import numpy as np
import plotly.graph_objects as go

from bossa_core.analysis.comparisons import majority_score
from bossa_core.analysis.percentages import percent
from bossa_core.plots.palette import NEUTRAL
from bossa_core.results.records import Result

LEAST_SPAN = 0.05
_REACH = 0.3  # A baseline further than this below every score would flatten them, so it is marked at the edge.


def score_range(scores: Iterable[float], baseline: float | None = None) -> tuple[float, float]:
    """Bounds within 0 and 1 and at least `LEAST_SPAN` apart, which hold the scores and any baseline near them."""
    known = [score for score in scores if np.isfinite(score)] or [0, 1]
    known += [baseline] if baseline is not None and baseline >= min(known) - _REACH else []
    low, high = max(min(known), 0), min(max(known), 1)
    if high - low < LEAST_SPAN:
        low = min(max((low + high - LEAST_SPAN) / 2, 0), 1 - LEAST_SPAN)
        high = low + LEAST_SPAN
    return float(low), float(high)


def baseline_label(baseline: float) -> str:
    return f"Majority {percent(baseline)}"


def scaled(figure: go.Figure, letter: str, results: Sequence[Result], metric: str) -> go.Figure:
    """The figure with the range of its score axes, "x" or "y", set, and the results' majority baseline drawn."""
    scores: list[float] = []
    for trace in figure.data:
        values = np.array(() if trace[letter] is None else trace[letter], float)
        errors = trace[f"error_{letter}"]
        below, above = (
            np.nan_to_num(np.array(each or errors.array or 0, float)) for each in (errors.arrayminus, errors.array)
        )
        scores += [*(values - below), *(values + above), *[0] * (trace.type == "bar")]
    baseline = majority_score(results, metric)
    low, high = score_range(scores, baseline)
    margin = 0.08 * (high - low)
    # On a vertical axis, the baseline's label lies under the lowest score.
    low, high = max(low - (1.5 if letter == "x" else 2.5) * margin, 0), min(high + margin, 1.005)
    axes = {trace[f"{letter}axis"] or letter for trace in figure.data}
    figure.update_layout({f"{letter}axis{name[1:]}": {"range": [low, high]} for name in axes})
    if baseline is None:
        return figure
    other, at = "y" if letter == "x" else "x", max(baseline, low)
    for name in sorted(axes) if baseline >= low else ():
        ends = {f"{letter}0": at, f"{letter}1": at, f"{other}0": 0, f"{other}1": 1}
        line = {"color": NEUTRAL, "dash": "dash", "width": 1.5}
        figure.add_shape({"type": "line", "line": line, f"{letter}ref": name, f"{other}ref": "paper"} | ends)
    beyond, is_high = "← " if letter == "x" else "↓ ", at > (low + high) / 2
    return figure.add_annotation(
        {letter: at, f"{letter}ref": letter, other: 0, f"{other}ref": "paper"},
        text=beyond * (baseline < low) + baseline_label(baseline),
        showarrow=False,
        font={"color": NEUTRAL, "size": 11},
        xanchor="right" if is_high and letter == "x" else "left",
        yanchor="top" if is_high and letter == "y" else "bottom",
    )
