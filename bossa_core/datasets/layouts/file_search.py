"""Which file a manifest's row means: the one at its path, or the one of its name."""

import functools
import os
import posixpath
import re
import urllib.parse
from collections import defaultdict
from collections.abc import Callable, Sequence
from pathlib import Path, PureWindowsPath

from bossa_core.datasets import limits
from bossa_core.datasets.dataset import Part
from bossa_core.datasets.layouts.listing import clean_name, shared_folder
from bossa_core.datasets.layouts.split_names import part_named, part_of_table, part_within
from bossa_core.datasets.layouts.trees import Tree, is_outside

Locate = Callable[[str], Path]  # From a tidied path cell. Raises LookupError with the reason if no file fits.
Search = Callable[[str], list[str]]  # From a tidied path cell to the names of all files that fit.
_SAMPLE_BYTES, _MOST_COPIES = 4096, 3
_UPLOAD_PREFIX = re.compile(r"^[\da-f]{8}-")  # Label Studio puts it before the name of every upload.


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


class FileIndex:
    """Finds images and videos by name, for tables whose paths lead to no file. They are listed on first need."""

    def __init__(self, media: Callable[[], dict[str, Path]]) -> None:
        self._media = media
        self._in_part = functools.cache(self._files_in_part)

    @functools.cached_property
    def files(self) -> dict[str, Path]:
        return self._media()

    def by_ending(self, table: str) -> Search:
        """A search for bare names, names without their suffix, and paths from another computer.

        The shorter of the cell and the file's path must end the other, so `cat/1.png` never means `dog/1.png`.
        """
        home = shared_folder([table]).casefold()
        homes = ["", *(home[: slash.end()] for slash in re.finditer("/", home))]

        def fitting(cell: str) -> list[str]:
            levels = cell.casefold().split("/")
            for ending in ("/".join(levels[start:]) for start in range(len(levels))):
                if len(ending) == len(cell.casefold()) and ending in self._endings:
                    return self._endings[ending]
                for whole in (f"/{folder}{ending}" for folder in reversed(homes)):
                    if whole in self._endings:
                        return self._endings[whole]
            return []

        return self._search(table, fitting)

    def by_stem(self, table: str) -> Search:
        """A search by the file's own name alone, for URLs, a labelling tool's paths, and files that were converted."""

        def fitting(cell: str) -> list[str]:
            *folders, last = urllib.parse.unquote(re.sub(r"\?(?!d=).*", "", cell)).split("/")
            stem = _UPLOAD_PREFIX.sub("", _stem(last))
            names = self._stems.get(_stem(last)) or self._stems.get(stem, [])
            parts = set(filter(None, map(part_named, folders)))
            return [name for name in names if not parts or set(filter(None, map(part_named, name.split("/")))) <= parts]

        return self._search(table, fitting)

    def _search(self, table: str, fitting: Callable[[str], list[str]]) -> Search:
        home, part = shared_folder([table]), part_of_table(table)

        @functools.cache
        def search(cell: str) -> list[str]:
            names = fitting(clean_name(cell))
            # The files of `train` and `test` are often numbered alike, and `train.csv` means only the first.
            if names and part and (own := self._in_part(part)):
                names = [name for name in names if name in own]
            return [name for name in names if name.startswith(home)] or names

        return search

    def _files_in_part(self, part: Part) -> set[str]:
        return {name for name in self.files if part in map(part_within, name.split("/")[:-1])}

    @functools.cached_property
    def _endings(self) -> dict[str, list[str]]:
        """The files by each ending of their paths, with and without the suffix. A whole path begins with a slash."""
        endings = defaultdict(list)
        for name in self.files:
            for spelling in {name.casefold(), posixpath.splitext(name.casefold())[0]}:
                levels = spelling.split("/")
                for ending in (f"/{spelling}", *("/".join(levels[start:]) for start in range(len(levels)))):
                    endings[ending].append(name)
        return dict(endings)

    @functools.cached_property
    def _stems(self) -> dict[str, list[str]]:
        stems = defaultdict(list)
        for name in self.files:
            stems[_stem(posixpath.basename(name))].append(name)
        return dict(stems)


def are_copies(paths: Sequence[Path]) -> bool:
    """Whether a few namesakes are one file, as in a download that holds its images twice. Samples of each decide."""

    def samples(path: Path) -> tuple[int | bytes, ...]:
        size = path.stat().st_size
        with path.open("rb") as file:
            return size, *(file.read(_SAMPLE_BYTES) for at in range(4) if file.seek(size * at // 4) >= 0)

    try:
        return len(paths) <= _MOST_COPIES and all(map(Path.is_file, paths)) and len(set(map(samples, paths))) == 1
    except OSError:
        return False


def _stem(name: str) -> str:
    """A file's name without its suffix, and without the leading zeros that a spreadsheet drops from a number."""
    stem = re.sub(r"\.[a-z][a-z\d]{1,3}$", "", name.casefold())
    return stem.lstrip("0") or "0" if stem.isdecimal() else stem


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
