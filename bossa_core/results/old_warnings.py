"""The warnings of a format 1 partition as cautions. They were plain sentences, and any part of one may name a file."""

import re
from collections.abc import Iterator, Sequence

from bossa_core.datasets.dataset import Caution

# These were about the whole dataset. A partition now finds what is true of it from its own arrays.
_FOUND_AGAIN = re.compile(
    r"Tiny classes|The classes are very unequal|A class that is a single group|The given split cuts across"
    r"|The given split has no (training|test) items"
)
_ABOUT_SPLIT = re.compile(r"Duplicates lie across|Rows with no split|The given split has no test part")
_LEAK = re.compile(r"Splitting by image mixes patients|The dataset's groups are ignored")
# The beginnings that are known to name no file.
_FACT = re.compile(
    r"Duplicates: [\d,]+ files? with the same content as another"
    r"|Duplicates have different labels, so one of each must be wrong"
    r"|Duplicates lie across the given split, which flatters its scores"
    r"|Splitting by image mixes patients: one patient's images can lie on both sides, which flatters scores"
    r"|The dataset's groups are ignored, so related images can lie on both sides"
    r"|No group was found for [\d,]+ files?, so each stands alone"
    r"|The given split has no (test part, so its validation part is the test part|labelled \w+ part, so it is not used)"
    r"|Rows with no split are left out of the given split"
    r"|Left out: [\d,]+ repeated rows? of the manifest"
    r"|Classes with no readable file are left out"
    r"|Spellings of one label are read as one class"
    r"|Files that look like segmentation masks count as images"
    r"|Still images lie among the videos, and each counts as a video"
    r"|Videos that seem cut off are used as far as they play"
    r"|Only the first page or frame is used"
    r"|A table is not used"
    r"|The classes come from the folders"
)


def as_cautions(warnings: Sequence[str], protocol: str) -> Iterator[Caution]:
    """The warnings that hold under this protocol, as cautions. Text that is not known to be safe counts as names."""
    for text in warnings:
        if _FOUND_AGAIN.match(text) or (protocol != "given" and _ABOUT_SPLIT.match(text)):
            continue
        if known := _FACT.match(text):
            fact, rest = known[0], text[known.end() :].lstrip(":., ")
        elif text.startswith("Skipped "):
            fact, rest = "Skipped a file", text.removeprefix("Skipped ")
        else:
            fact, rest = "There is a further warning about the dataset's files", text
        leaks = bool(_LEAK.match(text))
        yield Caution(fact, rest.removesuffix("."), undermines=leaks, scope="items" if leaks else "files")
