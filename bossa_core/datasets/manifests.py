"""A manifest's rows as files: `path`, `label`, and optionally `split` and `group`."""

import functools
import os
import posixpath
import re
import unicodedata
from collections import Counter
from collections.abc import Callable
from pathlib import Path

from bossa_core.datasets.cautions import counted, some_of
from bossa_core.datasets.listing import Entry, Listing, clean_name
from bossa_core.datasets.model import Part, Skipped
from bossa_core.datasets.parts import part_named
from bossa_core.datasets.tables import Table, read_table
from bossa_core.datasets.trees import Tree, is_outside
from bossa_core.errors import InputError

# Finds the file that a tidied path cell means, or raises LookupError with the reason.
Locate = Callable[[str], Path]
_PATIENT = re.compile(r"(patient|subject|participant)[\W_]*(id)?", re.IGNORECASE)
_NOT_FOUND = "the file does not exist (paths count from the manifest's folder)"


def list_manifest(path: Path, name: str, locate: Locate) -> Listing:
    table = read_table(path, name)
    if not table.rows:
        raise InputError(f"{name} has a header but no rows.")
    listing = Listing(Path(name).stem, [], columns=table.columns)
    cells = [_tidy(row[table.roles["path"]]) for _, row in table.rows]
    names = _names(cells, path.parent)
    patient_column = next((column for column in table.columns if _PATIENT.fullmatch(column)), None)
    for (line, row), cell, file_name, parts in zip(table.rows, cells, names, _parts(table, name, listing), strict=True):
        label = clean_name(row[table.roles["label"]])
        try:
            if not cell or not label:
                raise LookupError(f"line {line} of {name} has no {'label' if cell else 'path'}")
            group = row[table.roles["group"]] if "group" in table.roles else ""
            patient = row[patient_column] if patient_column else ""
            listing.entries.append(Entry(file_name, locate(cell), label, parts, group, patient, row))
        except LookupError as problem:
            listing.skipped.append(Skipped(file_name or name, str(problem)))
    _settle_spellings(listing)
    _settle_repeats(listing)
    return listing


def on_disk(folder: Path) -> Locate:
    """For the user's own manifest, whose paths may lead anywhere."""

    @functools.cache
    def children(parent: Path) -> dict[str, list[Path]]:
        try:
            return _by_folded_name({child.name: child for child in parent.iterdir()})
        except OSError:
            return {}

    def spelled_on_disk(path: Path) -> Path:
        if os.path.lexists(path) or path.parent == path:
            return path
        return _only(children(spelled_on_disk(path.parent)), path.name)

    return lambda cell: spelled_on_disk(folder / os.path.expanduser(cell))  # noqa: PTH111


def in_archive(tree: Tree, manifest: str) -> Locate:
    """For a manifest that came in an archive or an upload. It can name only the files that came with it."""
    folded = _by_folded_name(tree.files)

    def locate(cell: str) -> Path:
        name = posixpath.normpath(posixpath.join(posixpath.dirname(manifest), clean_name(cell)))
        if is_outside(name):
            raise LookupError("its path leads outside the archive")
        return tree.files.get(name) or _only(folded, name)

    return locate


def _by_folded_name(files: dict[str, Path]) -> dict[str, list[Path]]:
    """Windows and macOS ignore letter case, so manifests written there often get it wrong unnoticed."""
    folded: dict[str, list[Path]] = {}
    for name, path in files.items():
        folded.setdefault(clean_name(name).casefold(), []).append(path)
    return folded


def _only(folded: dict[str, list[Path]], name: str) -> Path:
    matches = folded.get(clean_name(name).casefold(), [])
    if len(matches) != 1:
        raise LookupError("several files have this name but for letter case" if matches else _NOT_FOUND)
    return matches[0]


def _tidy(cell: str) -> str:
    return cell and posixpath.normpath(cell.replace("\\", "/"))


def _names(cells: list[str], folder: Path) -> list[str]:
    """Absolute paths lose their common start, so that results do not reveal the user's folders."""
    prefix = f"{folder.as_posix()}/"
    if not all(cell.startswith(prefix) for cell in cells if Path(cell).is_absolute()):
        shared = os.path.commonprefix([cell for cell in cells if Path(cell).is_absolute()])  # noqa: RUF071
        prefix = shared[: shared.rfind("/") + 1]
    return [clean_name(cell.removeprefix(prefix)) for cell in cells]


def _parts(table: Table, name: str, listing: Listing) -> list[tuple[Part, ...]]:
    column = table.roles.get("split", "")
    values = [row[column] if column else "" for _, row in table.rows]
    if not any(map(part_named, values)) and (column.casefold() != "split" or not any(values)):
        if any(values):
            listing.warnings.append(f"The column {column} holds no train, val or test, so it is not used as a split.")
        return [()] * len(values)
    for (line, _), value in zip(table.rows, values, strict=True):
        if value and not part_named(value):
            raise InputError(f"{name}, line {line}: the split is {value!r}. Use train, val, test or unused.")
    if blank := [str(line) for (line, _), value in zip(table.rows, values, strict=True) if not value]:
        listing.warnings.append(f"Rows with no split are left out of the given split: lines {some_of(blank)}.")
    return [(part_named(value) or "unused",) for value in values]


def _settle_spellings(listing: Listing) -> None:
    """Typed labels such as Hand, HAND and "hand." are one class. Codes such as A and a, or Aa and AA, are not."""
    spellings: dict[str, list[str]] = {}
    for label, _ in Counter(entry.label for entry in listing.entries).most_common():
        word = " ".join(unicodedata.normalize("NFKC", label).casefold().split()).removesuffix(".")
        spellings.setdefault(word if len(word) > 2 else label, []).append(label)
    usual = {label: labels[0] for labels in spellings.values() for label in labels}
    for entry in listing.entries:
        entry.label = usual[entry.label]
    if merged := [" / ".join(labels) for labels in spellings.values() if len(labels) > 1]:
        listing.warnings.append(f"Spellings of one label are read as one class: {some_of(merged)}.")


def _settle_repeats(listing: Listing) -> None:
    """A repeated row counts once. A file listed again in another way is a duplicate, under a name of its own."""
    distinct = list({(entry.path, entry.label, entry.parts, entry.group): entry for entry in listing.entries}.values())
    if repeats := len(listing.entries) - len(distinct):
        listing.warnings.append(f"Left out: {counted(repeats, 'repeated row')} of the manifest.")
    seen: Counter[str] = Counter()
    for entry in distinct:
        seen[entry.name] += 1
        if seen[entry.name] > 1:
            entry.name += f" ({seen[entry.name]})"
    listing.entries = distinct
