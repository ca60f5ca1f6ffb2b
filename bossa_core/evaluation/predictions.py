"""A classifier's decision values for some images, with what follows from them. Every metric is computed from this."""

import functools
from dataclasses import dataclass, replace
from typing import Self

import numpy as np


@dataclass(frozen=True, eq=False)
class Predictions:
    """One row per image. An item is an image again, or a video, whose key frames vote."""

    scores: np.ndarray  # (images, classes): one-vs-all decision values.
    labels: np.ndarray  # Each image's true class.
    items: np.ndarray  # A number that a video's key frames share.
    positive: int = 1  # Of two classes, the one that is looked for.
    probabilities: np.ndarray | None = None  # (images, classes): those of each image's item. None if not calibrated.
    threshold: float | None = None  # Of two classes, the margin above which an item is called positive.

    def subset(self, rows: np.ndarray) -> Self:
        probabilities = None if self.probabilities is None else self.probabilities[rows]
        return replace(
            self,
            scores=self.scores[rows],
            labels=self.labels[rows],
            items=self.items[rows],
            probabilities=probabilities,
        )

    def always(self, label: int) -> Self:
        """The predictions of a classifier that gives this answer for every image."""
        scores = np.zeros_like(self.scores)
        scores[:, label] = 1
        return replace(self, scores=scores, probabilities=None, threshold=None)

    def by_group(self, groups: np.ndarray) -> Self:
        """An uncalibrated row for each group whose images have one label, with their mean decision values."""
        own = replace(self, items=groups, probabilities=None)
        merged = replace(own, scores=own.item_scores, labels=own.truth, items=groups[own.first])
        return merged.subset(np.bincount(own.member, own.labels != own.truth[own.member]) == 0)

    @property
    def is_binary(self) -> bool:
        return self.scores.shape[1] == 2

    @functools.cached_property
    def first(self) -> np.ndarray:
        """Each item's first row. Whatever is given per item is in this order."""
        return np.unique(self.items, return_index=True)[1]

    @functools.cached_property
    def member(self) -> np.ndarray:
        """For each row, the position of its item."""
        return self.items[self.first].searchsorted(self.items)

    @functools.cached_property
    def truth(self) -> np.ndarray:
        """Each item's true class."""
        return self.labels[self.first].astype(np.int64)

    @functools.cached_property
    def item_scores(self) -> np.ndarray:
        """Each item's mean decision values, of shape (items, classes)."""
        if len(self.first) == len(self.items):
            return self.scores[self.first].astype(float)
        totals = np.zeros((len(self.first), self.scores.shape[1]))
        np.add.at(totals, self.member, self.scores)
        return totals / np.bincount(self.member)[:, None]

    @property
    def margins(self) -> np.ndarray:
        """Of two classes, each item's decision value for the positive one. The SVM's own boundary is at 0."""
        return (self.item_scores[:, self.positive] - self.item_scores[:, 1 - self.positive]) / 2

    @functools.cached_property
    def decisions(self) -> tuple[np.ndarray, np.ndarray]:
        """For each item, its first row and its predicted class."""
        if self.threshold is None:
            return decide(self.scores, self.items)
        return self.first, np.where(self.margins > self.threshold, self.positive, 1 - self.positive)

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


def rarer_class(labels: np.ndarray) -> int:
    """Of the classes 0 and 1, the one with fewer of these labels. 1 in a tie."""
    return int(np.sum(labels == 1) <= np.sum(labels == 0))
