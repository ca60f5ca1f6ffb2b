"""Citations of methods and data, and the BibTeX entries of those that a text cites."""

import functools
import re
from collections.abc import Mapping

from bossa_core.storage.places import CATALOGUE_FOLDER

# Each table gives keys of `data/references.bib` by a pattern.
METHODS = {
    "(keypoint-|root|hue|opponent)?sift": "lowe2004sift",
    "rootsift": "arandjelovic2012rootsift",
    "(hue|opponent)sift": "sande2010colour",
    "surf": "bay2008surf",
    "patch": "varma2009patches",
    "dinov2(-embedding)?|net:facebook/dinov2-.*": "oquab2023dinov2",
    r"net:microsoft/resnet-\d+": "he2016resnet",
    "net:google/vit-.*": "dosovitskiy2021vit",
    "bow": "sivic2003words",
    "bossa": "avila2011bossa",
    "soft": "gemert2010ambiguity",
    "soft-max": "liu2011soft",
    "llc": "wang2010llc",
    "vlad": "jegou2010vlad",
    "fisher": "perronnin2010fisher",
}
CREDITS = {
    ".*as shipped with scikit-image.*": "walt2014skimage",
    ".*A Visual Vocabulary for Flower Classification.*": "nilsback2006flowers",
    ".*MURA: Rajpurkar.*": "rajpurkar2017mura",
}
# MedMNIST's files say nothing of their origin, so they are known by their published names.
DATASET_NAMES = {
    r"(?i).*\b(path|chest|derma|oct|pneumonia|retina|breast|blood|tissue|organ[acs])mnist.*": "yang2023medmnist"
}


@functools.cache
def entries() -> dict[str, str]:
    """Each entry of `data/references.bib`, by key."""
    text = (CATALOGUE_FOLDER / "references.bib").read_text(encoding="utf-8")
    return {found[1]: found[0] for found in re.finditer(r"^@\w+\{(\w+),.*?^\}$", text, re.MULTILINE | re.DOTALL)}


def cite(*keys: str) -> str:
    """LaTeX that cites these keys after a word. Empty without any."""
    return rf"~\cite{{{','.join(keys)}}}" if keys else ""


def cite_method(name: str) -> str:
    """LaTeX that cites a built-in descriptor or pooling, or a well-known network."""
    return cite(*_keys(METHODS, name))


def cite_data(name: str, credit: str) -> str:
    """LaTeX that cites a dataset, given its name and its stored credit. Empty if its origin is not known."""
    return cite(*_keys(CREDITS, credit), *_keys(DATASET_NAMES, name))


def bibliography(latex: str) -> str:
    """The entries that this LaTeX cites."""
    keys = dict.fromkeys(key for cited in re.findall(r"\\cite\{(.*?)\}", latex) for key in cited.split(","))
    return "\n".join(entries()[key] + "\n" for key in keys)


def _keys(table: Mapping[str, str], text: str) -> list[str]:
    return [key for pattern, key in table.items() if re.fullmatch(pattern, text)]
