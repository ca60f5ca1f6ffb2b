"""Probabilities from decision values: Platt scaling, for any number of classes, fitted on validation data.

The fit gives every item the same weight, so the probabilities keep the prevalence whatever weights the SVM had.
"""

from typing import NamedTuple

import numpy as np

from bossa_core.evaluation.predictions import Predictions

_LEAST_SLOPE = 1e-3  # Above zero, so that a chance trend in the validation data cannot reverse the ranking.
_MOST_STEPS = 100


class Calibration(NamedTuple):
    """The probabilities are softmax(slope · decision values + offsets)."""

    slope: float
    offsets: np.ndarray  # Per class.

    def probabilities(self, scores: np.ndarray) -> np.ndarray:
        """The probabilities, of shape (items, classes), for decision values of that shape."""
        return np.exp(self.log_probabilities(scores))

    def probability_at(self, margin: float, positive: int) -> float:
        """Of two classes, the positive one's probability at this decision value."""
        return float(self.probabilities(np.where(np.arange(2) == positive, margin, -margin)[None])[0, positive])

    def margin_at(self, probability: float, positive: int) -> float:
        """The inverse of `probability_at`."""
        log_odds = np.log(probability / (1 - probability))
        return float(log_odds - self.offsets[positive] + self.offsets[1 - positive]) / (2 * self.slope)

    def log_probabilities(self, scores: np.ndarray) -> np.ndarray:
        logits = self.slope * scores.astype(float) + self.offsets
        logits -= logits.max(axis=1, keepdims=True)
        return logits - np.log(np.exp(logits).sum(axis=1, keepdims=True))


def calibrate(validation: Predictions) -> Calibration | None:
    """The calibration under which these held-out items are likeliest. None unless they have two classes or more."""
    if len(np.unique(validation.labels)) < 2:
        return None
    scores, truth, n_classes = validation.item_scores, validation.truth, validation.scores.shape[1]
    # Platt's targets stop short of 0 and 1, so that classes which separate perfectly still give a finite slope.
    doubt = 1 / (np.bincount(truth)[truth, None] + 2)
    targets = np.where(truth[:, None] == np.arange(n_classes), 1 - doubt, doubt / (n_classes - 1))
    offsets = np.log(targets.mean(axis=0))
    fitted = _fit(scores, targets, Calibration(0.0, offsets))
    return fitted if fitted.slope > _LEAST_SLOPE else Calibration(_LEAST_SLOPE, offsets)


def _fit(scores: np.ndarray, targets: np.ndarray, fitted: Calibration) -> Calibration:
    """Minimise the cross-entropy by Newton's method, halving any step that does not lower it."""
    logs = fitted.log_probabilities(scores)
    for _ in range(_MOST_STEPS):
        p, loss = np.exp(logs), -np.sum(targets * logs)
        centred = scores - (p * scores).sum(axis=1, keepdims=True)
        gradient = np.append(np.sum((p - targets) * centred), (p - targets).sum(axis=0))
        mixed = (p * centred).sum(axis=0, keepdims=True)
        hessian = np.block([[np.sum(p * centred**2), mixed], [mixed.T, np.diag(p.sum(axis=0)) - p.T @ p]])
        # Adding one number to every offset changes nothing, so the Hessian alone is singular.
        step = np.linalg.solve(hessian + 1e-8 * np.eye(len(gradient)), gradient)
        if gradient @ step < 1e-9 * len(scores):
            break
        for size in 0.5 ** np.arange(30):
            trial = Calibration(float(fitted.slope - size * step[0]), fitted.offsets - size * step[1:])
            if -np.sum(targets * (logs := trial.log_probabilities(scores))) < loss:
                break
        fitted = trial
    return fitted
