"""Which training descriptors a codebook learns from."""

import math
import zlib
from collections.abc import Callable, Iterable, Sequence
from typing import Annotated, Any, NamedTuple

import numpy as np
from pydantic import AfterValidator

from bossa_core.parameter import Number, Parameter, ranged

BLOCK_ROWS = 16_384
_SMALL_SAMPLE_ROWS = 250_000


def _count_or_fraction(sample: float) -> float:
    if sample >= 1 and sample != int(sample):
        raise ValueError("give a whole count per word, such as 200, or a fraction below 1")
    return sample


SAMPLE = Parameter(
    "Sample",
    "Descriptors for k-means: a count per word, or a fraction below 1.",
    Annotated[ranged(Number, gt=0, le=1e6), AfterValidator(_count_or_fraction)],
    200,
    (50, 200, 0.8),
)


class SampleRequest(NamedTuple):
    """The sample that one vocabulary needs."""

    images: Sequence[int]
    sample: float
    words: int

    def quota(self, n_descriptors: int) -> int:
        """How many to take from an image with this many descriptors."""
        wanted = self.sample * n_descriptors if self.sample < 1 else self.sample * self.words / len(self.images)
        return min(n_descriptors, math.ceil(wanted))


class Sampler:
    """Draws the samples of many vocabularies in one pass over the images. `shelf` keeps the draws, like a dict."""

    def __init__(self, requests: Iterable[SampleRequest], shelf: Any) -> None:
        self._requests, self._shelf = list(requests), shelf
        self._counts: dict[int, int] = {}

    def add(self, image: int, descriptors: np.ndarray) -> None:
        """Draw from one image. A smaller draw is the start of a larger one, so one draw serves every request."""
        self._counts[image] = count = len(descriptors)
        # Seeded by the descriptors alone, so that the draw is the same in every fold, run and interface.
        order = np.random.default_rng(zlib.crc32(descriptors[:: count // 16 + 1].tobytes())).permutation(count)
        self._shelf[image] = descriptors.take(order[: max(each.quota(count) for each in self._requests)], axis=0)

    def sample(self, request: SampleRequest) -> "Blocks":
        return Blocks(self._shelf.__getitem__, {image: request.quota(self._counts[image]) for image in request.images})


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
