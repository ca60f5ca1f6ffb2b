"""The usual spellings of the parts of a given split."""

import functools
import re
import unicodedata

from bossa_core.datasets.model import Part

_SPELLINGS: dict[Part, str] = {
    "train": "train training trn",
    "val": "val valid validation validate validating dev development",
    "test": "test testing tst eval evaluation holdout",
    "unused": "unused ignore ignored exclude excluded skip",
}
_PART_OF = {word: part for part, words in _SPELLINGS.items() for word in words.split()}
_FILLER = re.compile(r"dataset|data|set|split|images?|imgs?|videos?|files|folder|seg|[\W\d_]")


@functools.lru_cache(maxsize=1024)
def part_named(name: str) -> Part | None:
    """The part that `Training`, `test_set`, `val2017` and the like stand for."""
    return _PART_OF.get(_FILLER.sub("", unicodedata.normalize("NFKC", name).casefold()))


def is_filler(name: str) -> bool:
    """Whether a name such as `images` says nothing about what it holds."""
    return name.isalpha() and not _FILLER.sub("", name.casefold())
