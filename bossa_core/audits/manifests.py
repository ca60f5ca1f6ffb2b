"""The cleaned manifest: a dataset's files with their labels, splits and groups, after the user's decisions."""

import os
import re
from collections.abc import Collection
from pathlib import Path
from typing import NamedTuple

import pandas as pd

from bossa_core.analysis.percentages import percent
from bossa_core.audits.copy_sets import file_positions
from bossa_core.datasets import saved
from bossa_core.datasets.builtin import catalogue
from bossa_core.datasets.dataset import Image
from bossa_core.datasets.digests import digest_of
from bossa_core.datasets.grouping import number_groups
from bossa_core.datasets.layouts.cleaned import SOURCE_COLUMN, split_column
from bossa_core.errors import InputError
from bossa_core.export.tables import to_csv
from bossa_core.storage import cache
from bossa_core.storage.outputs import CLEANED_MANIFEST
from bossa_core.wording import counted, some_of
lazy from bossa_core.audits.findings import Audit

_OWN_COLUMN = re.compile(rf"path|label|split(_\d+)?|group|audit_note|{SOURCE_COLUMN}", re.IGNORECASE)


class Decisions(NamedTuple):
    """What the user chose, as file names. With none, every file and label stays, and copies share a group."""

    relabel: Collection[str] = ()  # Suspects that get their suggested class.
    drop: Collection[str] = ()
    not_copies: Collection[str] = ()  # Files that keep the group that they had.

    def describe(self) -> str:
        relabelled, dropped = len(set(self.relabel) - set(self.drop)), len(set(self.drop))
        return f"{counted(relabelled, 'file')} relabelled and {dropped:,} dropped"


def cleaned_manifest(audit: Audit, decisions: Decisions, *, folder: Path | None = None, private: bool = False) -> bytes:
    """The manifest as CSV. Its `audit_note` column says what was found or changed for each file.

    Paths are relative for files in the `folder` that it will lie in, and else absolute. A `private` one shows no path
    of this computer, so it belongs in the folder of a copy of the dataset. Nor has it the further columns of the
    dataset's tables, which may hold paths and patients.
    """
    dataset, positions = audit.dataset, file_positions(audit.dataset)
    suspects = {suspect.path: suspect for suspect in audit.suspects}
    sets = {name: number for number, names in enumerate(audit.copies, 1) for name in names}
    relabel, drop, not_copies = map(set, decisions)
    for names, known, kind in (
        (relabel, suspects, "suspects"),
        (drop, positions, "files"),
        (not_copies, sets, "copies"),
    ):
        if unknown := sorted(map(str, names.difference(known))):
            raise InputError(f"These are not among the {kind} of {dataset.name}: {some_of(unknown)}.")
    sets = {name: number for name, number in sets.items() if name not in not_copies}
    links = [[dataset.groups[at], *([("set", sets[name])] if name in sets else [])] for name, at in positions.items()]
    further = [] if private else [column for column in dataset.columns if not _OWN_COLUMN.fullmatch(column)]
    rows = []
    for (name, at), group in zip(positions.items(), number_groups(links), strict=True):
        if name in drop:
            continue
        image = dataset.images[at]
        label, notes = image.label, [f"copies {sets[name]}"] if name in sets else []
        if name in relabel:
            label = suspects[name].suggested
            notes.append(f"relabelled from {image.label}")
        elif suspect := suspects.get(name):
            notes.append(f"suspect: {percent(suspect.probability)} likely, and looks like {suspect.suggested}")
        source = image.origin if not private or image.origin in catalogue.names() else ""
        rows.append(
            {"path": _path(image, folder, by_name=private or bool(source)), "label": label}
            | {split_column(number): split[at] for number, split in enumerate(dataset.splits, 1)}
            | {"group": group + 1, "audit_note": "; ".join(notes)}
            | ({SOURCE_COLUMN: source} if source else {})
            | {column: (image.cells or {}).get(column, "") for column in further}
        )
    if not rows:
        raise InputError("Every file is dropped, so there is no manifest to write.")
    return to_csv(pd.DataFrame(rows))


def check_destination(path: Path, source: str) -> None:
    """Raise InputError if a manifest at `path` would lose something, or change the dataset of this resolved source."""
    CLEANED_MANIFEST.check(path)
    if not path.suffix:
        raise InputError(f"Cannot write {path}: end its name with .csv, so that it can be read as a dataset.")
    location = record.location if (record := saved.find(source)) else Path(source)
    if location.is_absolute() and path.resolve().is_relative_to(location.resolve()):
        raise InputError(f"Cannot write {path}: that would change the dataset that is audited. Write it beside that.")
    if path.exists() and (content := path.read_bytes()) and not cache.contains(_written_key(content)):
        raise InputError(f"Cannot write {path}: it may have been edited, so it is left as it is. Choose another name.")


def write_manifest(audit: Audit, decisions: Decisions, path: Path) -> None:
    """Write the cleaned manifest. It replaces only one that is still as it was written."""
    check_destination(path, audit.source)
    content = cleaned_manifest(audit, decisions, folder=Path(os.path.abspath(path)).parent)  # noqa: PTH100
    CLEANED_MANIFEST.write(path, content)
    cache.put_json(_written_key(content), True)


def _written_key(content: bytes) -> str:
    return f"manifest-{digest_of(content)}"


def _path(image: Image, folder: Path | None, *, by_name: bool) -> str:
    if not by_name and not (folder and image.path.is_relative_to(folder)):
        return image.path.as_posix()
    relative = image.path.relative_to(folder).as_posix() if folder and not by_name else image.name
    # A spreadsheet would run a name such as `=1.png`, and the reader would expand `~`.
    return relative if relative[0].isalnum() else f"./{relative}"
