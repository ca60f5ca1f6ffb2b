"""Seeded, stratified splits that never divide a group."""

from collections import Counter
from collections.abc import Sequence

import numpy as np

TRAIN, VALIDATION, TEST, UNUSED = 0, 1, 2, -1


def deal(labels: np.ndarray, groups: np.ndarray, shares: Sequence[float], seed: Sequence[int]) -> np.ndarray:
    """Deal whole groups into piles of the given shares, class by class. Returns each image's pile.

    Large groups go first. Each goes to a pile that still lacks its class, or else to the pile furthest
    below its share of that class.
    """
    contents: dict[int, Counter[int]] = {}
    for group, label in zip(groups.tolist(), labels.tolist(), strict=True):
        contents.setdefault(group, Counter())[label] += 1
    names, class_sizes = list(contents), np.bincount(labels).tolist()
    shuffled = [names[index] for index in np.random.default_rng(seed).permutation(len(names))]
    held, totals, pile_of = [[0] * len(class_sizes) for _ in shares], [0] * len(shares), {}

    def crowding(pile: int, content: Counter[int]) -> tuple[int, float, float]:
        own = held[pile]
        fill = sum(count * (own[label] + count / 2) / class_sizes[label] ** 2 for label, count in content.items())
        return -sum(own[label] == 0 for label in content), fill / shares[pile], totals[pile] / shares[pile]

    for group in sorted(shuffled, key=lambda name: -contents[name].total()):
        pile_of[group] = pile = min((crowding(pile, contents[group]), pile) for pile in range(len(shares)))[1]
        totals[pile] += contents[group].total()
        for label, count in contents[group].items():
            held[pile][label] += count
    return np.array([pile_of[group] for group in groups.tolist()], np.int64)


def groups_per_class(labels: np.ndarray, groups: np.ndarray) -> np.ndarray:
    return np.bincount([label for label, _ in set(zip(labels.tolist(), groups.tolist(), strict=True))])


def cross_validation(labels: np.ndarray, groups: np.ndarray, folds: int, seed: Sequence[int]) -> np.ndarray:
    """Parts of shape (folds, images)."""
    return np.where(deal(labels, groups, [1.0] * folds, seed) == np.arange(folds)[:, None], TEST, TRAIN)


def holdout(labels: np.ndarray, groups: np.ndarray, fraction: float, seed: Sequence[int]) -> np.ndarray:
    """Parts of shape (1, images)."""
    return np.where(deal(labels, groups, [fraction, 1 - fraction], seed)[None] == 0, TRAIN, TEST)


def inner_folds(labels: np.ndarray, groups: np.ndarray, seed: Sequence[int]) -> np.ndarray:
    """Up to three folds of a training part. A class's only group is never held out, and is marked −1."""
    counts = groups_per_class(labels, groups)
    free = ~np.isin(groups, groups[counts[labels] < 2])
    folds = np.full(len(labels), -1)
    if free.any():
        folds[free] = deal(labels[free], groups[free], [1.0] * min(3, counts[labels[free]].min()), seed)
    return folds


def drawing_order(strata: np.ndarray, groups: np.ndarray, seed: Sequence[int]) -> np.ndarray:
    """An order in which every prefix keeps the strata's proportions and spreads over as many groups as it can."""
    shuffled = np.random.default_rng(seed).permutation(len(strata))
    by_turn = shuffled[np.argsort(_occurrence(groups[shuffled] * (strata.max() + 1) + strata[shuffled]), kind="stable")]
    progress = _occurrence(strata[by_turn]) / np.bincount(strata)[strata[by_turn]]
    return by_turn[np.argsort(progress, kind="stable")]


def first_of_each_class(labels: np.ndarray, groups: np.ndarray, count: int, seed: Sequence[int]) -> np.ndarray:
    """The positions of the first `count` of each class in the `drawing_order`."""
    order = drawing_order(labels, groups, seed)
    return order[_occurrence(labels[order]) < count]


def _occurrence(values: np.ndarray) -> np.ndarray:
    """How many equal values come before each one."""
    order = np.argsort(values, kind="stable")
    counts = np.empty(len(values), np.int64)
    counts[order] = np.arange(len(values)) - np.searchsorted(values[order], values[order])
    return counts
