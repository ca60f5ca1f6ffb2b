"""Decide how a folder or an unpacked zip is laid out: as MURA, by a manifest inside it, or in class folders."""

import os
from pathlib import PurePosixPath

from bossa_core.datasets.dataset import Caution, Skipped, reasons_of
from bossa_core.datasets.layouts.file_search import in_archive, on_disk
from bossa_core.datasets.layouts.folders import list_folders
from bossa_core.datasets.layouts.listing import Listing, shared_folder
from bossa_core.datasets.layouts.manifests import join_parts, list_manifest
from bossa_core.datasets.layouts.mura import list_mura
from bossa_core.datasets.layouts.split_names import part_of_table
from bossa_core.datasets.layouts.tables import NotAManifestError
from bossa_core.datasets.layouts.trees import Tree, media_of
from bossa_core.errors import InputError
from bossa_core.storage.outputs import PREDICTIONS

_MANIFEST_SUFFIXES = (".csv", ".tsv")
_NEARLY_ALL = 0.9
_TABLES_TRIED = 20  # Some datasets keep a table of annotations beside every image.
_PROBLEMS_TOLD = 3

Files = tuple[str, ...]  # One manifest, or one for each part of a split.


def list_tree(name: str, tree: Tree, *, confined: bool) -> Listing:
    """The labelled files of a folder or zip. `confined` keeps a manifest in it from naming any file outside."""
    media = media_of(tree)
    if mura := list_mura(name, media):
        return mura
    by_folders = list_folders(name, media)
    has_classes = len({entry.label for entry in by_folders.entries}) > 1
    tables, problems = _manifests_in(tree, media, confined)
    if problems and not tables and not has_classes:
        raise InputError(" ".join(problems))
    manifests = _with_parts_joined(tables)
    fitting = [files for files in manifests if all(map(_is_called_manifest, files))] or [
        files for files, listing in manifests.items() if not has_classes or _supersedes(listing, by_folders)
    ]
    if len(fitting) == 1:
        listing = _adopt(name, fitting[0], manifests[fitting[0]], media)
        listing.cautions += [Caution("A table is not used", problem.removesuffix(".")) for problem in problems]
        return listing
    if fitting and not has_classes:
        raise InputError(f"{name} holds several manifests: {', '.join(tables)}. Name the one to use manifest.csv.")
    if not by_folders.entries:
        found = "no class folders" if media.files else "no images or videos"
        skipped = f" Skipped: {reasons_of(tree.skipped)}." if tree.skipped else ""
        raise InputError(
            f"{name} holds {found}. Put each class's files in a folder of its own, or add a manifest.csv "
            f"with the columns path and label.{skipped}"
        )
    unused = [*problems, *(f"to use {file}, name it manifest.csv" for file in tables)]
    fact = "The classes come from the folders, not from a table beside them"
    by_folders.cautions += [Caution(fact, problem.removesuffix(".")) for problem in unused]
    return by_folders


def _supersedes(manifest: Listing, by_folders: Listing) -> bool:
    """Whether a table wins over class folders. One that leaves out many files, or their split, is a by-product."""
    if len(manifest.entries) < _NEARLY_ALL * len(by_folders.entries):
        return False
    return bool(manifest.entries[0].parts) or not by_folders.entries[0].parts


def _may_be_manifest(file: str) -> bool:
    """Whether a file is a table, other than a competition's sample submission with its made-up labels."""
    return file.lower().endswith(_MANIFEST_SUFFIXES) and "submission" not in PurePosixPath(file).name.lower()


def _is_called_manifest(file: str) -> bool:
    return PurePosixPath(file).stem.casefold() == "manifest"


def _manifests_in(tree: Tree, media: Tree, confined: bool) -> tuple[dict[str, Listing], list[str]]:
    """The tables that read as manifests, and what is wrong with those that only begin like one."""
    for skipped in tree.skipped:
        if _may_be_manifest(skipped.path) and _is_called_manifest(skipped.path):  # The folders may give other classes.
            raise InputError(f"Cannot read {skipped.path}: {skipped.reason}.")
    # Unlike Path's, this test takes a file that cannot be reached for no file.
    tables = [file for file, path in tree.files.items() if _may_be_manifest(file) and os.path.isfile(path)]  # noqa: PTH113
    tables.sort(key=lambda file: (not _is_called_manifest(file), file.count("/"), file))
    listings, problems = {}, []
    for file in tables[:_TABLES_TRIED]:
        path = tree.files[file]
        locate = in_archive(tree, file) if confined else on_disk(path.parent)
        try:
            listing = list_manifest(path, file, locate, lambda: media)
            if not listing.entries:
                raise InputError(f"{file} lists no usable file. Skipped: {reasons_of(listing.skipped)}.")
            listings[file] = listing
        except (InputError, OSError) as error:
            if _is_called_manifest(file) and not PREDICTIONS.matches(path):
                raise
            if isinstance(error, OSError):
                problems.append(f"Cannot read {file}: {error.strerror}.")
            elif not isinstance(error, NotAManifestError):
                problems.append(str(error))
    return listings, problems[:_PROBLEMS_TOLD]


def _with_parts_joined(tables: dict[str, Listing]) -> dict[Files, Listing]:
    """The manifests by their files. Tables named for different parts, such as `train.csv` and `test.csv`, make one."""
    files = tuple(file for file in tables if part_of_table(file))
    if not 1 < len(files) == len(set(map(part_of_table, files))):
        return {(file,): listing for file, listing in tables.items()}
    others: dict[Files, Listing] = {(file,): listing for file, listing in tables.items() if file not in files}
    return others | {files: join_parts({file: tables[file] for file in files})}


def _adopt(name: str, files: Files, listing: Listing, media: Tree) -> Listing:
    """The manifest's listing, with the files that it leaves out named too."""
    file = " + ".join(files)
    listing.name = name
    listing.description = f"As listed in {file}."
    listed = {entry.path for entry in listing.entries}
    named = {skipped.path for skipped in listing.skipped}
    prefix = shared_folder(files)
    others = [Skipped(other, f"{file} does not list it") for other, path in media.files.items() if path not in listed]
    for skipped in [*media.skipped, *others]:
        if (inner := skipped.path.removeprefix(prefix)) not in named:
            listing.skipped.append(Skipped(inner, skipped.reason))
    return listing
