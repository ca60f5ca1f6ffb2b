"""The files that a user asks to have written, and the check that writing one loses nothing.

An output may replace only an earlier output of its own kind, known by its content. That protects every input,
however it was reached, and also the files of datasets that the command was never told about.
"""

import os
import re
import zipfile
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from bossa_core.errors import InputError
from bossa_core.storage.files import write_atomically

_HEAD_BYTES = 65_536
_CLEANED_COLUMNS = {b"path", b"label", b"group", b"audit_note"}
EVIDENCE_MARK = b"BOSSA Lab evidence"
_PREDICTION_COLUMNS = {b"result", b"fold", b"path", b"label", b"predicted", b"score"}
_ANSWER_COLUMNS = {b"path", b"predicted", b"probability", b"unsure", b"reason"}


@dataclass(frozen=True)
class OutputKind:
    """A kind of file that is written on request."""

    name: str
    endings: tuple[str, ...]
    matches: Callable[[Path], bool]  # Whether an existing file is of this kind.

    def check(self, path: Path) -> None:
        """Raises InputError unless this kind may be written to `path`. Call it before the work begins."""
        try:
            problem = self._problem(path)
        except OSError as error:
            problem = error.strerror
        if problem:
            raise InputError(f"Cannot write {path}: {problem}.")

    def write(self, path: Path, content: bytes) -> None:
        """Check the path, and then write the file atomically."""
        self.check(path)
        write_atomically(path, content)

    def _problem(self, path: Path) -> str | None:
        if path.exists() and not path.is_file():
            return f"it is {'a folder' if path.is_dir() else 'no ordinary file'}. Name a file"
        if path.suffix and path.suffix.lower() not in self.endings:
            return f"a {self.name} is not a {path.suffix} file. End its name with {self.endings[0]}"
        if path.exists() and path.stat().st_size and not self.matches(path):
            return f"it exists and is not a {self.name} from BOSSA Lab, so it is left as it is. Choose another name"
        folder = next(parent for parent in path.absolute().parents if os.path.lexists(parent))
        if not folder.is_dir():
            return f"{folder} is not a folder"
        return None if os.access(folder, os.W_OK | os.X_OK) else f"the folder {folder} is read-only"


def _head(path: Path) -> bytes:
    with path.open("rb") as file:
        return file.read(_HEAD_BYTES)


def _has_columns(columns: set[bytes], path: Path) -> bool:
    """Whether it begins with a header that has these columns, also as a spreadsheet saves that again."""
    header = re.split(rb"[\r\n]", _head(path).replace(b"\0", b""), maxsplit=1)[0]
    return set(re.findall(rb"\w+", header)) >= columns


def _has_predictions(path: Path) -> bool:
    """Whether it is from `run --predictions`, or holds a model's answers."""
    return _has_columns(_PREDICTION_COLUMNS, path) or _has_columns(_ANSWER_COLUMNS, path)


def _has_report_title(path: Path) -> bool:
    return " · BOSSA Lab</title>".encode() in _head(path)


def _has_mark_in_head(path: Path) -> bool:
    return EVIDENCE_MARK in _head(path)


def _ends_with_mark(path: Path) -> bool:
    with path.open("rb") as file:
        file.seek(max(path.stat().st_size - len(EVIDENCE_MARK), 0))
        return file.read() == EVIDENCE_MARK


def _has_member(name: str, path: Path) -> bool:
    try:
        with zipfile.ZipFile(path) as archive:
            return name in archive.namelist()
    except zipfile.BadZipFile:
        return False


PREDICTIONS = OutputKind("table of predictions", (".csv", ".txt"), _has_predictions)
CLEANED_MANIFEST = OutputKind("cleaned manifest", (".csv",), partial(_has_columns, _CLEANED_COLUMNS))
REPORT = OutputKind("report", (".html", ".htm"), _has_report_title)
BUNDLE = OutputKind("bundle", (".zip",), partial(_has_member, "bundle.json"))
EVIDENCE_PICTURE = OutputKind("picture of evidence", (".png",), _has_mark_in_head)
EVIDENCE_MAP = OutputKind("map of evidence", (".npy",), _ends_with_mark)
MODEL = OutputKind("model", (".bossa", ".model", ".npz"), partial(_has_member, "coefficients.npy"))
