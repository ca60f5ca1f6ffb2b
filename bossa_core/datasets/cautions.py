"""What would make a dataset's scores misleading, in plain sentences. They name files and classes, never a group."""

import itertools
import re
from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable, Iterator, Mapping, Sequence
from typing import TypeVar

from bossa_core.datasets.fingerprints import digest_of_patient
from bossa_core.datasets.model import Dataset, Skipped

TINY_CLASS = 10
UNEQUAL_RATIO = 3
_EXAMPLES = 5
_MASK = re.compile(r"/masks?/|[ _-]mask(_\d+)?\.\w+$", re.IGNORECASE)

Key = TypeVar("Key", bound=Hashable)
Value = TypeVar("Value")


def some_of(names: Iterable[str]) -> str:
    listed = list(names)
    rest = f" and {len(listed) - _EXAMPLES:,} more" if len(listed) > _EXAMPLES else ""
    return ", ".join(listed[:_EXAMPLES]) + rest


def reasons_of(skipped: Iterable[Skipped]) -> str:
    by_reason = _collect((file.reason, file.path) for file in skipped)
    return some_of(f"{some_of(paths)} ({reason})" for reason, paths in by_reason.items())


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def file_indices(dataset: Dataset) -> list[int]:
    """One image for each file, so that a video counts once."""
    return list({image.name: index for index, image in enumerate(dataset.images)}.values())


def find_cautions(dataset: Dataset) -> list[str]:
    files = file_indices(dataset)
    by_content = _collect((dataset.images[file].file_digest, file) for file in files)
    copies = [same for same in by_content.values() if len(same) > 1]
    cautions = [*_about_copies(dataset, copies), *_about_classes(dataset, files), *_about_masks(dataset, files)]
    for split in dataset.splits:
        cautions += _about_split(dataset, split, files, copies)
    if dataset.is_video and (stills := [image.name for image in dataset.images if image.frame is None]):
        cautions.append(f"Still images lie among the videos, and each counts as a video: {some_of(stills)}.")
    return list(dict.fromkeys(cautions))


def mask_patients(warnings: Iterable[str], patients: Mapping[str, str]) -> tuple[str, ...]:
    """Warnings travel with results, and a file's name may spell out its patient. `patients` holds digests by name."""
    masked = []
    for text in warnings:
        for name in [name for name in patients if name in text]:
            words = list(re.finditer(r"[^\W_]+", name))
            for first, last in itertools.combinations_with_replacement(words, 2):
                if digest_of_patient(spelled := name[first.start() : last.end()]) == patients[name]:
                    text = text.replace(name, name.replace(spelled, "…"))
        masked.append(text)
    return tuple(masked)


def _collect(pairs: Iterable[tuple[Key, Value]]) -> dict[Key, list[Value]]:
    collected = defaultdict(list)
    for key, value in pairs:
        collected[key].append(value)
    return collected


def _name_copies(dataset: Dataset, copies: list[list[int]]) -> str:
    return some_of(f"{dataset.images[same[0]].name} = {dataset.images[same[-1]].name}" for same in copies)


def _about_copies(dataset: Dataset, copies: list[list[int]]) -> Iterator[str]:
    if copies:
        yield (
            f"Duplicates: {counted(sum(len(same) - 1 for same in copies), 'file')} with the same content as another "
            f"({_name_copies(dataset, copies)}). Identical files stay on one side of each drawn fold."
        )
    by_label = [list({dataset.images[file].label: file for file in same}.values()) for same in copies]
    if conflicts := [same for same in by_label if len(same) > 1]:
        yield f"Duplicates have different labels, so one of each must be wrong: {_name_copies(dataset, conflicts)}."


def _about_classes(dataset: Dataset, files: list[int]) -> Iterator[str]:
    groups_of = _collect(sorted((dataset.images[file].label, dataset.groups[file]) for file in files))
    sizes = Counter({label: len(groups) for label, groups in groups_of.items()})
    (largest, most), (smallest, least) = sizes.most_common()[0], sizes.most_common()[-1]
    if len(sizes) == 1:
        yield f"There is only one class, {largest}. A comparison needs at least two."
    if tiny := [f"{label} ({size})" for label, size in sizes.items() if size < TINY_CLASS]:
        yield f"Tiny classes, with fewer than {TINY_CLASS} items, give unsteady scores: {some_of(tiny)}."
    if most >= UNEQUAL_RATIO * least:
        yield (
            f"The classes are very unequal: {largest} has {most:,} items and {smallest} has {least:,}. Always "
            f"answering {largest} scores {most / len(files):.0%}, so read balanced accuracy and MAP."
        )
    if lone := [label for label, groups in groups_of.items() if len(groups) > 1 and len(set(groups)) == 1]:
        yield f"A class that is a single group cannot be both trained on and tested: {some_of(lone)}."
    spellings = _collect((label.strip().casefold(), label) for label in sizes)
    if alike := [" / ".join(labels) for labels in spellings.values() if len(labels) > 1]:
        yield f"These names differ only in letter case or spaces, and count as separate classes: {some_of(alike)}."


def _about_masks(dataset: Dataset, files: list[int]) -> Iterator[str]:
    """Medical sets often keep each image's outline beside it. A class that is about masks has the word in its name."""
    images = [dataset.images[file] for file in files]
    if masks := [image.name for image in images if _MASK.search(image.name) and "mask" not in image.label.lower()]:
        yield f"Files that look like segmentation masks count as images: {some_of(masks)}. Move them out if they are."


def _about_split(dataset: Dataset, split: Sequence[str], files: list[int], copies: list[list[int]]) -> Iterator[str]:
    used = [file for file in files if split[file] != "unused"]
    by_part = [list({split[file]: file for file in same if split[file] != "unused"}.values()) for same in copies]
    if leaks := [same for same in by_part if len(same) > 1]:
        yield (
            f"Duplicates lie across the given split, which flatters its scores: {_name_copies(dataset, leaks)}. "
            "The split is kept as given."
        )
    torn = [
        members
        for members in _collect((dataset.groups[file], file) for file in used).values()
        if len({split[file] for file in members}) > 1
        and len({dataset.images[file].file_digest for file in members}) > 1
    ]
    if torn:
        yield (
            f"The given split cuts across {counted(len(torn), 'group')}, which flatters its scores. "
            "It is kept as given; cross-validation keeps each group on one side."
        )
    labels_in = _collect((split[file], dataset.images[file].label) for file in used)
    for part, title in (("train", "training"), ("test", "test")):
        if absent := sorted(set(dataset.classes) - set(labels_in[part])):
            yield f"The given split has no {title} items of: {some_of(absent)}."
