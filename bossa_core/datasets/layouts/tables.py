"""A table file as rows of text: delimited text, JSON, JSON Lines, a workbook, Parquet or NumPy arrays."""

import csv
import io
import itertools
import json
import re
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path, PurePosixPath
from typing import Any, NamedTuple

lazy from charset_normalizer import from_bytes
lazy from python_calamine import CalamineError, CalamineWorkbook

from bossa_core.datasets import limits
from bossa_core.datasets.layouts.trees import JSON_LINES_SUFFIXES, MEDIA_SUFFIXES, WORKBOOK_SUFFIXES
from bossa_core.errors import InputError
from bossa_core.progress import Progress
lazy from bossa_core.datasets.layouts.packed_images import read_npz, read_parquet

_DELIMITERS = "\t;,|"  # Of two that fit as many rows, the first wins.
_ENCODINGS = ["utf_8", "utf_16", "cp1252"]  # What Excel and LibreOffice write.
_SAMPLE_ROWS = 200
_LONGEST_NUMBERS = 1500  # Characters in a row, which is ample for a numbered file and its one-hot label.
_NAME_WITH_SPACES = re.compile(rf'^([^"]+?(?:{"|".join(map(re.escape, MEDIA_SUFFIXES))}))(?= |$)', re.IGNORECASE)

Row = tuple[int, list[str]]  # Its line in the file, and its cells.


class Table(NamedTuple):
    """A file's or sheet's rows, less the blank ones. Every cell is text, so `01` and `NA` are labels too."""

    name: str
    rows: list[Row]
    has_header: bool = False  # Whether the format makes the first row a header. Otherwise the values have to tell.
    images: Mapping[str, Path] = {}  # The images that were inside the file, in the cache, by their cells.


def read_tables(path: Path, name: str, progress: Progress) -> list[Table]:
    """The table in a file whose kind `name` gives, or one for each sheet. Raises InputError with the reason."""
    suffix = PurePosixPath(name).suffix.lower()
    if suffix in (".npz", ".parquet"):
        records, images = (read_npz if suffix == ".npz" else read_parquet)(path, progress)
        return [_from_records(name, records)._replace(images=images)]
    limits.check_bytes(path.stat().st_size, limits.MAX_MANIFEST_BYTES, "it")
    if suffix in WORKBOOK_SUFFIXES:
        return _read_workbook(path, name)
    # The one-byte sample turns off guessing by language, so the first encoding that fits the whole file is taken.
    text = str(from_bytes(path.read_bytes(), steps=1, chunk_size=1, cp_isolation=_ENCODINGS).best() or "")
    text = text.removeprefix("\ufeff")
    if suffix not in (".json", *JSON_LINES_SUFFIXES):
        return [Table(name, _read_delimited(text))]
    try:
        return [_from_records(name, _json_records(_json_values(text)))]
    except (ValueError, RecursionError) as error:
        raise InputError(f"it is not valid JSON: {error}") from error


def _rows(numbered: Iterable[tuple[int, Iterable[Any]]]) -> list[Row]:
    filled = ((line, cells) for line, row in numbered if any(cells := list(map(_text, row))))
    rows = list(itertools.islice(filled, limits.MAX_FILES + 2))
    limits.check_file_count(len(rows) - 1, "it")
    return rows


def _text(value: Any) -> str:
    """A cell less its invisible ends: spaces, NULs of fixed-width exports, zero-width spaces, a second file's BOM."""
    if isinstance(value, str):
        return value.strip().strip("\0\u200b\ufeff").strip()
    if isinstance(value, float) and value.is_integer():  # Workbooks hold every number as a float.
        return str(int(value))
    return "" if value is None or value != value else str(value)


def _read_delimited(text: str) -> list[Row]:
    def split(lines: Iterable[str], delimiter: str) -> Iterator[tuple[int, list[str]]]:
        reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True)
        try:
            yield from ((reader.line_num, row) for row in reader)
        except csv.Error as error:
            raise InputError(f"line {reader.line_num}: {error}. Is a quotation mark left open?") from error

    lines = list(io.StringIO(text, newline=""))
    sample = list(itertools.islice((line for line in lines if line.strip() and line[0] != "#"), _SAMPLE_ROWS))
    if sample[1:] and all(
        len(line) > _LONGEST_NUMBERS and not re.search(r"[^\d\s,;.eE+-]", line) for line in sample[1:3]
    ):
        raise InputError(
            "its rows hold only numbers, such as pixels or features; save images as arrays in an .npz file"
        )
    fits = {mark: sum(len(next(split([line], mark))[1]) > 1 for line in sample) for mark in _DELIMITERS}
    if 2 * max(fits.values()) >= len(sample):
        return _rows(split(lines, max(fits, key=fits.__getitem__)))
    # A list with spaces between its values. Where rows differ in length, all after the first space is one value.
    lines = ["" if line[0] == "#" else line.strip() for line in lines]
    firsts = [line.split()[0] for line in sample]
    is_keyed = all(map(str.isdecimal, firsts)) or (
        1 < len(set(firsts)) <= len(firsts) / 2 and all(re.fullmatch(r"\w+ \w\S*\s*", line) for line in sample)
    )
    # Unless an id or a class comes first, a file's name may hold spaces, and ends with its suffix.
    rows = _rows(split(lines if is_keyed else (_NAME_WITH_SPACES.sub(r'"\1"', line) for line in lines), " "))
    if len({len(cells) for _, cells in rows[2:]}) > 1:
        return [(line, [cells[0], " ".join(cells[1:])]) for line, cells in rows]
    return rows


def _read_workbook(path: Path, name: str) -> list[Table]:
    try:
        book = CalamineWorkbook.from_filelike(io.BytesIO(path.read_bytes()))
        sheets = {
            sheet: book.get_sheet_by_name(sheet, load_merged_cells=False).to_python(skip_empty_area=False)
            for sheet in book.sheet_names
        }
    except CalamineError as error:
        raise InputError(f"it cannot be opened as a workbook ({error})") from error
    stem, _, suffix = name.rpartition(".")
    tables = [Table(f"{stem} [{sheet}].{suffix}", _rows(enumerate(rows, 1))) for sheet, rows in sheets.items() if rows]
    return tables if len(tables) > 1 else [Table(name, tables[0].rows if tables else [])]


def _json_values(text: str) -> Any:
    """A document's value, or the list of them in JSON Lines, which often go by the ending .json too."""
    decoder, values, end = json.JSONDecoder(), [], 0
    start = re.compile(r"\S")
    while found := start.search(text, end):
        value, end = decoder.raw_decode(text, found.start())
        values.append(value)
    is_one_record = len(values) == 1 and isinstance(values[0], dict) and "\n" not in text.strip()
    if is_one_record and any(str(value).lower().endswith(MEDIA_SUFFIXES) for value in values[0].values()):
        return values
    return values[0] if len(values) == 1 else values


def _json_records(data: Any) -> list[Any]:
    """The records of a list, of COCO's linked lists, or of a mapping, whose keys become the column `key`."""
    match data:
        case list():
            return data
        case {"images": [{"id": _}, *_] as images, "annotations": [{"image_id": _}, *_] as annotations}:
            by_id = {image["id"]: image for image in images}
            names = {category["id"]: category.get("name") for category in data.get("categories", ())}
            labels = ((each.get("image_id"), each.get("category_id")) for each in annotations)
            return [by_id.get(image, {}) | {"label": names.get(label) or label} for image, label in labels]
        case dict():
            # Lists of records or of files are the data, and what lies beside them describes it.
            lists = {key: value for key, value in data.items() if isinstance(value, list)}
            if len(lists) == 1 < len(*lists.values()):
                return next(iter(lists.values()))
            items = ((key, item) for key, value in (lists or data).items() for item in (value if lists else [value]))
            return [{"key": key} | _flat(item) for key, item in items]
    return []


def _flat(value: Any, prefix: str = "") -> dict[str, Any]:
    """A record's values by column. Nested keys are joined by dots, and a list of one stands for its item."""
    if isinstance(value, list) and not prefix:
        value = dict(zip(map(str, itertools.count(1)), value, strict=False))
    if isinstance(value, dict):
        return {name: cell for key, item in value.items() for name, cell in _flat(item, f"{prefix}{key}.").items()}
    if isinstance(value, list) and len(value) < 2:
        return _flat(value[0], prefix) if value else {}
    return {prefix[:-1] or "value": value}


def _from_records(name: str, records: list[Any]) -> Table:
    flat = list(map(_flat, records))
    header = list(dict.fromkeys(itertools.chain.from_iterable(flat)))
    return Table(name, _rows(enumerate([header, *(map(record.get, header) for record in flat)])), has_header=True)
