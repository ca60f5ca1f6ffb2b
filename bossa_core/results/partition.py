"""A partition: the images in use, divided into folds. Results on one partition can be compared image by image."""

import functools
from dataclasses import dataclass, field

import numpy as np

from bossa_core.datasets.dataset import Caution
from bossa_core.datasets.score_cautions import Sides, about_classes, about_split
from bossa_core.evaluation import splits


@dataclass(frozen=True, eq=False)
class Fold:
    """One fold's training, validation and test images, as positions in the partition."""

    train: np.ndarray
    validation: np.ndarray
    test: np.ndarray
    seed: int
    inner: np.ndarray  # The inner fold of each training image.


@dataclass(frozen=True, eq=False)
class Partition:
    """The labels, groups and folds of the images in use. It holds no pixels and no paths."""

    id: str
    dataset: str
    description: str
    credit: str
    protocol: str
    repeats: int
    seed: int
    max_side: int
    classes: list[str]
    labels: np.ndarray  # Per image, its position in `classes`.
    groups: np.ndarray
    items: np.ndarray  # Per image, the item it belongs to: itself, or its video.
    sizes: np.ndarray  # (images, 2): width and height, before any shrinking.
    parts: np.ndarray  # (folds, images): TRAIN, VALIDATION, TEST or UNUSED.
    is_video: bool
    names: list[str] = field(default_factory=list)  # Per image. Like a caution's, they are exported only on request.
    # Leaks in these folds that the arrays do not show. They hold for these images, whichever source gave them.
    leaks: list[Caution] = field(default_factory=list)
    # About the source's files. Two sources can give one partition, so a sweep has its own: see `store.partition_of`.
    notes: list[Caution] = field(default_factory=list)
    grouping: str = ""  # The rule of its dataset's `Grouping`. Format 1 did not record it.
    is_outside: bool = False  # Whether its test images come from a second dataset.

    @functools.cached_property
    def cautions(self) -> list[Caution]:
        """Every caution that holds for this partition, beginning with those that undermine its scores."""
        labels, sides = np.array(self.classes)[self.labels], sides_of(self.parts)
        _, first = np.unique(self.items, return_index=True)
        used = first[(self.parts[:, first] != splits.UNUSED).any(axis=0)]
        tested = np.isin(used, self.test_rows[1])
        found = [
            *(about_split(labels, self.groups, sides) if self.protocol == "given" and not self.is_outside else ()),
            *self.leaks,
            *about_classes(labels[used], self.groups[used], tested if tested.any() else None),
            *self.notes,
        ]
        return sorted(found, key=lambda caution: not caution.undermines)

    @functools.cached_property
    def folds(self) -> list[Fold]:
        per_repeat = len(self.parts) // self.repeats
        return [self._fold(parts, self.seed + index // per_repeat * 2**32) for index, parts in enumerate(self.parts)]

    def folds_with(self, shots: int | None) -> list[Fold]:
        """The folds of `parts_with`."""
        return [self._fold(parts, fold.seed) for parts, fold in zip(self.parts_with(shots), self.folds, strict=True)]

    def parts_with(self, shots: int | None) -> np.ndarray:
        """The parts with `shots` training items of each class, and no validation part. More shots only add items."""
        if shots is None:
            return self.parts
        parts = np.where(self.parts == splits.TEST, splits.TEST, splits.UNUSED)
        for own, fold in zip(parts, self.folds, strict=True):
            first = fold.train[np.unique(self.items[fold.train], return_index=True)[1]]
            drawn = first[splits.first_of_each_class(self.labels[first], self.groups[first], shots, [fold.seed, 4])]
            own[np.isin(self.items, self.items[drawn])] = splits.TRAIN
        return parts

    @functools.cached_property
    def most_shots(self) -> tuple[int, str]:
        """The fewest training items that a class has in any fold, and that class."""
        first = np.unique(self.items, return_index=True)[1]
        trained = (self.labels[first[parts[first] == splits.TRAIN]] for parts in self.parts)
        counts = np.min([np.bincount(labels, minlength=len(self.classes)) for labels in trained], axis=0)
        return int(counts.min()), self.classes[counts.argmin()]

    def _fold(self, parts: np.ndarray, seed: int) -> Fold:
        train, validation, test = map(np.flatnonzero, sides_of(parts))
        inner = splits.inner_folds(self.labels[train], self.groups[train], [seed, 1])
        return Fold(train, validation, test, seed, inner)

    @functools.cached_property
    def test_rows(self) -> tuple[np.ndarray, np.ndarray]:
        """The fold and the image of each row of a result's scores."""
        folds, images = np.nonzero(self.parts == splits.TEST)
        return folds, images

    @functools.cached_property
    def clean_rows(self) -> np.ndarray:
        """A mask of the `test_rows` whose group their fold neither trains nor validates on."""
        folds = zip(*sides_of(self.parts), strict=True)
        return np.concatenate([~np.isin(self.groups[test], self.groups[train | val]) for train, val, test in folds])

    @functools.cached_property
    def leaked_groups(self) -> set[int]:
        """The groups that some fold both learns from and tests on."""
        return set(self.groups[self.test_rows[1][~self.clean_rows]].tolist())

    @property
    def cross_validation(self) -> str | None:
        """A protocol of up to four folds that every class has enough groups for, or None if one has a single group."""
        folds = min(4, int(splits.groups_per_class(self.labels, self.groups).min()))
        return f"cv:{folds}" if folds > 1 and not self.is_outside else None

    @property
    def shrunk(self) -> int:
        """How many images are longer than `max_side`."""
        return int((self.sizes.max(axis=1) > self.max_side).sum())


def sides_of(parts: np.ndarray) -> Sides:
    """The masks of the training, validation and test images in `parts`."""
    return Sides(parts == splits.TRAIN, parts == splits.VALIDATION, parts == splits.TEST)
