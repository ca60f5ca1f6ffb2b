"""A manifest's rows as files: `path`, `label`, and optionally `split` and `group`."""

import contextlib
import dataclasses
import posixpath
import re
import unicodedata
from collections import Counter
from collections.abc import Callable, Mapping
from pathlib import Path

from bossa_core.datasets.dataset import Caution, Part, Skipped
from bossa_core.datasets.layouts.file_search import Locate, by_name
from bossa_core.datasets.layouts.listing import ListedFile, Listing, clean_name, shared_folder
from bossa_core.datasets.layouts.split_names import part_named, part_of_table
from bossa_core.datasets.layouts.tables import Table, read_table
from bossa_core.datasets.layouts.trees import Tree
from bossa_core.errors import InputError
from bossa_core.wording import counted, some_of

_PATIENT = re.compile(r"(patient|subject|participant)[\W_]*(id)?", re.IGNORECASE)
_MISSING = ("NA", "#N/A")  # How R and Excel write an empty cell.


def list_manifest(path: Path, name: str, locate: Locate, nearby: Callable[[], Tree]) -> Listing:
    """The files that a table lists. When no row's path leads to one, they are sought by name among those `nearby`."""
    table = read_table(path, name)
    if not table.rows:
        raise InputError(f"{name} has a header but no rows.")
    listing = Listing(Path(name).stem, [], columns=table.columns)
    cells = [_tidy(row[table.roles["path"]]) for _, row in table.rows]
    search = None if any(_leads_to_file(cell, locate) for cell in cells) else by_name(nearby(), name)
    patient_column = next((column for column in table.columns if _PATIENT.fullmatch(column)), None)
    for (line, row), cell, file_name, parts, group in zip(
        table.rows,
        cells,
        _names(cells, path.parent),
        _parts(table, name, listing),
        _groups(table, listing),
        strict=True,
    ):
        label = clean_name(row[table.roles["label"]])
        try:
            if not cell or not label:
                raise LookupError(f"line {line} of {name} has no {'label' if cell else 'path'}")
            found = search(cell) if search else (file_name, locate(cell))
            patient = row[patient_column] if patient_column else ""
            listing.entries.append(ListedFile(*found, label, parts, group, patient, row))
        except LookupError as problem:
            listing.skipped.append(Skipped(file_name or name, str(problem)))
    if search and listing.entries:
        fact = "The manifest's paths lead to no file as written, so the files were found by name"
        listing.cautions.append(Caution(fact, name))
    return _settled(listing)


def join_parts(tables: Mapping[str, Listing]) -> Listing:
    """`train.csv`, `test.csv` and the like as one listing with their split."""
    joined, home = Listing("", []), shared_folder(tables)
    for file, listing in tables.items():
        folder = posixpath.dirname(file.removeprefix(home))
        parts = (part_of_table(file) or "unused",)
        joined.entries += [
            dataclasses.replace(entry, name=posixpath.join(folder, entry.name), parts=entry.parts or parts)
            for entry in listing.entries
        ]
        joined.skipped += [Skipped(posixpath.join(folder, each.path), each.reason) for each in listing.skipped]
        joined.cautions += listing.cautions
        joined.columns = tuple(dict.fromkeys(joined.columns + listing.columns))
    return _settled(joined)


def _leads_to_file(cell: str, locate: Locate) -> bool:
    with contextlib.suppress(LookupError, OSError):
        return locate(cell).is_file()
    return False


def _groups(table: Table, listing: Listing) -> list[str]:
    """Each row's group. `NA` counts as one: it may be a real name, and keeping its rows together leaks nothing."""
    column = table.roles.get("group")
    values = [row[column] if column else "" for _, row in table.rows]
    listing.cautions += [
        Caution(f"The {count:,} rows whose {column} is {word} form one group. If it is unknown, leave them blank")
        for word in _MISSING
        if (count := values.count(word)) > 1
    ]
    return values


def _tidy(cell: str) -> str:
    return cell and posixpath.normpath(cell.replace("\\", "/"))


def _names(cells: list[str], folder: Path) -> list[str]:
    """Each row's file name. Absolute paths lose their common start, so that results hide the user's folders."""
    prefix = f"{folder.as_posix()}/"
    if not all(cell.startswith(prefix) for cell in cells if Path(cell).is_absolute()):
        prefix = shared_folder(cell for cell in cells if Path(cell).is_absolute())
    return [clean_name(cell.removeprefix(prefix)) for cell in cells]


def _parts(table: Table, name: str, listing: Listing) -> list[tuple[Part, ...]]:
    column = table.roles.get("split", "")
    values = [row[column] if column and row[column] not in _MISSING else "" for _, row in table.rows]
    if not any(map(part_named, values)) and (column.casefold() != "split" or not any(values)):
        if any(values):
            fact = f"The column {column} holds no train, val or test, so it is not used as a split"
            listing.cautions.append(Caution(fact))
        return [()] * len(values)
    for (line, _), value in zip(table.rows, values, strict=True):
        if value and not part_named(value):
            raise InputError(f"{name}, line {line}: the split is {value!r}. Use train, val, test or unused.")
    if blank := [str(line) for (line, _), value in zip(table.rows, values, strict=True) if not value]:
        fact = "Rows with no split are left out of the given split"
        listing.cautions.append(Caution(fact, f"lines {some_of(blank)}", scope="split"))
    return [(part_named(value) or "unused",) for value in values]


def _settled(listing: Listing) -> Listing:
    """The listing with one spelling for each label, and without repeated rows.

    Typed labels such as Hand, HAND and "hand." are one class. Codes such as A and a, or Aa and AA, are not.
    A file listed again in another way is a duplicate, under a name of its own.
    """
    spellings: dict[str, list[str]] = {}
    for label, _ in Counter(entry.label for entry in listing.entries).most_common():
        word = " ".join(unicodedata.normalize("NFKC", label).casefold().split()).removesuffix(".")
        spellings.setdefault(word if len(word) > 2 else label, []).append(label)
    usual = {label: labels[0] for labels in spellings.values() for label in labels}
    for entry in listing.entries:
        entry.label = usual[entry.label]
    if merged := [" / ".join(labels) for labels in spellings.values() if len(labels) > 1]:
        listing.cautions.append(Caution("Spellings of one label are read as one class", some_of(merged)))
    distinct = list({(entry.path, entry.label, entry.parts, entry.group): entry for entry in listing.entries}.values())
    if repeats := len(listing.entries) - len(distinct):
        listing.cautions.append(Caution(f"Left out: {counted(repeats, 'repeated row')} of the manifest"))
    seen: Counter[str] = Counter()
    for entry in distinct:
        seen[entry.name] += 1
        if seen[entry.name] > 1:
            entry.name += f" ({seen[entry.name]})"
    return dataclasses.replace(listing, entries=distinct)
