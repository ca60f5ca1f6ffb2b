"""The second half of a channel: a pooling's steps, with the spatial pyramid (Lazebnik, Schmid and Ponce 2006)."""

import functools
import inspect
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Literal, Self

import numpy as np

from bossa_core.compiled import compiled
from bossa_core.encoding.pooling import Pooling
from bossa_core.encoding.registry import POOLINGS
from bossa_core.encoding.vocabulary.codebook import Codebook
from bossa_core.encoding.vocabulary.kmeans import learn_words
from bossa_core.encoding.vocabulary.nearest import Codes, assign
from bossa_core.parameter import Parameter, Settings, ranged, with_defaults

POOLING = Parameter(
    "Pooling", "How an image's descriptors become one signature.", str, "bossa", choices=POOLINGS.keys, form="{}"
)
PYRAMID = Parameter(
    "Pyramid",
    "Levels of the spatial pyramid below the whole image: 1 adds 2×2 regions, 2 adds 4×4.",
    ranged(int, ge=0, le=2),
    0,
    (0, 1, 2),
)
_FEWEST_PER_WORD = 2  # A word with one descriptor has no spread, and blank images give fewer than planned.
_FINEST = 4  # Cells per side at the pyramid's deepest level.


@dataclass(frozen=True)
class Encoder:
    """A pooling with its settings."""

    pooling: str
    pyramid: int
    settings: Settings  # The pooling's own.
    has_default_words: bool = field(default=False, compare=False)

    @classmethod
    def of(cls, **given: Any) -> Self:
        """From checked values by parameter name. Those that do not apply are dropped, and missing ones defaulted."""
        own = with_defaults({"pooling": POOLING, "pyramid": PYRAMID}, given)
        settings = with_defaults(POOLINGS[own["pooling"]].parameters, given)
        unstated = "words" in settings and given.get("words") is None
        return cls(**own, settings=tuple(settings.items()), has_default_words=unstated)

    def for_count(self, n_descriptors: int) -> Self:
        """The encoder with a default vocabulary halved until this many training descriptors can fill it."""
        if not (self.has_default_words and n_descriptors):
            return self
        settings = dict(self.settings)
        while settings["words"] > max(n_descriptors * min(settings["sample"], 1) / _FEWEST_PER_WORD, 1):
            settings["words"] //= 2
        return replace(self, settings=tuple(settings.items()))

    def shrinkage(self) -> str | None:
        """A sentence, without its full stop, if `for_count` has shrunk the vocabulary."""
        if not self.has_default_words or (words := self.values()["words"]) == (
            usual := self.method.parameters["words"].default
        ):
            return None
        return f"The training images give too few descriptors for the default of {usual} words, so there are {words}"

    def values(self) -> dict[str, Any]:
        return {"pooling": self.pooling, "pyramid": self.pyramid} | dict(self.settings)

    @property
    def method(self) -> Pooling:
        return POOLINGS[self.pooling]

    @property
    def neighbours(self) -> int | None:
        """How many nearest words code a descriptor. None if its code is anything but a few of those."""
        count = self.keywords(assign)["neighbours"]
        return count if self.method.code is assign and count != "all" else None

    def signature_length(self, descriptor_length: int) -> int:
        regions, values = sum(4**level for level in range(self.pyramid + 1)), self.values()
        return regions * values.get("words", 1) * self.method.values_per_word(descriptor_length, values)

    def identity(self, step: Literal["learn", "code", "pool"]) -> object:
        """What a step computes, as plain values. Poolings that agree on it can share its output."""
        function = getattr(self.method, step)
        owner = None if function in (learn_words, assign) else (self.pooling, self.method.version)
        return function and (step, owner, self.keywords(function))

    def learn(self, sample: Sequence[np.ndarray], seed: int) -> Codebook:
        learn = self.method.learn
        return learn(sample, seed, **self.keywords(learn)) if learn else Codebook({})

    def code(self, descriptors: np.ndarray, codebook: Codebook) -> Codes:
        return self.method.code(descriptors, codebook, **self.keywords(self.method.code))

    def pool(self, codes: Codes, cells: np.ndarray, counts: np.ndarray, codebook: Codebook) -> list[np.ndarray]:
        """Blocks of shape (images, length), for images with `counts` descriptors each, one after another in `codes`."""
        image, blocks = np.repeat(np.arange(len(counts), dtype=np.uint32), counts), []
        pool = functools.partial(self.method.pool, **self.keywords(self.method.pool))
        for level in range(self.pyramid + 1):
            region = image * 4**level + pyramid_regions(cells, level) if level else image
            pooled = pool(codes, region, len(counts) * 4**level, codebook)
            blocks += [np.asarray(block, np.float32).reshape(len(counts), -1) for block in pooled]
        return blocks

    def keywords(self, step: Callable[..., Any]) -> dict[str, Any]:
        """The settings that one of the pooling's functions takes."""
        # Defaults are spelled out, so that BoW's unstated single neighbour is known to equal BOSSA's stated one.
        values = self.values()
        return {name: values.get(name, default) for name, default in _keyword_defaults(step).items()}


def pyramid_regions(cells: np.ndarray, level: int) -> np.ndarray:
    """Which of a level's regions, row by row, each of these finest cells lies in."""
    merged = _FINEST >> level
    return cells // _FINEST // merged * 2**level + cells % _FINEST // merged


@compiled
def pyramid_cells(positions: np.ndarray) -> np.ndarray:
    """Which of the 4×4 finest cells each descriptor lies in."""
    cells = np.empty(len(positions), np.uint8)
    for j in range(len(positions)):
        row, column = min(int(positions[j, 0] * _FINEST), _FINEST - 1), min(int(positions[j, 1] * _FINEST), _FINEST - 1)
        cells[j] = max(row, 0) * _FINEST + max(column, 0)
    return cells


@functools.lru_cache(maxsize=256)
def _keyword_defaults(step: Callable[..., Any]) -> dict[str, Any]:
    parameters = inspect.signature(step).parameters.values()
    return {each.name: each.default for each in parameters if each.kind is each.KEYWORD_ONLY}
