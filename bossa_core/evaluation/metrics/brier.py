"""The Brier score: the mean squared error of the calibrated probabilities, over items."""

import numpy as np

from bossa_core.evaluation.metrics.metric import Metric
from bossa_core.evaluation.predictions import Predictions


def _errors(predictions: Predictions) -> np.ndarray:
    """Each item's squared error, or NaN without probabilities. Of two classes only one counts, as is customary."""
    if predictions.probabilities is None:
        return np.full(len(predictions.first), np.nan)
    is_true = predictions.truth[:, None] == np.arange(predictions.scores.shape[1])
    return np.square(predictions.probabilities[predictions.first] - is_true).sum(axis=1) / (1 + predictions.is_binary)


def brier_score(predictions: Predictions) -> float | None:
    return None if predictions.probabilities is None else float(_errors(predictions).mean())


def _without_each(predictions: Predictions, groups: np.ndarray, n_groups: int) -> np.ndarray:
    errors, groups = _errors(predictions), groups[predictions.first]
    rest = len(errors) - np.bincount(groups, minlength=n_groups)
    return (errors.sum() - np.bincount(groups, errors, n_groups)) / np.where(rest, rest, np.nan)


BRIER = Metric(
    "Brier score",
    "The mean squared error of the probabilities. Lower is better.",
    brier_score,
    _without_each,
    decides=False,
    is_percentage=False,
    highest=2,
    rests_on=lambda predictions: predictions.first,
)
