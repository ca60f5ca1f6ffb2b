"""The datasets that have a name of their own, described in `data/catalogue.toml`."""

import functools
import tomllib
from dataclasses import dataclass
from typing import Any

from bossa_core.datasets.builtin.downloads import missing_files
from bossa_core.datasets.layouts.listing import Listing
from bossa_core.progress import Progress
from bossa_core.storage.places import CATALOGUE_FOLDER
lazy from bossa_core.datasets.builtin.flowers import list_flowers
lazy from bossa_core.datasets.builtin.tiles import list_tiles


@dataclass(frozen=True)
class CatalogueEntry:
    """A built-in dataset, as the pages describe it."""

    name: str
    title: str
    description: str
    download_bytes: int
    is_ready: bool  # False when loading it would start a download.


@functools.cache
def records() -> dict[str, Any]:
    """Each dataset's table in the catalogue file, by name."""
    return tomllib.loads((CATALOGUE_FOLDER / "catalogue.toml").read_text(encoding="utf-8"))


def names() -> list[str]:
    return list(records())


def entries() -> list[CatalogueEntry]:
    return [
        CatalogueEntry(
            name,
            record["title"],
            record["description"],
            download_bytes=sum(file["bytes"] for file in record.get("files", ())),
            is_ready=not missing_files(name, record),
        )
        for name, record in records().items()
    ]


def list_entry(name: str, progress: Progress) -> Listing:
    """The files of a built-in dataset, which are first downloaded or made if need be."""
    record = records()[name]
    files = {"tiles": list_tiles, "flowers17": list_flowers}[name](record, progress)
    return Listing(name, files, description=record["description"], credit=record["credit"], origin=name)
