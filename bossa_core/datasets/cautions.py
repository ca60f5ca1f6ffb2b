"""Cautions that need a dataset's files: duplicates, masks, and patients that its groups do not keep together."""

import dataclasses
import itertools
import re
from collections import defaultdict
from collections.abc import Hashable, Iterable, Iterator, Mapping, Sequence

import numpy as np

from bossa_core.datasets.dataset import Caution, Dataset
from bossa_core.datasets.digests import digest_of_patient
from bossa_core.datasets.score_cautions import Sides, about_classes, about_split
from bossa_core.wording import counted, some_of

_MASK = re.compile(r"/masks?/|[ _-]mask(_\d+)?\.\w+$", re.IGNORECASE)


def file_indices(dataset: Dataset) -> list[int]:
    """The position of one image of each file, so that a video counts once."""
    return list({image.name: index for index, image in enumerate(dataset.images)}.values())


def find_cautions(dataset: Dataset) -> Iterator[Caution]:
    """The cautions about the whole dataset, before any protocol or limit is chosen."""
    files = file_indices(dataset)
    labels, groups = np.array([image.label for image in dataset.images]), np.array(dataset.groups)
    yield from _about_files(dataset, files)
    yield from about_classes(labels[files], groups[files])
    if len(set(zip(dataset.own_groups, dataset.groups, strict=True))) > len(set(dataset.own_groups)):
        yield _mixing(dataset, "one group's images can lie on both sides")
    if dataset.splits:
        sides = Sides(*(np.array(dataset.splits) == part for part in ("train", "val", "test")))
        yield from _copies_across(dataset, sides)
        yield from about_split(labels, groups, sides)


def find_leaks(dataset: Dataset, sides: Sides, *, is_outside: bool = False) -> tuple[Caution, ...]:
    """Cautions about leaks that the folds' group numbers do not show. `sides` has a column per image."""
    leaks = list(_copies_across(dataset, sides, is_outside))
    own = np.array(dataset.own_groups)
    told = own[np.isin(dataset.groups, list(sides.leaked(np.array(dataset.groups))))]
    if mixed := sides.leaked(own) - set(told.tolist()):
        leaks.append(_mixing(dataset, f"both sides hold images of {counted(len(mixed), 'such group')}"))
    return mask_patients(leaks, dataset.patients)


def mask_patients(cautions: Iterable[Caution], patients: Mapping[str, str]) -> tuple[Caution, ...]:
    """The cautions without the part of any file name that spells out its patient. `patients` holds digests by name."""
    masked = []
    for caution in cautions:
        text = caution.names
        for name in [name for name in patients if name in text]:
            words = list(re.finditer(r"[^\W_]+", name))
            for first, last in itertools.combinations_with_replacement(words, 2):
                if digest_of_patient(spelled := name[first.start() : last.end()]) == patients[name]:
                    text = text.replace(name, name.replace(spelled, "…"))
        masked.append(dataclasses.replace(caution, names=text))
    return tuple(masked)


def _mixing(dataset: Dataset, effect: str) -> Caution:
    mixed = "patients" if dataset.patients else "related images"
    fact = f"The chosen grouping mixes {mixed} that the dataset itself groups: {effect}, which flatters the scores"
    return Caution(f"{fact}. The group auto keeps them together", undermines=True, scope="items")


def copy_sets(dataset: Dataset) -> list[list[int]]:
    """For each set of identical files and near copies, the position of one image of each file."""
    return _sets(dataset, dataset.copy_groups)


def _sets(dataset: Dataset, keys: Sequence[Hashable]) -> list[list[int]]:
    by_key = defaultdict(list)
    for file in file_indices(dataset):
        by_key[keys[file]].append(file)
    return [same for same in by_key.values() if len(same) > 1]


def _name_copies(dataset: Dataset, copies: Iterable[list[int]]) -> str:
    pairs = ((dataset.images[same[0]], dataset.images[same[-1]]) for same in copies)
    return some_of(f"{a.name} {'=' if a.file_digest == b.file_digest else '≈'} {b.name}" for a, b in pairs)


def _copies_across(dataset: Dataset, sides: Sides, is_outside: bool = False) -> Iterator[Caution]:
    learned, pairs = sides.train | sides.validation, []
    for same in copy_sets(dataset):
        tests, learns = sides.test[:, same], learned[:, same]
        for fold in np.flatnonzero(tests.any(axis=1) & learns.any(axis=1))[:1]:
            pairs.append([same[tests[fold].argmax()], same[learns[fold].argmax()]])
    if pairs:
        fact = "Duplicates lie across the given split, which flatters its scores"
        if is_outside:
            fact = f"The test dataset holds copies of {counted(len(pairs), 'training file')}, which flatters the scores"
        yield Caution(fact, _name_copies(dataset, pairs), undermines=True, scope="items")


def _about_files(dataset: Dataset, files: list[int]) -> Iterator[Caution]:
    digests, copies = [image.file_digest for image in dataset.images], copy_sets(dataset)
    if identical := _sets(dataset, digests):
        count = counted(sum(len(same) - 1 for same in identical), "file")
        fact = f"Duplicates: {count} with the same content as another. Each stays with its twin in every drawn fold"
        yield Caution(fact, _name_copies(dataset, identical))
    distinct = (list({digests[file]: file for file in same}.values()) for same in copies)
    if near := [same for same in distinct if len(same) > 1]:
        count = counted(sum(len(same) - 1 for same in near), "file")
        fact = f"Near copies: {count} with the same picture as another. Each stays with its twin in every drawn fold"
        yield Caution(fact, _name_copies(dataset, near))
    by_label = [list({dataset.images[file].label: file for file in same}.values()) for same in copies]
    if conflicts := [same for same in by_label if len(same) > 1]:
        fact = "Duplicates have different labels, so one of each must be wrong"
        yield Caution(fact, _name_copies(dataset, conflicts))
    if len(classes := dataset.classes) == 1:
        yield Caution(f"There is only one class, {classes[0]}. A comparison needs at least two")
    spellings = defaultdict(list)
    for label in classes:
        spellings[label.strip().casefold()].append(label)
    if alike := some_of(" / ".join(labels) for labels in spellings.values() if len(labels) > 1):
        yield Caution(f"These names differ only in letter case or spaces, and count as separate classes: {alike}")
    images = [dataset.images[file] for file in files]
    # Medical sets often keep each image's outline beside it. A class that is about masks has the word in its name.
    if masks := [image.name for image in images if _MASK.search(image.name) and "mask" not in image.label.lower()]:
        yield Caution("Files that look like segmentation masks count as images, unless you move them", some_of(masks))
    if dataset.is_video and (stills := [image.name for image in images if image.frame is None]):
        yield Caution("Still images lie among the videos, and each counts as a video", some_of(stills))
