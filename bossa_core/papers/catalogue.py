"""The papers' own figures, read from `data/claims.toml`."""

import functools
import tomllib
from typing import Any, NamedTuple

from bossa_core.storage.places import CATALOGUE_FOLDER

IMAGES, VIDEO, WAVELET = "bossa-2011-images", "bossa-2011-video", "wavelet-bovw"


class Paper(NamedTuple):
    """A paper's citation, data and claims, and how its reproduction here always differs from it."""

    title: str
    citation: str
    data: str
    differences: list[str]
    claims: list[dict[str, Any]]
    classes: tuple[str, ...] = ()
    most_items: int | None = None


class Finding(NamedTuple):
    """What was measured about a claim, in words, and whether the claim holds."""

    measured: str
    holds: bool | None  # None if it was not measured, or if this data cannot tell.
    rule: str = ""  # How `holds` was decided.


NOT_MEASURED = Finding("Not measured", None)


@functools.cache
def papers() -> dict[str, Paper]:
    """The papers, by the name of the preset that reproduces each."""
    records = tomllib.loads((CATALOGUE_FOLDER / "claims.toml").read_text(encoding="utf-8"))
    return {preset: Paper(**record) for preset, record in records.items()}
