"""Which training descriptors a codebook learns from."""

import math
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

BLOCK_ROWS = 16_384
_SMALL_SAMPLE_ROWS = 250_000


def quota(n_descriptors: int, n_images: int, sample: float, words: int) -> int:
    """How many of an image's descriptors to use. `sample` is a count per word, or a fraction below 1."""
    return min(n_descriptors, math.ceil(sample * n_descriptors if sample < 1 else sample * words / n_images))


def draw(descriptors: np.ndarray, count: int, seed: Sequence[int]) -> np.ndarray:
    """A smaller draw is the start of a larger one, so one draw serves every codebook."""
    return descriptors.take(np.random.default_rng(seed).permutation(len(descriptors))[:count], axis=0)


class Blocks(Sequence[np.ndarray]):
    """Images' draws joined into blocks. A large sample is joined as it is read, and is never whole in memory."""

    def __init__(self, read: Callable[[Any], np.ndarray], quotas: dict[Any, int]) -> None:
        self._read, self._quotas = read, quotas
        self._members: list[list[Any]] = []
        rows = BLOCK_ROWS
        for image, count in quotas.items():
            if count:
                if rows >= BLOCK_ROWS:
                    self._members.append([])
                    rows = 0
                self._members[-1].append(image)
                rows += count
        small = sum(quotas.values()) <= _SMALL_SAMPLE_ROWS
        self._joined = [self._join(members) for members in self._members] if small else None

    def _join(self, members: list[Any]) -> np.ndarray:
        return np.concatenate([self._read(image)[: self._quotas[image]] for image in members])

    def __len__(self) -> int:
        return len(self._members)

    def __getitem__(self, index: Any) -> Any:
        return self._join(self._members[index]) if self._joined is None else self._joined[index]
