"""What a source says about its files, before any of them is opened."""

import os
import unicodedata
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from pathlib import Path

from bossa_core.datasets.dataset import Caution, Part, Skipped


@dataclass(slots=True)
class ListedFile:
    """One image or video file, with what its source says about it."""

    name: str
    path: Path
    label: str
    parts: tuple[Part, ...] = ()  # One per given split.
    group: str = ""  # The source's own idea of a group. It may be a patient id, so it never leaves this package.
    patient: str = ""  # Where the source names one. It is masked in cautions.
    cells: Mapping[str, str] | None = None  # A manifest's row, by column.


@dataclass
class Listing:
    """A source's labelled files, those that it skips, and notes on it."""

    name: str
    entries: list[ListedFile]
    skipped: list[Skipped] = field(default_factory=list)
    cautions: list[Caution] = field(default_factory=list)
    description: str = ""
    credit: str = ""
    columns: tuple[str, ...] = ()
    origin: str = ""  # See `Image.origin`.
    is_mura: bool = False


def clean_name(name: str) -> str:
    """A name as spelled on every system: macOS decomposes accents, and Linux allows names that are not Unicode."""
    return name if name.isascii() else unicodedata.normalize("NFC", name.encode(errors="backslashreplace").decode())


def shared_folder(names: Iterable[str]) -> str:
    """The deepest folder that holds all these files, with its final slash, or nothing."""
    shared = os.path.commonprefix(list(names))  # noqa: RUF071 (commonpath would use the system's separator)
    return shared[: shared.rfind("/") + 1]
