"""The audit's cleaned manifest. Unlike other tables it can hold several splits, and name the files in an archive."""

import functools
import itertools
import re
from collections.abc import Callable
from pathlib import Path

from bossa_core.datasets.dataset import Part, Skipped
from bossa_core.datasets.layouts.file_search import on_disk
from bossa_core.datasets.layouts.listing import ListedFile, Listing, clean_name, shared_folder
from bossa_core.datasets.layouts.split_names import part_named
from bossa_core.datasets.layouts.tables import read_tables
from bossa_core.errors import InputError
from bossa_core.progress import Progress
from bossa_core.storage.outputs import CLEANED_MANIFEST

# The archive or built-in dataset that holds the files. Their places in the cache would not last.
SOURCE_COLUMN = "inside"
_FORMULA_GUARD = re.compile(r"^'(?= *[=+@-])")


def split_column(number: int) -> str:
    return "split" if number == 1 else f"split_{number}"


def list_cleaned(path: Path, list_source: Callable[[str], Listing], progress: Progress) -> Listing:
    """The files of a cleaned manifest, also after the user has edited it."""
    (_, header), *lines = read_tables(path, path.name, progress)[0].rows
    header = _unguarded(header)
    rows = {
        line: dict(itertools.zip_longest(header, _unguarded(cells[: len(header)]), fillvalue=""))
        for line, cells in lines
    }
    splits = list(itertools.takewhile(header.__contains__, map(split_column, itertools.count(1))))
    prefix = shared_folder(row["path"] for row in rows.values() if Path(row["path"]).is_absolute())
    listing, locate = Listing(clean_name(path.stem), [], columns=tuple(header)), on_disk(path.parent)

    @functools.cache
    def files_in(source: str) -> dict[str, Path]:
        if Path(source).is_file() and CLEANED_MANIFEST.matches(Path(source)):
            raise InputError(f"The column {SOURCE_COLUMN} of {path.name} must name an archive, and not a manifest.")
        listing.origin = source
        return {file.name: file.path for file in list_source(source).entries}

    for line, row in rows.items():
        name, place = clean_name(row["path"].removeprefix(prefix).removeprefix("./")), f"line {line} of {path.name}"
        parts = tuple(_part(row[column], place) for column in splits)
        try:
            file = files_in(source).get(name) if (source := row.get(SOURCE_COLUMN)) else locate(row["path"])
            if not name or file is None:
                raise LookupError(f"{place} names no file of its dataset")
        except LookupError as problem:
            listing.skipped.append(Skipped(name or path.name, str(problem)))
        else:
            label = clean_name(row["label"])
            listing.entries.append(ListedFile(name, file, label, parts, row["group"], cells=row, row=place))
    if not listing.entries:
        raise InputError(f"{path.name} names no file that is here. Its paths count from its own folder.")
    return listing


def _unguarded(cells: list[str]) -> list[str]:
    return [_FORMULA_GUARD.sub("", cell) for cell in cells]


def _part(cell: str, place: str) -> Part:
    if not (part := part_named(cell or "unused")):
        raise InputError(f"The split in {place} is {cell!r}. Use train, val, test or unused.")
    return part
