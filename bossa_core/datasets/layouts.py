"""Decide how a folder or an unpacked zip is laid out: as MURA, by a manifest inside it, or in class folders."""

from pathlib import PurePosixPath

from bossa_core.datasets.folders import list_folders
from bossa_core.datasets.listing import Listing
from bossa_core.datasets.model import Skipped
from bossa_core.datasets.mura import list_mura
from bossa_core.datasets.trees import Tree, media_of
from bossa_core.errors import InputError

_MANIFEST_SUFFIXES = (".csv", ".tsv")
_NEARLY_ALL = 0.9
_TABLES_TRIED = 20  # Some datasets keep a table of annotations beside every image.


def list_tree(name: str, tree: Tree, *, confined: bool) -> Listing:
    """`confined` keeps a manifest inside the tree from naming any file outside it."""
    media = media_of(tree)
    if mura := list_mura(name, media):
        return mura
    by_folders = list_folders(name, media)
    has_classes = len({entry.label for entry in by_folders.entries}) > 1
    manifests, problems = _manifests_in(tree, confined)
    if problems and not manifests and not has_classes:
        raise InputError(problems[0])
    fitting = {
        file: listing for file, listing in manifests.items() if not has_classes or _supersedes(listing, by_folders)
    }
    fitting = {file: listing for file, listing in manifests.items() if _is_called_manifest(file)} or fitting
    if len(fitting) == 1:
        return _adopt(name, *fitting.popitem(), media)
    if fitting and not has_classes:
        raise InputError(f"{name} holds several manifests: {', '.join(fitting)}. Name the one to use manifest.csv.")
    if not by_folders.entries:
        found = "no class folders" if media.files else "no images or videos"
        raise InputError(
            f"{name} holds {found}. Put each class's files in a folder of its own, or add a manifest.csv "
            "with the columns path and label."
        )
    by_folders.warnings += [f"The classes come from the folders. {problem}" for problem in problems]
    by_folders.warnings += [
        f"The classes come from the folders, not from {file}. To use that file, name it manifest.csv."
        for file in manifests
    ]
    return by_folders


def _supersedes(manifest: Listing, by_folders: Listing) -> bool:
    """Beside class folders, a table that leaves out many files, or their split, is a by-product and not the dataset."""
    if len(manifest.entries) < _NEARLY_ALL * len(by_folders.entries):
        return False
    return bool(manifest.entries[0].parts) or not by_folders.entries[0].parts


def _is_called_manifest(file: str) -> bool:
    return PurePosixPath(file).stem.casefold() == "manifest"


def _manifests_in(tree: Tree, confined: bool) -> tuple[dict[str, Listing], list[str]]:
    """The tables that read as manifests, and what is wrong with those that only begin like one."""
    tables = [file for file, path in tree.files.items() if file.lower().endswith(_MANIFEST_SUFFIXES) and path.is_file()]
    listings, problems = {}, []
    for file in sorted(tables, key=lambda file: (not _is_called_manifest(file), file.count("/"), file))[:_TABLES_TRIED]:
        from bossa_core.datasets.manifests import in_archive, list_manifest, on_disk
        from bossa_core.datasets.tables import NoHeaderError

        path = tree.files[file]
        try:
            listings[file] = list_manifest(path, file, in_archive(tree, file) if confined else on_disk(path.parent))
        except InputError as error:
            if _is_called_manifest(file):
                raise
            if not isinstance(error, NoHeaderError):
                problems.append(str(error))
    return listings, problems


def _adopt(name: str, file: str, listing: Listing, media: Tree) -> Listing:
    """The manifest's listing, with the files that it leaves out named too."""
    listing.name = name
    listing.description = f"As listed in {file}."
    listed = {entry.path for entry in listing.entries}
    named = {skipped.path for skipped in listing.skipped}
    prefix = file[: file.rfind("/") + 1]
    others = [Skipped(other, f"{file} does not list it") for other, path in media.files.items() if path not in listed]
    for skipped in [*media.skipped, *others]:
        if (inner := skipped.path.removeprefix(prefix)) not in named:
            listing.skipped.append(Skipped(inner, skipped.reason))
    return listing
