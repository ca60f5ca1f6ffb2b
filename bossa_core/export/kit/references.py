"""Citations of methods and data, and the BibTeX entries of those that a text cites."""

import functools
import re

from bossa_core.datasets.builtin import catalogue
from bossa_core.datasets.layouts import mura
from bossa_core.storage.places import CATALOGUE_FOLDER

# MedMNIST's files say nothing of their origin, so they are known by their published names.
_MEDMNIST = re.compile(r"(path|chest|derma|oct|pneumonia|retina|breast|blood|tissue|organ[acs])mnist(_\d+)?(\.npz)?")


@functools.cache
def entries() -> dict[str, str]:
    """Each entry of `data/references.bib`, by key."""
    text = (CATALOGUE_FOLDER / "references.bib").read_text(encoding="utf-8")
    return {found[1]: found[0] for found in re.finditer(r"^@\w+\{(\w+),.*?^\}$", text, re.MULTILINE | re.DOTALL)}


def cite(*keys: str) -> str:
    """LaTeX that cites these keys after a word. Empty without any."""
    return rf"~\cite{{{','.join(dict.fromkeys(keys))}}}" if keys else ""


def bibliography(latex: str) -> str:
    """The entries that this LaTeX cites. A plug-in's own key has none, and is left for its author to add."""
    keys = dict.fromkeys(key for cited in re.findall(r"\\cite\{(.*?)\}", latex) for key in cited.split(","))
    return "\n".join(entries()[key] + "\n" for key in keys if key in entries())


def data_citations(name: str, credit: str) -> list[str]:
    """The keys of a dataset's publications, given its name and its stored credit. Empty if they are not known."""
    by_credit = {record["credit"]: record["citations"] for record in catalogue.records().values()}
    by_credit[mura.CREDIT] = mura.CITATIONS
    return [*by_credit.get(credit, ()), *["yang2023medmnist"] * bool(_MEDMNIST.fullmatch(name.lower()))]
