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
_FILLER = re.compile(r"dataset|data|set|split|images?|imgs?|videos?|files|folder|seg|list|public|private|[\W\d_]")
_TRAINVAL = re.compile(r"train[\W_]*val(id(ation)?)?", re.IGNORECASE)
_SHARD = re.compile(r"-?\d+-of-\d+.*|^\d+$")
_WORD = re.compile(r"[^\W_]+")


@functools.lru_cache(maxsize=1024)
def part_named(name: str) -> Part | None:
    """The part that `Training`, `test_set`, `val2017` and the like stand for."""
    return _PART_OF.get(_FILLER.sub("", unicodedata.normalize("NFKC", name).casefold()))


@functools.lru_cache(maxsize=1024)
def part_within(name: str) -> Part | None:
    """The one part that a name such as `cars_train` mentions."""
    parts = {part for word in _words(name) if (part := part_named(word))}
    return parts.pop() if len(parts) == 1 else None


def part_of_table(file: str) -> Part | None:
    """The part that `train_labels.csv` or `train/metadata.csv` lists. A list of `trainval` is the training part."""
    path = PurePosixPath(file)
    return "train" if is_trainval(file) else part_within(path.stem) or part_named(path.parent.name)


def _words(name: str) -> list[str]:
    """The words of `train_labels` or `trainLabels`."""
    return _WORD.findall(re.sub(r"(?<=[a-z])(?=[A-Z][a-z])", " ", name))


def is_trainval(file: str) -> bool:
    """Whether a table lists the training and validation parts together."""
    return bool(_TRAINVAL.search(PurePosixPath(file).stem))


def family_of(file: str) -> str:
    """A table's name without its part and shard number: `train_labels.csv` and `test_labels.csv` are `labels`."""
    stem = _TRAINVAL.sub("", _SHARD.sub("", PurePosixPath(file).stem))
    words = (re.sub(r"\D", "", word) if part_named(word) else word for word in _words(stem))
    return "_".join(filter(None, words))


@functools.lru_cache(maxsize=1024)
def flag_of(cell: str) -> bool | None:
    """Whether a cell says yes (1, 1.0, true) or no. None for any other value."""
    try:
        return {1.0: True, 0.0: False}.get(float(cell.replace(",", ".")))
    except ValueError:
        return {"true": True, "yes": True, "false": False, "no": False}.get(cell.casefold())


def parts_of_flags(heading: str, values: Collection[str]) -> dict[str, Part]:
    """The part for each value of a yes-or-no column such as `is_train`. Empty for any other column."""
    part = "train" if re.search(r"train[\W_]*test", heading, re.IGNORECASE) else part_within(heading)
    if part is None or None in map(flag_of, values):
        return {}
    return {value: part if flag_of(value) else "test" if part == "train" else "train" for value in values}


def parts_among(names: Collection[str]) -> dict[str, Part | None]:
    """The part of each of some sibling folders. `cars_train` and `cars_test` are parts by differing in nothing else."""
    rest = {name: [word for word in map(str.casefold, _words(name)) if not part_named(word)] for name in names}
    mentioned = {name: part for name in names if (part := part_within(name))}
    paired = {
        name: part
        for name, part in mentioned.items()
        if any(rest[other] == rest[name] and mentioned[other] != part for other in mentioned)
    }
    return {name: part_named(name) or paired.get(name) for name in names}
