"""The usual spellings of the parts of a given split."""

import functools
import re
import unicodedata
from collections.abc import Collection
from pathlib import PurePosixPath

from bossa_core.datasets.dataset import Part

_SPELLINGS: dict[Part, str] = {
    "train": "train training trn",
    "val": "val valid validation validate validating dev development",
    "test": "test testing tst eval evaluation holdout",
    "unused": "unused ignore ignored exclude excluded skip",
}
_PART_OF = {word: part for part, words in _SPELLINGS.items() for word in words.split()}
_FILLER = re.compile(r"dataset|data|set|split|images?|imgs?|videos?|files|folder|seg|[\W\d_]")
_WORD = re.compile(r"[^\W_]+")


@functools.lru_cache(maxsize=1024)
def part_named(name: str) -> Part | None:
    """The part that `Training`, `test_set`, `val2017` and the like stand for."""
    return _PART_OF.get(_FILLER.sub("", unicodedata.normalize("NFKC", name).casefold()))


@functools.lru_cache(maxsize=1024)
def part_within(name: str) -> Part | None:
    """The one part that a name such as `cars_train` mentions."""
    parts = {part for word in _WORD.findall(name) if (part := part_named(word))}
    return parts.pop() if len(parts) == 1 else None


def part_of_table(file: str) -> Part | None:
    """The part that `train_labels.csv` or `train/metadata.csv` lists."""
    return part_within(PurePosixPath(file).stem) or part_named(PurePosixPath(file).parent.name)


def parts_among(names: Collection[str]) -> dict[str, Part | None]:
    """The part of each of some sibling folders. `cars_train` and `cars_test` are parts by differing in nothing else."""
    rest = {name: [word for word in _WORD.findall(name.casefold()) if not part_named(word)] for name in names}
    mentioned = {name: part for name in names if (part := part_within(name))}
    paired = {
        name: part
        for name, part in mentioned.items()
        if any(rest[other] == rest[name] and mentioned[other] != part for other in mentioned)
    }
    return {name: part_named(name) or paired.get(name) for name in names}


def is_filler(name: str) -> bool:
    """Whether a name such as `images` says nothing about what it holds."""
    return name.isalpha() and not _FILLER.sub("", name.casefold())
