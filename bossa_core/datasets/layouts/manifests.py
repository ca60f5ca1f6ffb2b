"""A table as a manifest: which column names the files, which row is the header, and the file of each row."""

import contextlib
import functools
import itertools
import posixpath
import re
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

from bossa_core.datasets.dataset import Caution, Skipped, reasons_of
from bossa_core.datasets.layouts import headings
from bossa_core.datasets.layouts.file_search import FileIndex, Locate, Search, are_copies
from bossa_core.datasets.layouts.listing import ListedFile, Listing, clean_name, shared_folder
from bossa_core.datasets.layouts.tables import Row, Table
from bossa_core.datasets.layouts.trees import MEDIA_SUFFIXES, TEXT_SUFFIXES
from bossa_core.errors import InputError
from bossa_core.wording import some_of

_HEADER_WITHIN = 50  # Rows that are not blank.
_PATHS_TRIED = 40


@dataclass
class Manifest(Listing):
    """One table's files. Its `name` and theirs count from the top of the source."""

    file_column: str = ""
    # How its class column was told: 3 by a usual heading, 2 by a likely heading or as one-hot, 1 as the only one.
    certainty: int = 0


class NoFilesError(InputError):
    """No column of the table names a file."""


def read_manifest(table: Table, locate: Locate, index: FileIndex) -> Manifest:
    """The file of each row, without a class so far. Raises InputError with the reason if the table gives none.

    Files are sought by name only if no path leads to one, so a missing file is never replaced by a namesake.
    """
    if table.images:
        locate = functools.partial(_packed_image, table)
    width = max((len(cells) for _, cells in table.rows), default=0)
    columns = [[_tidy(cells[at]) if at < len(cells) else "" for _, cells in table.rows] for at in range(width)]
    ranks = [min(headings.rank("path", cell) for cell in cells[:_HEADER_WITHIN]) for cells in columns]
    is_file = functools.cache(functools.partial(_leads_to_file, locate))
    search: Search | None = None
    at = _file_column(columns, ranks, is_file, lambda: 0)
    for method in (index.by_ending, index.by_stem):
        if at is None:
            search = method(table.name)
            at = _file_column(columns, ranks, search, lambda: len(index.files))
    if at is None:
        raise NoFilesError(_why_no_files(columns, ranks))
    first = next(row for row, cell in enumerate(columns[at]) if cell and (search or is_file)(cell))
    header, rows = _header_and_rows(table, at, first)
    manifest = Manifest(table.name, [], columns=tuple(filter(None, header)), file_column=header[at])
    _add_files(manifest, header, rows, _finder(table, [cells[at] for _, cells in rows], locate, search, index))
    if not manifest.entries:
        raise InputError(f"it lists no usable file. Skipped: {reasons_of(manifest.skipped)}")
    if search:
        fact = "The manifest's paths lead to no file as written, so the files were found by name"
        manifest.cautions.append(Caution(fact, table.name))
    return manifest


def linked_manifest(table: Table, manifests: Sequence[Manifest]) -> Manifest | None:
    """A table that names no file, but begins each row with an id that a table beside it gives to one, as CUB's do."""
    keys = {cells[0] for _, cells in table.rows}
    for manifest in manifests:
        if (
            posixpath.dirname(manifest.name) != posixpath.dirname(table.name)
            or len(keys) < 2
            or len(table.rows[-1][1]) < 2
        ):
            continue
        for column in manifest.columns:
            by_key = {(file.cells or {})[column]: file for file in manifest.entries}
            rows = [(line, cells) for line, cells in table.rows if cells[0] in by_key]
            # Classes are numbered from 1 too, so the ids must be the same ones, each once.
            if not len(manifest.entries) == len(by_key) == len(rows) >= len(keys) - len(manifest.skipped) - 1:
                continue
            stem, width = Path(table.name).stem, len(rows[0][1])
            names = [stem] if width == 2 else [f"{stem}.{number}" for number in range(2, width + 1)]
            header = [column, *(names if table.rows[0] == rows[0] else table.rows[0][1][1:])]
            linked = Manifest(table.name, [], columns=tuple(filter(None, header)), file_column=column)
            _add_files(linked, header, rows, {key: (file.name, file.path) for key, file in by_key.items()}.__getitem__)
            return linked
    return None


def _tidy(cell: str) -> str:
    return posixpath.normpath(cell.replace("\\", "/")) if "/" in cell or "\\" in cell else cell


def _packed_image(table: Table, cell: str) -> Path:
    if cell not in table.images:
        raise LookupError("its row holds no image")
    return table.images[cell]


def _leads_to_file(locate: Locate, cell: str) -> bool:
    with contextlib.suppress(LookupError, OSError, ValueError):
        return not cell.lower().endswith(TEXT_SUFFIXES) and locate(cell).is_file()
    return False


def _file_column(
    columns: list[list[str]], ranks: list[int], fits: Callable[[str], object], file_count: Callable[[], int]
) -> int | None:
    """The position of the column whose values name files. `file_count` is 0 where each look goes to the disk."""
    shares = {}
    for at, (cells, rank) in enumerate(zip(columns, ranks, strict=True)):
        values = list(filter(None, dict.fromkeys(cells)))
        # Any column of small numbers fits files called 1.png and 2.png.
        is_numbers = sum(map(str.isdecimal, values)) >= max(1, len(values) - 2)
        if not values or (is_numbers and 2 * len(values) < len(cells)):
            continue
        tried = values[:: len(values) // _PATHS_TRIED + 1]
        share = sum(bool(fits(value)) for value in tried) / len(tried)
        if share < 0.5:  # A table may still be that of a larger dataset, of which these files are a part.
            is_headed = rank != headings.UNKNOWN and not is_numbers
            enough = 1 if is_headed else (file_count() + 1) // 2
            if not enough or len(list(itertools.islice(filter(fits, values), enough))) < enough:
                continue
        is_mask = rank == headings.UNKNOWN and bool(headings.LIKE_A_MASK.search(cells[0]))
        is_few = 4 * len(values) < len(cells)  # Such as classes, each with a sample picture of its name.
        shares[at] = (is_mask, is_few and rank == headings.UNKNOWN, is_numbers, rank, not cells[0], -share)
    best = min(shares, key=shares.__getitem__, default=None)
    return None if best is None or (shares[best][0] and not file_count()) else best


def _why_no_files(columns: list[list[str]], ranks: list[int]) -> str:
    if not columns or len(columns[0]) < 2:
        return "it has no rows"
    likeliest = columns[ranks.index(min(ranks))]
    return f"no column names an image or video that is here (its last row has {likeliest[-1][:80]!r})"


def _header_and_rows(table: Table, at: int, first: int) -> tuple[list[str], list[Row]]:
    """The headings, which are 1, 2, 3 where there are none, and the rows below. `first` is the first to name a file."""
    top = 0 if table.has_header else _header_row(table.rows, at, first)
    if top is None:
        start = next(row for row, (_, cells) in enumerate(table.rows) if _is_data(cells, table.rows, at, first))
        rows = table.rows[start:]
        header = [str(number + 1) for number in range(max(len(cells) for _, cells in rows))]
    else:
        header, rows = list(table.rows[top][1]), table.rows[top + 1 :]
        rows = [(line, cells) for line, cells in rows if cells != header]  # Joined tables repeat their header.
        if all(len(cells) == len(header) + 1 and cells[-1] for _, cells in rows) and (
            all(cells[0].isdigit() for _, cells in rows) or (at == 0 and not headings.headed("path", header))
        ):
            header.insert(0, "")  # R gives its row names no heading.
    header += [""] * (at + 1 - len(header))
    header[at] = header[at] or "path"
    width = max(number for number, cell in enumerate(header, 1) if cell)
    seen: Counter[str] = Counter()
    for number, heading in enumerate(header):
        seen[heading] += 1
        if heading:  # A heading that comes twice still has the same claim to a role.
            header[number] += "_" * (seen[heading] - 1)
    for line, cells in rows:
        if any(cells[width:]):
            raise InputError(
                f"line {line} has more cells than the header. Give every column a heading, and put "
                "quotation marks around any value that holds the separator"
            )
    return header[:width], [(line, cells[:width] + [""] * (width - len(cells))) for line, cells in rows]


def _header_row(rows: list[Row], at: int, first: int) -> int | None:
    """The position of the header among the title rows above the data, if there is one."""
    above = [cells for _, cells in rows[: min(first, _HEADER_WITHIN)]]
    filled = sum(map(bool, rows[first][1]))
    wide = [row for row, cells in enumerate(above) if sum(map(bool, cells)) >= min(2, filled - 1)]
    for roles in (("path", "label"), ("path",)):
        for row in wide:
            if all(headings.headed(role, above[row]) for role in roles) and len(above[row]) >= min(2, filled):
                return row
    titles = list(itertools.takewhile(lambda row: not _is_data(above[row], rows, at, first), wide))
    titles = [row for row in titles if sum(map(bool, above[row])) >= max(filled - 1, min(2, filled))]
    return max(reversed(titles), key=lambda row: sum(map(bool, above[row])), default=None)


def _is_data(cells: list[str], rows: list[Row], at: int, first: int) -> bool:
    """Whether a row is like the data, though its file may be missing: by the form of its name, or by its values."""
    own, known = "".join(cells[at : at + 1]), rows[first][1][at]
    if own.lower().endswith(MEDIA_SUFFIXES) or re.sub(r"\d+", "0", own) == re.sub(r"\d+", "0", known):
        return True
    later = (other for _, other in rows[first : first + 1000] if other != cells)
    is_named = bool(own) and headings.rank("path", own) == headings.UNKNOWN
    return is_named and any(
        mine and mine == theirs for other in later for mine, theirs in zip(cells, other, strict=False)
    )


def _finder(
    table: Table, cells: list[str], locate: Locate, search: Search | None, index: FileIndex
) -> Callable[[str], tuple[str, Path]]:
    """A function from a cell to its file's name and path. It raises LookupError with the reason if there is none."""
    # Absolute paths lose their common start, so that results hide the user's folders.
    absolute = [cell for cell in map(_tidy, cells) if not search and Path(cell).is_absolute()]
    home = ""
    with contextlib.suppress(LookupError):
        home = f"{locate('.').as_posix()}/"
    prefix = home if home and all(cell.startswith(home) for cell in absolute) else shared_folder(absolute)
    folder = posixpath.splitext(table.name)[0] if table.images else posixpath.dirname(table.name)
    claims = Counter(names[0] for cell in set(map(_tidy, cells)) if search and len(names := search(cell)) == 1)

    def find(cell: str) -> tuple[str, Path]:
        if search is None:
            return posixpath.join(folder, clean_name(cell.removeprefix(prefix))), locate(cell)
        if not (names := search(cell)):
            raise LookupError("no file of this name lies in or near the manifest's folder")
        if len(names) > 1 and not are_copies([index.files[name] for name in names]):
            raise LookupError(
                f"several files have this name: {some_of(name.removeprefix(f'{folder}/') for name in names)}"
            )
        if claims[names[0]] > 1:
            raise LookupError(f"several different paths in the table could mean {names[0]}")
        return names[0], index.files[names[0]]

    return find


def _add_files(manifest: Manifest, header: list[str], rows: list[Row], find: Callable[[str], tuple[str, Path]]) -> None:
    for line, cells in rows:
        row, place = dict(zip(header, cells, strict=False)), f"line {line} of {manifest.name}"
        cell = _tidy(row[manifest.file_column])
        if "\n" in cell or "\r" in cell:
            raise InputError(f"line {line} ends a value with a line break or an open quotation mark in it")
        try:
            if not cell:
                raise LookupError(f"{place} has no path")
            manifest.entries.append(ListedFile(*find(cell), "", cells=row, row=place))
        except LookupError as problem:
            shown = posixpath.basename(cell) if posixpath.isabs(cell) else cell
            manifest.skipped.append(Skipped(clean_name(shown) or manifest.name, str(problem)))
