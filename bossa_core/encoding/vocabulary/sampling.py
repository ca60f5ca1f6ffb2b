"""Which training descriptors a codebook learns from."""

import functools
import itertools
import math
import zlib
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Annotated, Any, NamedTuple

import numpy as np
from pydantic import AfterValidator

from bossa_core.parameter import Number, Parameter, ranged
from bossa_core.threads import parallel_map

BATCH = 256  # Images. One batch usually fills a sample, and the other images are then described only once.
_FULL = 0.9  # A few small images in a batch do not call for another.
BLOCK_ROWS = 16_384
_SMALL_SAMPLE_BYTES = 128_000_000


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


def summed(of_block: Callable[[int], np.ndarray], n_blocks: int) -> np.ndarray:
    """The sum of an array for each block of a sample, in their order. Only a few of those are in memory at once."""
    batches = (range(n_blocks)[start : start + 16] for start in range(0, n_blocks, 16))
    return functools.reduce(np.add, (part for batch in batches for part in parallel_map(of_block, batch)))


class SampleRequest(NamedTuple):
    """The sample that one vocabulary needs."""

    images: Sequence[int]
    sample: float
    words: int

    def batches(self) -> Iterator[list[int]]:
        """The images in random batches. A fraction is taken from every image, so then there is one batch."""
        order = np.random.default_rng(0).permutation(np.array(self.images, int)).tolist()
        size = BATCH if self.sample >= 1 else len(order)
        return (sorted(order[start : start + size]) for start in range(0, len(order), size))

    def quota(self, n_descriptors: int) -> int:
        """How many to take from an image with this many descriptors."""
        share = self.sample * self.words / min(len(self.images), BATCH)
        return min(n_descriptors, math.ceil(share if self.sample >= 1 else self.sample * n_descriptors))


class Sampler:
    """Draws the samples of many vocabularies, and describes each image once at most.

    `descriptors_of` gives an image's descriptors. `shelf` keeps the draws, like a dict.
    """

    def __init__(
        self, requests: Iterable[SampleRequest], descriptors_of: Callable[[int], np.ndarray], shelf: Any
    ) -> None:
        self._requests, self._descriptors_of, self._shelf = list(requests), descriptors_of, shelf
        self._counts: dict[int, int] = {}

    def quotas(self, request: SampleRequest) -> dict[int, int]:
        """Draw from one batch after another until the sample is full, and return how many each image gives."""
        quotas: dict[int, int] = {}
        for batch in request.batches():
            parallel_map(self._draw, [image for image in batch if image not in self._counts])
            quotas |= {image: request.quota(self._counts[image]) for image in batch}
            if sum(quotas.values()) >= _FULL * request.sample * request.words:
                break
        return quotas

    def sample(self, request: SampleRequest) -> Blocks:
        return Blocks(self._shelf.__getitem__, self.quotas(request))

    def _draw(self, image: int) -> None:
        """Shelve one image's draw. A smaller draw is the start of a larger one, so one serves every request."""
        self._counts[image] = count = len(descriptors := self._descriptors_of(image))
        # Seeded by the descriptors alone, so that the draw is the same in every fold, run and interface.
        order = np.random.default_rng(zlib.crc32(descriptors[:: count // 16 + 1].tobytes())).permutation(count)
        self._shelf[image] = descriptors.take(order[: max(each.quota(count) for each in self._requests)], axis=0)


class Blocks(Sequence[np.ndarray]):
    """Images' draws joined into blocks. A large sample is joined as it is read, and is never whole in memory."""

    def __init__(self, read: Callable[[Any], np.ndarray], quotas: dict[Any, int]) -> None:
        self._read, self._quotas = read, quotas
        starts = itertools.accumulate(quotas.values(), initial=0)
        blocks = {image: start // BLOCK_ROWS for image, start in zip(quotas, starts, strict=False) if quotas[image]}
        self._members = [list(images) for _, images in itertools.groupby(blocks, blocks.get)]
        row_bytes = read(self._members[0][0])[0].nbytes if self._members else 0
        small = sum(quotas.values()) * row_bytes <= _SMALL_SAMPLE_BYTES
        self._joined = [self._join(members) for members in self._members] if small else None

    def _join(self, members: list[Any]) -> np.ndarray:
        return np.concatenate([self._read(image)[: self._quotas[image]] for image in members])

    def __len__(self) -> int:
        return len(self._members)

    def __getitem__(self, index: Any) -> Any:
        return self._join(self._members[index]) if self._joined is None else self._joined[index]
