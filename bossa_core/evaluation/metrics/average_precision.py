"""Mean average precision (MAP), over images."""

import numpy as np

from bossa_core.evaluation.metrics.metric import Metric, mean_of_defined
from bossa_core.evaluation.predictions import Predictions


def mean_average_precision(predictions: Predictions) -> float:
    return float(np.nanmean(predictions.average_precisions))


def _without_each(predictions: Predictions, groups: np.ndarray, n_groups: int) -> np.ndarray:
    """MAP with each group left out in turn, from counts of each group's rows above each threshold."""
    scores, labels, precisions = predictions.scores, predictions.labels, []
    for label in np.unique(labels):
        relevant = labels == label
        thresholds = np.unique(scores[relevant, label])
        # Each row's group, and the strictest threshold that it passes. The last place is for passing none.
        width = len(thresholds) + 1
        cell = groups * width + width - 1 - thresholds.searchsorted(scores[:, label], side="right")
        hits, found = (
            np.bincount(cells, minlength=n_groups * width).reshape(n_groups, width)[:, :-1]
            for cells in (cell[relevant], cell)
        )
        hits, found = hits.sum(axis=0) - hits, found.sum(axis=0) - found
        total = (hits * hits.cumsum(axis=1) / np.maximum(found.cumsum(axis=1), 1)).sum(axis=1)
        precisions.append(total / np.where(hits.any(axis=1), hits.sum(axis=1), np.nan))
    return mean_of_defined(precisions)


MAP = Metric(
    "MAP",
    "Mean average precision: how well each class's own images are ranked above the others.",
    mean_average_precision,
    _without_each,
)
