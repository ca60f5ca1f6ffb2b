"""A manifest's text as rows and named columns, however a spreadsheet saved it."""

import csv
import io
import itertools
import re
from pathlib import Path
from typing import NamedTuple

from bossa_core.datasets import limits
from bossa_core.errors import InputError
from bossa_core.storage.outputs import PREDICTIONS
from bossa_core.wording import some_of

# Headings for each role, in lower case and without punctuation. An earlier line wins over a later one.
_HEADINGS = {
    "path": (
        "path",
        "paths filepath filepaths imagepath imgpath videopath relativepath relpath fullpath pathname",
        "file files filename filenames fname image images img imagefile imagefilename imagename imgname",
        "video videofile photo picture",
        "name imageid",
        "imgid imageindex idcode",
        "id",
    ),
    "label": (
        "label",
        "labels class classes classname classlabel labelname category categoryname",
        "target diagnosis species classid labelid categoryid y",
        "breed dx finding findinglabels",
    ),
    "split": ("split", "splits splitname datasplit set subset partition traintest", "usage phase dataset"),
    "group": (
        "group",
        "groups groupid groupname",
        "patient patientid",
        "subject subjectid participant participantid",
        "caseid videoid",
        "lesionid",
    ),
}
_DELIMITERS = ",;\t|"
_ENCODINGS = ["utf_8", "utf_16", "cp1252"]  # What Excel and LibreOffice write.
_HEADER_WITHIN = 50  # Rows that are not blank.


class NotAManifestError(InputError):
    """The file is not a manifest at all."""


class Table(NamedTuple):
    """A manifest's headings and rows."""

    columns: tuple[str, ...]
    roles: dict[str, str]  # The column for path and label, and for split and group where there is one.
    rows: list[tuple[int, dict[str, str]]]  # Each row's line in the file, and its cells by column.


def read_table(path: Path, name: str) -> Table:
    """A delimited text file as a table. Every cell stays text, so `01` and `NA` are labels like any other."""
    from charset_normalizer import from_bytes

    if PREDICTIONS.matches(path):
        raise NotAManifestError(
            f"{name} holds a run's predictions, and is no manifest: it lists only what was tested. "
            "To make one of it, keep just its path and label columns."
        )
    limits.check_bytes(path.stat().st_size, limits.MAX_MANIFEST_BYTES, name)
    # The one-byte sample turns off guessing by language, so the first encoding that fits the whole file is taken.
    text = str(from_bytes(path.read_bytes(), steps=1, chunk_size=1, cp_isolation=_ENCODINGS).best() or "")
    unlabelled: list[str] = []
    for delimiter in _DELIMITERS:
        reader = csv.reader(io.StringIO(text, newline=""), delimiter=delimiter, skipinitialspace=True)
        lines = ((reader.line_num, cells) for row in reader if any(cells := [_trim(cell) for cell in row]))
        try:
            for _, header in itertools.islice(lines, _HEADER_WITHIN):
                if _candidates("path", header) and _candidates("label", header):
                    return _table(name, header, list(itertools.islice(lines, limits.MAX_FILES + 1)))
                if _candidates("path", header) and len(header) > len(unlabelled):
                    unlabelled = header
        except csv.Error as error:
            raise InputError(f"{name}, line {reader.line_num}: {error}. Is a quotation mark left open?") from error
    if len(unlabelled) > 1:
        raise InputError(
            f"{name} has no label column; its columns are {some_of(filter(None, unlabelled))}. "
            "Put each file's class in one column, headed label."
        )
    raise NotAManifestError(
        f"{name} has no header row with a path column and a label column. "
        "Begin it with the line: path,label (split and group are optional)."
    )


def _trim(cell: str) -> str:
    """A cell less its invisible ends: spaces, NULs of fixed-width exports, zero-width spaces, a second file's BOM."""
    return cell.strip().strip("\0\u200b\ufeff").strip()


def _candidates(role: str, header: list[str]) -> list[str]:
    for headings in _HEADINGS[role]:
        if found := [cell for cell in header if re.sub(r"[\W_]", "", cell.casefold()) in headings.split()]:
            return found
    return []


def _table(name: str, header: list[str], lines: list[tuple[int, list[str]]]) -> Table:
    roles = {}
    for role in _HEADINGS:
        if len(found := _candidates(role, header)) > 1:
            raise InputError(f"In {name}, {' and '.join(found)} could each be the {role} column. Name just one {role}.")
        if found:
            roles[role] = found[0]
    limits.check_file_count(len(lines), name)
    width = max(index for index, cell in enumerate(header, 1) if cell)
    if all(len(cells) == len(header) + 1 and cells[0].isdigit() and cells[-1] for _, cells in lines):
        lines = [(line, cells[1:]) for line, cells in lines]  # R's write.table gives its row numbers no heading.
    rows = []
    for line, cells in lines:
        if any(cells[width:]):
            raise InputError(
                f"{name}, line {line}, has more cells than the header. Give every column a heading, and put "
                "quotation marks around any value that holds the separator."
            )
        if cells[:width] != header[:width]:  # Manifests that were joined repeat their header.
            rows.append((line, dict(itertools.zip_longest(header[:width], cells[:width], fillvalue=""))))
    for line, row in rows:
        if any(re.search(r"[\r\n]", row[column]) for column in roles.values()):
            raise InputError(f"{name}, line {line}, ends a value with a line break or an open quotation mark in it.")
    return Table(tuple(filter(None, header)), roles, rows)
