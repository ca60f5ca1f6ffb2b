"""The files under a folder, by name, less the clutter that systems and people leave there."""

import os
import re
import stat
from dataclasses import dataclass, field
from operator import attrgetter
from pathlib import Path

from bossa_core.datasets import limits
from bossa_core.datasets.dataset import Skipped
from bossa_core.datasets.decode import formats
from bossa_core.datasets.decode.images import NOT_AN_IMAGE
from bossa_core.datasets.layouts.listing import clean_name
from bossa_core.errors import InputError

WORKBOOK_SUFFIXES = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")
JSON_LINES_SUFFIXES = (".jsonl", ".ndjson")
TABLE_SUFFIXES = (".csv", ".tsv", ".txt", ".lst", ".json", *JSON_LINES_SUFFIXES, *WORKBOOK_SUFFIXES, ".parquet", ".npz")
_SYSTEM_NAMES = {"__macosx", "thumbs.db", "ehthumbs.db", "desktop.ini", "dicomdir", "@eadir", "$recycle.bin", "icon\r"}
TEXT_SUFFIXES = (*TABLE_SUFFIXES, ".md", ".rst", ".json", ".xml", ".yaml", ".yml", ".toml", ".html", ".log", ".xmp")
PROSE_NAMES = {"readme", "license", "licence", "copying", "notes", "citation"}
# A file with one of these endings shapes the layout unopened. Its content still decides how it is read.
_IMAGE_SUFFIXES = (".jpg", ".jpeg", ".png", ".tif", ".tiff", ".bmp", ".webp", ".heic", ".dcm")
MEDIA_SUFFIXES = (*_IMAGE_SUFFIXES, ".mp4", ".avi", ".mov", ".mkv")


@dataclass
class Tree:
    """The files of a folder or an archive, by their names within it, with forward slashes."""

    files: dict[str, Path] = field(default_factory=dict)
    skipped: list[Skipped] = field(default_factory=list)


def is_clutter(name: str) -> bool:
    """Whether one file or folder is hidden, or is the operating system's."""
    return name.startswith(".") or name.casefold() in _SYSTEM_NAMES


def is_outside(name: str) -> bool:
    """Whether a name with forward slashes is absolute, on any system, or climbs out of its folder."""
    return bool(re.match(r"/|[A-Za-z]:/", name)) or ".." in name.split("/")


def is_text(name: str) -> bool:
    """Whether a file's name, with forward slashes, is that of a table or a text."""
    folded = name.rpartition("/")[2].casefold()
    return folded.endswith(TEXT_SUFFIXES) or folded in PROSE_NAMES


def walk(root: Path) -> Tree:
    """The files in and below `root`, following links. An entry that cannot be read is named, and costs no other."""
    tree = Tree()

    def visit(folder: Path, prefix: str, ancestors: frozenset[Path]) -> None:
        if (real := folder.resolve()) in ancestors:
            tree.skipped.append(Skipped(prefix, "it is a link back to a folder that holds it"))
            return
        if prefix.count("/") > limits.MAX_DEPTH:
            tree.skipped.append(Skipped(prefix, limits.TOO_DEEP))
            return
        try:
            with os.scandir(folder) as listing:
                children = sorted((child for child in listing if not is_clutter(child.name)), key=attrgetter("name"))
        except OSError as error:
            if not prefix:
                raise InputError(f"Cannot open the folder {root}: {error.strerror}.") from error
            tree.skipped.append(Skipped(prefix, f"the folder cannot be opened ({error.strerror})"))
            return
        limits.check_file_count(len(tree.files) + len(children), root.name)
        for child in children:
            name = prefix + clean_name(child.name)
            try:
                # `is_dir` would take a link that leads nowhere for a file.
                is_folder = stat.S_ISDIR(child.stat().st_mode) if child.is_symlink() else child.is_dir()
            except OSError as error:
                tree.skipped.append(Skipped(name, f"it cannot be opened ({error.strerror})"))
                continue
            if is_folder:
                visit(folder / child.name, f"{name}/", ancestors | {real})
            else:
                tree.files[name] = folder / child.name

    visit(root, "", frozenset(root.resolve().parents))
    return tree


def media_of(tree: Tree) -> Tree:
    """The images and videos. Tables and text files are passed over, and any other file is named as skipped."""
    media = Tree(skipped=list(tree.skipped))
    for name, path in tree.files.items():
        folded = name.rpartition("/")[2].casefold()
        if folded.endswith(MEDIA_SUFFIXES) or _has_media_content(path):
            media.files[name] = path
        elif folded.endswith((".numbers", ".mat")):
            media.skipped.append(Skipped(name, "this kind of table is not read; to use it, save it as CSV"))
        elif not is_text(name):
            media.skipped.append(Skipped(name, NOT_AN_IMAGE))
    return media


def _has_media_content(path: Path) -> bool:
    try:
        if not path.is_file():  # Opening a pipe would wait for ever.
            return False
        with path.open("rb") as file:
            return formats.identify(file.read(formats.HEAD_BYTES)) is not None
    except OSError:
        return True  # The scan names the cause.
