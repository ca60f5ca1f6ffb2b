"""Classes and given splits from folder names: `class/…`, `train/class/…` or `class/train/…`."""

import re
from collections.abc import Collection, Iterator, Mapping

from bossa_core.datasets.dataset import Caution, Part, Skipped
from bossa_core.datasets.layouts.listing import ListedFile, Listing
from bossa_core.datasets.layouts.split_names import is_filler, part_named, parts_among
from bossa_core.datasets.layouts.trees import Tree
from bossa_core.wording import some_of

Folders = tuple[str, ...]
_Placing = tuple[str, tuple[Part, ...]]  # A class and its parts.
_NOT_A_CLASS = re.compile(r"(fold|part|batch)[\W_]*\d+", re.IGNORECASE)


def list_folders(name: str, media: Tree) -> Listing:
    """The files in class folders, named from below any wrapping folders so that a zip and its folder agree."""
    folders_of = {file: tuple(file.split("/")[:-1]) for file in media.files}
    wrapper = _wrapper(set(folders_of.values()))
    depth, prefix = len(wrapper), "".join(f"{folder}/" for folder in wrapper)
    placings = _place({folders[depth:] for folders in folders_of.values() if folders[:depth] == wrapper})
    listing = Listing(name, [])
    listing.skipped = [Skipped(file.path.removeprefix(prefix), file.reason) for file in media.skipped]
    for file, path in media.files.items():
        inner = file.removeprefix(prefix)
        if placing := placings.get(folders_of[file][depth:]):
            listing.entries.append(ListedFile(inner, path, *placing))
        else:
            listing.skipped.append(Skipped(inner, "it lies outside the class folders"))
    listing.cautions += _doubts(listing.entries)
    return listing


def _doubts(entries: list[ListedFile]) -> Iterator[Caution]:
    """A caution for each class that seems to be of the wrong level: `images`, or one that holds the others again."""
    inside: dict[str, set[str]] = {entry.label: set() for entry in entries}
    for entry in entries:
        folders = entry.name.split("/")[:-1]
        inside[entry.label].update(folders[folders.index(entry.label) + 1 :][:1])
    for label, folders_inside in inside.items():
        says_nothing = is_filler(label) or part_named(label) or _NOT_A_CLASS.fullmatch(label)
        if len(folders_inside) > 1 and (says_nothing or len(folders_inside & inside.keys()) > 1):
            fact = "A class holds folders that may be the real classes. If they are, give its folder alone"
            yield Caution(fact, f"{label} holds the folders {some_of(sorted(folders_inside))}")


def _wrapper(paths: Collection[Folders]) -> Folders:
    """The chain of single folders above the first level that offers a choice."""
    tops = {path[0] for path in paths if path}
    if len(tops) != 1 or all(len(path) < 2 for path in paths):
        return ()
    return (*tops, *_wrapper({path[1:] for path in paths if path}))


def _place(paths: Collection[Folders]) -> dict[Folders, _Placing]:
    """The class and part of each folder that has them."""
    paths = [path for path in paths if path]
    part_of = parts_among({path[0] for path in paths})
    top_parts = set(part_of.values())
    # `train` may be a class beside `bus` and `car`. It is a part when it holds folders and another part lies beside it.
    has_training_classes = any(len(path) > 1 and part_of[path[0]] == "train" for path in paths)
    if (has_training_classes and top_parts & {"val", "test"}) or (None not in top_parts and len(top_parts) > 1):
        return _place_below_parts(paths, part_of)
    inner_parts = {path: part for path in paths if len(path) > 1 and (part := part_named(path[1]))}
    if "train" in inner_parts.values() and all(path in inner_parts for path in paths if len(path) > 1):
        return {path: (path[0], (inner_parts.get(path, "unused"),)) for path in paths}
    return {path: (path[0], ()) for path in paths}


def _place_below_parts(paths: Collection[Folders], part_of: Mapping[str, Part | None]) -> dict[Folders, _Placing]:
    placings: dict[Folders, _Placing] = {}
    for top, part in part_of.items():
        if part is None:
            continue
        inside = [path for path in paths if path[0] == top]
        # Unpacking often leaves `train/train/…` or `train/images/…`.
        below = {path[1] for path in inside if len(path) > 1}
        is_empty_level = all(name == top or part_named(name) == part or is_filler(name) for name in below)
        level = 2 if len(below) == 1 and is_empty_level else 1
        placings |= {path: (path[level], (part,)) for path in inside if len(path) > level}
    return placings
