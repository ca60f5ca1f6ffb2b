"""ROC curves and reliability curves of test predictions."""

from collections.abc import Mapping, Sequence

import numpy as np
import plotly.graph_objects as go

from bossa_core.analysis.labels import for_plotly, method_of
from bossa_core.evaluation.intervals import mean_scores
from bossa_core.evaluation.metrics.roc import rankings, roc_curve
from bossa_core.evaluation.predictions import Predictions
from bossa_core.plots import style
from bossa_core.plots.palette import NEUTRAL
from bossa_core.results.assessment import Assessment

ROC = (
    "What each threshold finds, against its false alarms, as a mean over the folds. With two classes, the solid mark "
    "is the reported threshold. With more, the curve is the mean of each class against the rest."
)
RELIABILITY = (
    "Test items in bins of equal size, by their probability of the positive class or, with more classes, of the "
    "likeliest one. On the diagonal, the probabilities can be taken at their word."
)
_RATES = np.linspace(0, 1, 401)
_MOST_BINS, _FEWEST_PER_BIN = 10, 15


def roc_figure(assessed: Mapping[str, Assessment], tried: float | None = None) -> go.Figure:
    """Each labelled assessment's ROC curve, with a mark at its threshold and a ring at one that is being `tried`."""
    traces = [_diagonal("Chance")]
    for label, each in assessed.items():
        curves = [roc_curve(*ranking) for fold in each.test for ranking in rankings(fold)]
        if not curves:
            return style.message("A ROC curve needs test items of two classes.")
        found = np.mean([np.interp(_RATES, *curve) for curve in curves], axis=0)
        traces.append(_trace(label, each, x=[0, *_RATES], y=[0, *found.round(4)], mode="lines"))
        if each.positive:
            traces.append(_mark(label, each, mean_scores(each.test)))
        if tried is not None:
            traces.append(ring := _mark(label, each, each.scores_at(tried, each.test)))
            ring["marker"] |= {"symbol": "circle-open", "size": 18, "line": {"width": 2}}
    return style.draw(traces, xaxis=_axis("1 − specificity", 1), yaxis=_axis("Sensitivity", 1))


def reliability_figure(assessed: Mapping[str, Assessment]) -> go.Figure:
    """For each labelled assessment, how often its probabilities came true."""
    traces, top = [_diagonal("Perfect calibration")], 0.0
    for label, each in assessed.items():
        if each.is_calibrated:
            stated, observed = reliability_curve(each.test)
            traces.append(_trace(label, each, x=stated, y=observed, mode="lines+markers"))
            top = max(top, *stated, *observed)
    if len(traces) == 1:
        return style.message("These results have no probabilities.")
    top = min(1.1 * top, 1)  # With a rare class, every probability may be small.
    return style.draw(traces, xaxis=_axis("Stated probability", top), yaxis=_axis("Observed share", top))


def reliability_curve(folds: Sequence[Predictions]) -> tuple[list[float], list[float]]:
    """The mean probability in each bin of calibrated items, and the share of them that have the class."""
    own, hits = [], []
    for fold in folds:
        if fold.probabilities is not None:
            probabilities = fold.probabilities[fold.first]
            labels = np.full(len(probabilities), fold.positive) if fold.is_binary else probabilities.argmax(axis=1)
            own.append(probabilities[np.arange(len(labels)), labels])
            hits.append(fold.truth == labels)
    stated, came_true = np.concatenate(own), np.concatenate(hits)
    bins = np.array_split(np.argsort(stated, kind="stable"), np.clip(len(stated) // _FEWEST_PER_BIN, 1, _MOST_BINS))
    return [float(stated[rows].mean()) for rows in bins], [float(came_true[rows].mean()) for rows in bins]


def _trace(label: str, assessment: Assessment, **more: object) -> style.Trace:
    name = for_plotly(label)
    return style.method_trace(method_of(assessment.chosen[0].config)) | {"name": name, "legendgroup": name} | more


def _mark(label: str, assessment: Assessment, scores: Mapping[str, float | None]) -> style.Trace:
    return _trace(label, assessment, x=[1 - (scores["specificity"] or 0)], y=[scores["sensitivity"]], showlegend=False)


def _diagonal(name: str) -> style.Trace:
    line = {"color": NEUTRAL, "dash": "dot", "width": 1}
    return {
        "type": "scatter",
        "mode": "lines",
        "x": [0, 1],
        "y": [0, 1],
        "line": line,
        "name": name,
        "hoverinfo": "skip",
    }


def _axis(title: str, top: float) -> dict[str, object]:
    return style.axis(title, tickformat=".1~%", hoverformat=".1%", range=[-0.01 * top, 1.01 * top])
