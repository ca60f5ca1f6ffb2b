"""Cautions that follow from classes, groups and folds alone, so that any stored partition gives them."""

from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from bossa_core.datasets.dataset import Caution
from bossa_core.wording import counted, some_of

TINY_CLASS = 10
UNEQUAL_RATIO = 3
_HUGE_SHARE, _HUGE_RATIO = 0.25, 10  # A group is huge with this share of the items, and this many times the mean size.


class Sides(NamedTuple):
    """Which items each fold trains, validates and tests on, as masks of shape (folds, items)."""

    train: np.ndarray
    validation: np.ndarray
    test: np.ndarray

    def leaked(self, keys: np.ndarray) -> set[int]:
        """The keys that some fold both learns from and tests on."""
        return _shared(keys, self.train | self.validation, self.test)


def about_classes(labels: np.ndarray, groups: np.ndarray, tested: np.ndarray | None = None) -> Iterator[Caution]:
    """Cautions about tiny, unequal and single-group classes, and about a huge group.

    `labels` holds each item's class name. Accuracy is judged on the items in the mask `tested`, or else on all.
    """
    sizes = Counter(sorted(labels.tolist()))
    if tiny := [f"{label} ({size})" for label, size in sizes.items() if size < TINY_CLASS]:
        fact = f"Tiny classes, with fewer than {TINY_CLASS} items, give unsteady scores: {some_of(tiny)}"
        yield Caution(fact, scope="items")
    scored, noun = (sizes, "item") if tested is None else (Counter(sorted(labels[tested].tolist())), "test item")
    if extremes := _extremes(scored, noun):
        [(largest, most)] = scored.most_common(1)
        advice = f"Always answering {largest} scores {most / scored.total():.0%}, so read balanced accuracy and MAP"
        yield Caution(f"The classes are very unequal: {extremes}. {advice}", undermines=True, scope="items")
    elif extremes := _extremes(sizes, "item"):
        yield Caution(f"The classes are very unequal, though not among the test items: {extremes}", scope="items")
    group_counts = Counter(label for label, _ in set(zip(labels.tolist(), groups.tolist(), strict=True)))
    if lone := [label for label, size in sizes.items() if size > 1 and group_counts[label] == 1]:
        fact = f"A class that is a single group cannot be both trained on and tested: {some_of(lone)}"
        yield Caution(fact, scope="items")
    members = np.unique(groups, return_counts=True)[1]
    if members.max() > max(_HUGE_SHARE * len(groups), _HUGE_RATIO * members.mean()):
        fact = f"One group holds {members.max():,} of {counted(len(groups), 'item')}"
        cause = "A placeholder id, or copies that link patients, can cause that"
        yield Caution(f"{fact}, so folds are uneven and intervals wide. {cause}", scope="items")


def about_split(labels: np.ndarray, groups: np.ndarray, sides: Sides) -> Iterator[Caution]:
    """Cautions about a given split that divides groups or lacks classes. Drawn folds have none of these faults."""
    if leaked := sides.leaked(groups):
        yield Caution(
            f"The given split cuts across {counted(len(leaked), 'group')}, which flatters its scores: one patient, "
            "video or picture is both learned from and tested on. Cross-validation keeps each group on one side",
            undermines=True,
            scope="items",
        )
    elif shared := _shared(groups, sides.train, sides.validation):
        fact = f"The given split's training and validation parts share {counted(len(shared), 'group')}"
        yield Caution(f"{fact}, which flatters the validation scores", scope="items")
    classes = set(labels.tolist())
    for title, masks in (("training", sides.train), ("test", sides.test)):
        if absent := sorted({label for mask in masks for label in classes - set(labels[mask].tolist())}):
            yield Caution(f"The given split has no {title} items of: {some_of(absent)}", scope="items")


def _extremes(sizes: Counter[str], noun: str) -> str:
    """The largest and the smallest class in words, if they are very unequal."""
    (largest, most), (smallest, least) = sizes.most_common()[0], sizes.most_common()[-1]
    return f"{largest} has {counted(most, noun)} and {smallest} has {least:,}" if most >= UNEQUAL_RATIO * least else ""


def _shared(keys: np.ndarray, first: np.ndarray, second: np.ndarray) -> set[int]:
    folds = zip(first, second, strict=True)
    return {key for one, other in folds for key in np.intersect1d(keys[one], keys[other]).tolist()}
