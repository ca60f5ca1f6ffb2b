"""Decide how a folder, an unpacked zip or a table file is laid out, and list it."""

import contextlib
import functools
import os
import posixpath
import re
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path, PurePosixPath

from bossa_core.datasets.dataset import reasons_of
from bossa_core.datasets.layouts.columns import NEARLY_ALL
from bossa_core.datasets.layouts.file_search import FileIndex, Locate, in_archive, on_disk
from bossa_core.datasets.layouts.folders import list_folders, without_annotations
from bossa_core.datasets.layouts.joins import join_tables
from bossa_core.datasets.layouts.listing import Listing, UnusedTable, clean_name
from bossa_core.datasets.layouts.manifests import Manifest, NoFilesError, linked_manifest, read_manifest
from bossa_core.datasets.layouts.mura import list_mura
from bossa_core.datasets.layouts.split_names import family_of, part_within
from bossa_core.datasets.layouts.tables import read_tables
from bossa_core.datasets.layouts.trees import PROSE_NAMES, TABLE_SUFFIXES, Tree, is_clutter, media_of, walk
from bossa_core.errors import InputError
from bossa_core.progress import Progress
from bossa_core.storage.outputs import PREDICTIONS
from bossa_core.wording import some_of

_TABLES_TRIED = 300
_IMAGE_FOLDER = re.compile(r"image|img|jpe?g|png|photo|picture|scan|video|^data$", re.IGNORECASE)


def list_tree(name: str, tree: Tree, root: Path | None, progress: Progress) -> Listing:
    """The files of a folder at `root`, or of a zip, whose tables can name only the files that came with them."""
    media = media_of(tree)
    if mura := list_mura(name, media):
        return mura
    folders, index = list_folders(name, media), FileIndex(lambda: without_annotations(media).files)

    def locator(file: str) -> Locate:
        return on_disk(tree.files[file].parent) if root else in_archive(tree, file)

    tables, unused = _tables_in(tree, media)
    manifests = _one_version(_read_manifests(tables, locator, index, unused, progress), unused)
    if named := [manifest for manifest in manifests if _is_called_manifest(manifest.name)]:
        unused += [UnusedTable(each.name, f"{named[0].name} is used") for each in manifests if each not in named]
        listing = join_tables(name, named, folders, alone=True)
    else:
        if root and not manifests and len({file.label for file in folders.entries} - {""}) < 2:
            manifests = _manifests_beside(root, media, progress)
        listing = join_tables(name, manifests, folders, alone=False) if manifests else folders
    listing.unused += unused
    if not listing.entries:
        problems = "".join(f" {table.name} is not used: {table.reason}." for table in unused[:3])
        skipped = f" Skipped: {reasons_of(tree.skipped)}." if tree.skipped else ""
        raise InputError(f"{name} holds no images or videos.{problems}{skipped}")
    return listing


def list_table(path: Path, progress: Progress) -> Listing:
    """The files that a table given by itself names, or holds."""
    name = clean_name(path.name)
    if PREDICTIONS.matches(path):
        raise InputError(
            f"{name} holds a run's predictions, and is no manifest: it lists only what was tested. "
            "To make one of it, keep just its path and label columns."
        )
    unused: list[UnusedTable] = []
    for nearby in (_media_below, _media_beside):
        unused.clear()
        index = FileIndex(functools.partial(nearby, path.parent))
        if manifests := _read_manifests({name: path}, lambda _: on_disk(path.parent), index, unused, progress):
            listing = join_tables(clean_name(path.stem), manifests, alone=True)
            listing.unused += unused
            return listing
    raise InputError(" ".join(f"Cannot use {table.name}: {table.reason}." for table in unused[:3]))


def _media_below(folder: Path) -> dict[str, Path]:
    return without_annotations(media_of(walk(folder))).files


def _media_beside(folder: Path) -> dict[str, Path]:
    """The files of the image folders beside a table's folder. Other folders there may hold other datasets."""
    files: dict[str, Path] = {}
    with contextlib.suppress(OSError):
        for other in sorted(folder.parent.iterdir()):
            if other != folder and (_IMAGE_FOLDER.search(other.name) or part_within(other.name)):
                with contextlib.suppress(InputError):
                    files |= {f"{clean_name(other.name)}/{name}": path for name, path in _media_below(other).items()}
    return files


def _manifests_beside(root: Path, media: Tree, progress: Progress) -> list[Manifest]:
    """The tables beside a folder without classes, if they name nearly all its files, and by more than a number."""
    tree = Tree()
    with contextlib.suppress(OSError):
        tree.files = {
            clean_name(path.name): path for path in sorted(root.parent.iterdir()) if not is_clutter(path.name)
        }
    tables = {
        name: path for name, path in _tables_in(tree, media)[0].items() if not name.endswith((".npz", ".parquet"))
    }
    files = {f"{clean_name(root.name)}/{name}": path for name, path in media.files.items()}
    paths, manifests = set(files.values()), []
    for name, path in tables.items():
        with contextlib.suppress(InputError):
            manifests += _read_manifests(
                {name: path}, lambda _: on_disk(root.parent), FileIndex(files.copy), [], progress
            )
    for manifest in manifests:
        column = manifest.file_column
        manifest.entries = [
            file for file in manifest.entries if file.path in paths and not (file.cells or {})[column].isdecimal()
        ]
    listed = {file.path for manifest in manifests for file in manifest.entries}
    return [manifest for manifest in manifests if manifest.entries and len(listed) >= NEARLY_ALL * len(paths)]


def _one_version(manifests: list[Manifest], unused: list[UnusedTable]) -> list[Manifest]:
    """The tables without those that list another's files again in another format, as for EuroSAT's JPEGs and TIFFs."""
    kept: list[Manifest] = []
    firsts: dict[tuple[str, frozenset[str]], Manifest] = {}
    for manifest in manifests:
        folder, name = posixpath.split(manifest.name)
        stems = frozenset(
            posixpath.splitext(file.name.removeprefix(folder).lstrip("/"))[0] for file in manifest.entries
        )
        # Parts may well number their files alike.
        first = manifest if any(map(part_within, folder.split("/"))) else firsts.setdefault((name, stems), manifest)
        suffixes = [{posixpath.splitext(file.name)[1].lower() for file in each.entries} for each in (first, manifest)]
        if suffixes[0] & suffixes[1] or all(posixpath.basename(stem).isdecimal() for stem in stems):
            kept.append(manifest)
        else:
            reason = f"it lists the images of {first.name} in another format; for these, give its folder by itself"
            unused.append(UnusedTable(manifest.name, reason))
    return kept


def _is_called_manifest(file: str) -> bool:
    return PurePosixPath(file).name.casefold() in ("manifest.csv", "manifest.tsv")


def _tables_in(tree: Tree, media: Tree) -> tuple[dict[str, Path], list[UnusedTable]]:
    """The files that are worth reading as tables, the shallowest first, and those that are not."""
    for skipped in tree.skipped:
        if _is_called_manifest(skipped.path):  # The folders may give other classes.
            raise InputError(f"Cannot read {skipped.path}: {skipped.reason}.")
    # Unlike Path's, this test takes a file that cannot be reached for no file.
    names = [name for name in tree.files if name.lower().endswith(TABLE_SUFFIXES)]
    names = [name for name in names if not (name in media.files and name.lower().endswith(".txt"))]
    names = [name for name in names if os.path.isfile(tree.files[name])]  # noqa: PTH113
    names.sort(key=lambda name: (not _is_called_manifest(name), name.count("/"), name))
    images = {_stem(name) for name in media.files} if len(names) > 1 else set()
    tables: dict[str, Path] = {}
    unused = []
    for name in names:
        if _stem(name).split(".")[0] in PROSE_NAMES and name.lower().endswith(".txt"):
            continue
        if "submission" in _stem(name):
            unused.append(UnusedTable(name, "a sample submission has made-up labels"))
        elif _stem(name) in images and not name.lower().endswith((".csv", ".tsv")):
            unused.append(UnusedTable(name, "it describes one image"))
        elif name.lower().endswith(".npz") and media.files:
            unused.append(UnusedTable(name, "arrays are read only where there are no image files; give it by itself"))
        elif len(tables) == _TABLES_TRIED and not name.lower().endswith(".parquet"):
            unused.append(UnusedTable(name, f"only the first {_TABLES_TRIED} tables are read"))
        else:
            tables[name] = tree.files[name]
    return tables, unused


def _stem(name: str) -> str:
    return posixpath.splitext(posixpath.basename(name))[0].casefold()


def _read_manifests(
    files: Mapping[str, Path],
    locator: Callable[[str], Locate],
    index: FileIndex,
    unused: list[UnusedTable],
    progress: Progress,
) -> list[Manifest]:
    """The tables that name files. The others are added to `unused`, except that a `manifest.csv` has to read."""
    manifests, keyed, packed = [], [], []

    @contextlib.contextmanager
    def problems_of(name: str) -> Iterator[None]:
        try:
            yield
        except (InputError, OSError) as error:
            reason = f"it cannot be read ({error.strerror})" if isinstance(error, OSError) else str(error).rstrip(".")
            if _is_called_manifest(name):
                raise InputError(f"Cannot use {name}: {reason}.") from error
            unused.append(UnusedTable(name, reason))

    for name, path in files.items():
        tables = []
        with problems_of(name):
            # A run's predictions have a path and a label column too, whatever the file is called.
            tables = [] if PREDICTIONS.matches(path) else read_tables(path, name, progress)
        for table in tables:
            with problems_of(table.name):
                try:
                    manifests.append(read_manifest(table, locator(name), index))
                    packed += [name] * bool(table.images)
                except NoFilesError as error:
                    keyed.append((table, error))
    if len(set(map(family_of, packed))) > 1:
        raise InputError(f"There are several datasets here: {some_of(packed)}. Give one of them by itself.")
    direct = list(manifests)
    for table, problem in keyed:
        with problems_of(table.name):
            if (linked := linked_manifest(table, direct)) is None:
                raise problem
            manifests.append(linked)
    return manifests
