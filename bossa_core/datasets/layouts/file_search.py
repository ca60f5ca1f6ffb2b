"""Which file a manifest's row means: the one at its path, or the one of its name."""

import functools
import os
import posixpath
from collections.abc import Callable, Iterable
from pathlib import Path, PureWindowsPath

from bossa_core.datasets import limits
from bossa_core.datasets.layouts.listing import clean_name, shared_folder
from bossa_core.datasets.layouts.split_names import part_of_table, part_within
from bossa_core.datasets.layouts.trees import Tree, is_outside
from bossa_core.wording import some_of

# Both take a tidied path cell, and raise LookupError with the reason when no single file fits.
Locate = Callable[[str], Path]
Search = Callable[[str], tuple[str, Path]]  # Also gives the file's name.


def on_disk(folder: Path) -> Locate:
    """A function from a path cell to its file on disk, for the user's own manifest, whose paths may lead anywhere."""

    @functools.cache
    def children(parent: Path) -> dict[str, list[Path]]:
        try:
            return _by_folded_name({child.name: child for child in parent.iterdir()})
        except OSError:
            return {}

    def spelled_on_disk(path: Path) -> Path:
        if os.path.lexists(path) or path.parent == path:
            return path
        if len(path.parts) > len(folder.parts) + limits.MAX_DEPTH + 1:
            raise LookupError(limits.TOO_DEEP)
        return _only(children(spelled_on_disk(path.parent)), path.name)

    return lambda cell: spelled_on_disk(folder / os.path.expanduser(cell))  # noqa: PTH111


def in_archive(tree: Tree, manifest: str) -> Locate:
    """A function from a path cell to its file, for a manifest in a zip or upload. It finds only the files in `tree`."""
    folded = _by_folded_name(tree.files)

    def locate(cell: str) -> Path:
        name = posixpath.normpath(posixpath.join(posixpath.dirname(manifest), clean_name(cell)))
        if is_outside(name) or PureWindowsPath(cell).is_absolute():
            raise LookupError("its path leads outside the archive")
        return tree.files.get(name) or _only(folded, name)

    return locate


def by_name(media: Tree, manifest: str) -> Search:
    """A function that finds a file from its bare name, its name without the ending, or a path on another computer.

    The shorter of the cell and the file's path must be the end of the other, so `cat/1.png` never means `dog/1.png`.
    """
    home = shared_folder([manifest])
    part = part_of_table(manifest)
    # The files of `train` and `test` are often numbered alike, and `train.csv` means only the first.
    own = [name for name in media.files if part and part in map(part_within, name.split("/")[:-1])]
    files = {name.removeprefix(home): media.files[name] for name in own or media.files}
    called: dict[str, list[str]] = {}
    for name in files:
        last = posixpath.basename(name).casefold()
        for key in {last, posixpath.splitext(last)[0]}:
            called.setdefault(key, []).append(name)

    def search(cell: str) -> tuple[str, Path]:
        *folders, last = clean_name(cell).casefold().split("/")
        fitting = _best_fitting(folders, called.get(last, []))
        if not fitting:
            raise LookupError("no file of this name lies in or below the manifest's folder")
        if len(fitting) > 1:
            raise LookupError(f"several files have this name: {some_of(fitting)}")
        return fitting[0], files[fitting[0]]

    return search


def _best_fitting(folders: list[str], names: Iterable[str]) -> list[str]:
    """The names whose own folders end as `folders` do, over the most levels."""
    by_depth: dict[int, list[str]] = {}
    for name in names:
        pairs = list(zip(reversed(folders), reversed(name.casefold().split("/")[:-1]), strict=False))
        if all(wanted == found for wanted, found in pairs):
            by_depth.setdefault(len(pairs), []).append(name)
    return by_depth[max(by_depth)] if by_depth else []


def _by_folded_name(files: dict[str, Path]) -> dict[str, list[Path]]:
    """The files by lower-case name. Manifests written on Windows or macOS often get the case wrong unnoticed."""
    folded: dict[str, list[Path]] = {}
    for name, path in files.items():
        folded.setdefault(clean_name(name).casefold(), []).append(path)
    return folded


def _only(folded: dict[str, list[Path]], name: str) -> Path:
    matches = folded.get(clean_name(name).casefold(), [])
    if not matches:
        raise LookupError("the file does not exist (paths count from the manifest's folder)")
    if len(matches) > 1:
        raise LookupError("several files have this name but for letter case")
    return matches[0]
