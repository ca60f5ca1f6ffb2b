"""Decide what kind of thing a source is, and have the right reader list it."""

import os
from pathlib import Path

from bossa_core.datasets import saved
from bossa_core.datasets.builtin import catalogue
from bossa_core.datasets.layouts import trees
from bossa_core.datasets.layouts.detection import list_tree
from bossa_core.datasets.layouts.file_search import on_disk
from bossa_core.datasets.layouts.listing import Listing, clean_name
from bossa_core.datasets.layouts.manifests import list_manifest
from bossa_core.datasets.spec import DatasetSpec
from bossa_core.datasets.typed_paths import typed_path
from bossa_core.errors import InputError
from bossa_core.progress import Progress, no_progress


def resolve_spec(spec: DatasetSpec) -> DatasetSpec:
    """The same request in a form that holds from any working folder and after a saved dataset is renamed.

    The source becomes a catalogue name, a saved dataset's id or an absolute path. A saved dataset's own
    classes and group apply unless `spec` chooses others. Later changes to them do not reach the result.
    """
    source = _resolved_source(spec.source)
    if source in catalogue.names() or Path(source).is_absolute():
        return spec.model_copy(update={"source": source, "saved_choices": True})
    if spec.saved_choices:
        record = saved.get(source)
        group = record.group if spec.group == "auto" else spec.group
        spec = spec.model_copy(update={"classes": spec.classes or record.classes, "group": group})
    return spec.model_copy(update={"source": source, "saved_choices": False})


def _resolved_source(typed: str) -> str:
    if not (source := typed.strip()):
        raise InputError("No dataset is chosen. Choose your copy of the images.")
    if source in catalogue.names() or ((record := saved.find(source)) and record.id == source):
        return source
    if os.path.lexists(path := typed_path(typed)):
        return str(path)
    if source.casefold() in catalogue.names():
        return source.casefold()
    if record or source.startswith("saved-"):
        return saved.get(source).id
    raise InputError(
        f"There is no dataset, folder or file named {source!r}. Give a folder, a zip, a CSV manifest, "
        f"a saved dataset, or one of: {', '.join(catalogue.names())}."
    )


def list_source(source: str, progress: Progress = no_progress) -> Listing:
    """The labelled files of a source that `resolve_spec` gave."""
    if source in catalogue.names():
        return catalogue.list_entry(source, progress)
    record = None if Path(source).is_absolute() else saved.get(source)
    path = record.location if record else Path(source)
    name = record.name if record else clean_name(path.name)
    try:
        listing = (
            list_tree(name, trees.walk(path), confined=False) if path.is_dir() else _list_file(path, name, progress)
        )
    except FileNotFoundError as error:
        raise InputError(f"{name} is no longer at {path}. Was it moved, or is its drive not connected?") from error
    except OSError as error:
        raise InputError(f"Cannot read {error.filename or path}: {error.strerror}.") from error
    listing.name = record.name if record else listing.name
    return listing


def _list_file(path: Path, name: str, progress: Progress) -> Listing:
    suffix = path.suffix.lower()
    if suffix in trees.TABLE_SUFFIXES:
        folder = path.parent
        return list_manifest(path, clean_name(path.name), on_disk(folder), lambda: trees.media_of(trees.walk(folder)))
    if suffix in trees.WORKBOOK_SUFFIXES:
        raise InputError(f"{name} is a workbook. Save its sheet as CSV, and give that file.")
    if suffix != ".zip":
        path.stat()  # A missing file has a message of its own.
        raise InputError(
            f"{name} is not a folder, a zip or a CSV manifest. If it is another kind of archive, unpack it first."
        )
    from bossa_core.datasets.layouts.archives import unpack

    listing = list_tree(name, unpack(path, name, progress), confined=True)
    listing.name, listing.origin = clean_name(path.stem), str(path)
    return listing
