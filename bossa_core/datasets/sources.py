"""Decide what kind of thing a source is, and have the right reader list it."""

import os
from pathlib import Path

from bossa_core.datasets import saved
from bossa_core.datasets.builtin import catalogue
from bossa_core.datasets.cached_files import generated_folder
from bossa_core.datasets.layouts import trees
from bossa_core.datasets.layouts.choices import apply_rules, label_options, needs_label_rule
from bossa_core.datasets.layouts.cleaned import list_cleaned
from bossa_core.datasets.layouts.detection import list_table, list_tree
from bossa_core.datasets.layouts.listing import Listing, clean_name
from bossa_core.datasets.layouts.rules import check_rule
from bossa_core.datasets.spec import ROLES, DatasetSpec
from bossa_core.datasets.typed_paths import typed_path
from bossa_core.errors import InputError
from bossa_core.progress import Progress, no_progress
from bossa_core.storage.outputs import CLEANED_MANIFEST
lazy from bossa_core.datasets.layouts.archives import unpack


def resolve_spec(spec: DatasetSpec) -> DatasetSpec:
    """The same request in a form that holds from any working folder and after a saved dataset is renamed.

    The source becomes a catalogue name, a saved dataset's id or an absolute path. A saved dataset's own
    classes and rules apply unless `spec` chooses others. Later changes to them do not reach the result.
    """
    source = _resolved_source(spec.source)
    if source in catalogue.names() or Path(source).is_absolute():
        return spec.model_copy(update={"source": source, "saved_choices": True})
    if spec.saved_choices:
        record = saved.get(source)
        rules: dict[str, str] = {role: getattr(record, role) for role in ROLES if getattr(spec, role) == "auto"}
        # The saved classes are those of the saved label rule.
        classes = spec.classes or (record.classes if spec.label in ("auto", record.label) else ())
        spec = spec.model_copy(update={"classes": classes, **rules})
    return spec.model_copy(update={"source": source, "saved_choices": False})


def is_removed(source: str) -> bool:
    """Whether a source that `resolve_spec` gave is a saved dataset which is no longer here."""
    return source.startswith("saved-") and not saved.find(source)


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
        f"There is no dataset, folder or file named {source!r}. Give a folder, a zip, a table, "
        f"a saved dataset, or one of: {', '.join(catalogue.names())}."
    )


def list_dataset(spec: DatasetSpec, progress: Progress = no_progress) -> Listing:
    """The labelled files of a spec that `resolve_spec` gave, under its rules."""
    for role, rule in spec.rules().items():
        check_rule(role, rule)
    listing = list_source(spec.source, progress)
    rules = spec.rules()
    if rules["label"] == "auto" and needs_label_rule(listing) and saved.predates_label_rules(spec.source):
        rules["label"] = next((rule for rule in label_options(listing) if rule.startswith("folder:")), "auto")
    apply_rules(listing, rules)
    return listing


def list_source(source: str, progress: Progress = no_progress) -> Listing:
    """The files of a source that `resolve_spec` gave, as they read by default: some or all may have no class."""
    if source in catalogue.names():
        return catalogue.list_entry(source, progress)
    record = None if Path(source).is_absolute() else saved.get(source)
    path = record.location if record else Path(source)
    name = record.name if record else clean_name(path.name)
    try:
        is_folder = path.is_dir()
        listing = list_tree(name, trees.walk(path), path, progress) if is_folder else _list_file(path, name, progress)
    except FileNotFoundError as error:
        raise InputError(f"{name} is no longer at {path}. Was it moved, or is its drive not connected?") from error
    except OSError as error:
        raise InputError(f"Cannot read {error.filename or path}: {error.strerror}.") from error
    listing.name = record.name if record else listing.name
    if any(file.path.is_relative_to(generated_folder()) for file in listing.entries[:1]):
        listing.origin = listing.origin or str(path)
    return listing


def _list_file(path: Path, name: str, progress: Progress) -> Listing:
    suffix = path.suffix.lower()
    if suffix == ".csv" and CLEANED_MANIFEST.matches(path):
        return list_cleaned(path, lambda source: list_source(_resolved_source(source), progress), progress)
    if suffix in trees.TABLE_SUFFIXES:
        return list_table(path, progress)
    if suffix != ".zip":
        path.stat()  # A missing file has a message of its own.
        raise InputError(
            f"{name} is not a folder, a zip or a table ({', '.join(trees.TABLE_SUFFIXES)}). If it is another kind of "
            "archive, unpack it first. If it is another kind of table, save it as CSV."
        )
    listing = list_tree(name, unpack(path, name, progress), None, progress)
    listing.name = clean_name(path.stem)
    return listing
