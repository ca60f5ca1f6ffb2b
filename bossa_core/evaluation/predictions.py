"""A classifier's decision values for some images, with what follows from them. Every metric is computed from this."""

import functools
from dataclasses import dataclass
from typing import Self

import numpy as np


@dataclass(frozen=True, eq=False)
class Predictions:
    """One row per image. An item is an image again, or a video, whose key frames vote."""

    scores: np.ndarray  # (images, classes): one-vs-all decision values.
    labels: np.ndarray  # Each image's true class.
    items: np.ndarray  # A number that a video's key frames share.

    def subset(self, rows: np.ndarray) -> Self:
        return type(self)(self.scores[rows], self.labels[rows], self.items[rows])

    @functools.cached_property
    def decisions(self) -> tuple[np.ndarray, np.ndarray]:
        """For each item, its first row and its predicted class."""
        return decide(self.scores, self.items)

    @functools.cached_property
    def confusion(self) -> np.ndarray:
        """Counts of items. Rows are true classes, and columns predicted ones."""
        (first, predicted), n = self.decisions, self.scores.shape[1]
        return np.bincount(self.labels[first].astype(np.int64) * n + predicted, minlength=n * n).reshape(n, n)

    @functools.cached_property
    def average_precisions(self) -> np.ndarray:
        """Per class, the mean precision at each of its images' scores; NaN without any. Equal scores rank together."""
        precisions = np.full(self.scores.shape[1], np.nan)
        for label, ranked in enumerate(np.sort(self.scores.T, axis=1)):
            if len(own := np.sort(self.scores[self.labels == label, label])):
                hits, found = len(own) - own.searchsorted(own), len(ranked) - ranked.searchsorted(own)
                precisions[label] = np.mean(hits / found)
        return precisions


def decide(scores: np.ndarray, items: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """For each item: its first row, and the class with most votes among its rows. Mean score settles a tie."""
    _, first, member = np.unique(items, return_index=True, return_inverse=True)
    if len(first) == len(items):
        return first, scores[first].argmax(axis=1)
    votes, totals = np.zeros((2, len(first), scores.shape[1]))
    np.add.at(votes, (member, scores.argmax(axis=1)), 1)
    np.add.at(totals, member, scores)
    return first, np.where(votes == votes.max(axis=1, keepdims=True), totals, -np.inf).argmax(axis=1)
