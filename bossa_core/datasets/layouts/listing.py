"""What a source says about its files, before any of them is opened."""

import itertools
import unicodedata
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from bossa_core.datasets.dataset import Caution, Part, Skipped
from bossa_core.datasets.spec import Role


class UnusedTable(NamedTuple):
    """A table that adds nothing by default. It is used after all if a rule names one of its `columns`."""

    name: str
    reason: str
    columns: tuple[str, ...] = ()


@dataclass(slots=True)
class ListedFile:
    """One image or video file, with what its source says about it."""

    name: str
    path: Path
    label: str  # Empty if the source gives it no class.
    parts: tuple[Part, ...] = ()  # One per given split.
    group: str = ""  # The source's own idea of a group. It may be a patient id, so it never leaves this package.
    patient: str = ""  # Where the source names one. It is masked in cautions.
    cells: Mapping[str, str] | None = None  # What the tables say about it, by column.
    row: str = ""  # Where a table lists it, such as "line 4 of labels.csv".


@dataclass
class Listing:
    """A source's files as they read by default, those that it skips, and notes on it."""

    name: str
    entries: list[ListedFile]
    skipped: list[Skipped] = field(default_factory=list)
    cautions: list[Caution] = field(default_factory=list)
    description: str = ""
    credit: str = ""
    columns: tuple[str, ...] = ()
    origin: str = ""  # See `Image.origin`.
    is_mura: bool = False
    # By role: the rule that was followed, or the tables where no rule says it.
    rules: dict[Role, str] = field(default_factory=dict)
    # By role: why there is no default. The listing is refused unless a rule is given for that role.
    doubts: dict[Role, str] = field(default_factory=dict)
    unused: list[UnusedTable] = field(default_factory=list)
    # The skipped files of folders such as `masks`, each with that folder as its label, in case it is a class after all.
    aside: list[ListedFile] = field(default_factory=list)
    label_cautions: list[Caution] = field(default_factory=list)  # They hold unless a rule gives the classes.


def clean_name(name: str) -> str:
    """A name as spelled on every system: macOS decomposes accents, and Linux allows names that are not Unicode."""
    return name if name.isascii() else unicodedata.normalize("NFC", name.encode(errors="backslashreplace").decode())


def shared_folder(names: Iterable[str]) -> str:
    """The deepest folder that holds all these files, with its final slash, or nothing."""
    # What the first and the last in order share, all do. `commonpath` would tidy names, and refuse a mix of kinds.
    ordered = sorted(names) or [""]
    pairs = zip(ordered[0].split("/")[:-1], ordered[-1].split("/")[:-1], strict=False)
    return "".join(f"{part}/" for part, _ in itertools.takewhile(lambda pair: pair[0] == pair[1], pairs))
