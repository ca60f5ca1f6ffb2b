"""Run any pooling's three steps, with the spatial pyramid (Lazebnik, Schmid and Ponce 2006) around the last."""

import functools
import inspect
import pkgutil
from collections.abc import Callable, Mapping, Sequence
from typing import Any, Literal

import numpy as np

from bossa_core.encoding.registry import POOLINGS, is_users_own
from bossa_core.encoding.vocabulary.codebook import Codebook
from bossa_core.encoding.vocabulary.nearest import Codes

Step = Literal["learn", "code", "pool"]
_FINEST = 4  # Cells per side at the pyramid's deepest level.


class Steps:
    """The pooling that `settings` names, with those settings bound to each step."""

    def __init__(self, settings: Mapping[str, Any]) -> None:
        self.entry = POOLINGS[settings["pooling"]]
        self.pyramid: int = settings["pyramid"] or 0
        self._learn, self._code, self._pool = (
            _bind(step, settings) if step else None for step in (self.entry.learn, self.entry.code, self.entry.pool)
        )

    def identity(self, step: Step) -> tuple[str, dict[str, Any]] | None:
        """What a step does. Poolings that agree on it can share its output."""
        if not (bound := getattr(self, f"_{step}")):
            return None
        named = getattr(self.entry, step)
        return f"{self.entry.edition}:{step}" if is_users_own(named) else named, bound.keywords

    def learn(self, sample: Sequence[np.ndarray], seed: int) -> Codebook:
        return self._learn(sample, seed) if self._learn else Codebook({})

    def code(self, descriptors: np.ndarray, codebook: Codebook) -> Codes:
        assert self._code
        return self._code(descriptors, codebook)

    def pool(
        self, codes: Codes, cells: np.ndarray, counts: Sequence[int] | np.ndarray, codebook: Codebook
    ) -> list[np.ndarray]:
        """Blocks of shape (images, length), for images with `counts` descriptors each, one after another in `codes`."""
        assert self._pool
        image, blocks = np.repeat(np.arange(len(counts), dtype=np.uint32), counts), []
        for level in range(self.pyramid + 1):
            side, merged = 2**level, _FINEST >> level
            region = (image * side + cells // _FINEST // merged) * side + cells % _FINEST // merged if level else image
            pooled = self._pool(codes, region, len(counts) * side * side, codebook)
            blocks += [np.asarray(block, np.float32).reshape(len(counts), -1) for block in pooled]
        return blocks

    def encode(self, descriptors: np.ndarray, cells: np.ndarray, codebook: Codebook) -> list[np.ndarray]:
        """One image's blocks, each of shape (1, length)."""
        return self.pool(self.code(descriptors, codebook), cells, [len(descriptors)], codebook)


def pyramid_cells(positions: np.ndarray) -> np.ndarray:
    """Which of the 4×4 finest cells each descriptor lies in."""
    index = np.minimum((positions * np.float32(_FINEST)).astype(np.uint8), _FINEST - 1)
    return index[:, 0] * np.uint8(_FINEST) + index[:, 1]


def _bind(step: str | Callable[..., Any], settings: Mapping[str, Any]) -> functools.partial[Any]:
    function = pkgutil.resolve_name(step) if isinstance(step, str) else step
    wanted = [each for each in inspect.signature(function).parameters.values() if each.kind is each.KEYWORD_ONLY]
    # Defaults are spelled out, so that BoW's unstated single neighbour is known to equal BOSSA's stated one.
    given = {each.name: each.default if settings.get(each.name) is None else settings[each.name] for each in wanted}
    return functools.partial(function, **given)
