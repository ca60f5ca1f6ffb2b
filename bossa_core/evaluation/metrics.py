"""Classification scores, from one-vs-all decision values of shape (images, classes)."""

from dataclasses import dataclass

import numpy as np


@dataclass(frozen=True)
class Metrics:
    accuracy: float
    balanced_accuracy: float
    map: float
    average_precision: np.ndarray  # Per class; NaN for a class with no test image.
    confusion: np.ndarray  # Rows are true classes, columns predicted ones.


def measure(scores: np.ndarray, labels: np.ndarray, items: np.ndarray) -> Metrics:
    """MAP is over images. The rest is over items: images again, or videos, whose key frames vote."""
    first, predicted = decide(scores, items)
    n = scores.shape[1]
    confusion = np.bincount(labels[first].astype(np.int64) * n + predicted, minlength=n * n).reshape(n, n)
    present, precisions = confusion.sum(axis=1) > 0, average_precisions(scores, labels)
    recalls = confusion.diagonal()[present] / confusion.sum(axis=1)[present]
    accuracy = confusion.trace() / confusion.sum()
    return Metrics(float(accuracy), float(recalls.mean()), float(np.nanmean(precisions)), precisions, confusion)


def decide(scores: np.ndarray, items: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """For each item: its first row, and the class with most votes among its rows. Mean score settles a tie."""
    _, first, member = np.unique(items, return_index=True, return_inverse=True)
    if len(first) == len(items):
        return first, scores[first].argmax(axis=1)
    votes, totals = np.zeros((2, len(first), scores.shape[1]))
    np.add.at(votes, (member, scores.argmax(axis=1)), 1)
    np.add.at(totals, member, scores)
    return first, np.where(votes == votes.max(axis=1, keepdims=True), totals, -np.inf).argmax(axis=1)


def average_precisions(scores: np.ndarray, labels: np.ndarray) -> np.ndarray:
    """Per class, the mean precision at each of its images' scores. Equal scores share one threshold."""
    precisions = np.full(scores.shape[1], np.nan)
    for label, ranked in enumerate(np.sort(scores.T, axis=1)):
        if len(own := np.sort(scores[labels == label, label])):
            precisions[label] = np.mean((len(own) - own.searchsorted(own)) / (len(ranked) - ranked.searchsorted(own)))
    return precisions


def mean_average_precision(scores: np.ndarray, labels: np.ndarray) -> float:
    return float(np.nanmean(average_precisions(scores, labels)))
