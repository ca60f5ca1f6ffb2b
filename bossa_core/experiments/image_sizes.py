"""What the images' sizes decide before anything runs: the default step and vocabulary, and the unavailable levels."""

import functools
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from bossa_core.channel import Channel
from bossa_core.evaluation import splits
from bossa_core.features.extractor import Extractor
from bossa_core.features.wavelet import LEVEL, reduced_side
from bossa_core.results.partition import Partition


@functools.lru_cache(maxsize=4)
def used_sizes(partition: Partition) -> np.ndarray:
    """Shape (images, 2): each image's width and height, once it is shrunk to the partition's `max_side`."""
    scales = np.minimum(partition.max_side / partition.sizes.max(axis=1, keepdims=True), 1)
    return np.maximum(np.rint(partition.sizes * scales), 1).astype(int)


def suited(channel: Channel, partition: Partition, shots: int | None) -> Channel:
    """The channel with its default step and vocabulary fitted to these images. Stated values stay as they are."""
    extractor = channel.extractor.for_sizes(used_sizes(partition))
    count = _training_count(extractor, partition, shots)
    return replace(channel, extractor=extractor, encoder=channel.encoder.for_count(count or 0))


def size_objection(extractor: Extractor, partition: Partition) -> str | None:
    """Why this level is unavailable, with settings that work, if no descriptor fits in some fold's training images."""

    def fits(other: Extractor) -> bool:
        return _training_count(other, partition, None) != 0

    if fits(extractor):
        return None
    level, step, sizes = extractor.level, extractor.values()["step"], used_sizes(partition)
    levels = (f"level {n} or lower" for n in reversed(range(level)) if fits(replace(extractor, level=n)))
    steps = (f"a step of {n} or less" for n in reversed(range(1, step)) if fits(extractor.with_step(n)))
    ways = ", or ".join(filter(None, (next(levels, None), next(steps, None))))
    if not ways and fits(replace(extractor, level=0).with_step(1)):
        ways = "level 0 with a step of 1"
    width, height = (reduced_side(int(side), level) for side in sizes[np.argsort(sizes.min(axis=1))[len(sizes) // 2]])
    return (
        f"Level {level} is unavailable: there a typical image is {width}×{height} pixels, too small for "
        f"{extractor.method.label}. Use {ways or 'smaller descriptors, or larger images'}."
    )


def unavailable_levels(extractors: Sequence[Extractor], partition: Partition) -> list[int]:
    """The levels at which none of these extractors, whatever their own level, finds room for a descriptor."""
    sized = [extractor.for_sizes(used_sizes(partition)) for extractor in extractors]
    return [
        level
        for level in LEVEL.usual
        if all(_training_count(replace(each, level=level), partition, None) == 0 for each in sized)
    ]


@functools.lru_cache(maxsize=64)
def _training_count(extractor: Extractor, partition: Partition, shots: int | None) -> int | None:
    """The fewest descriptors that any fold's training images give. None if that cannot be known beforehand."""
    if (counts := extractor.counts(used_sizes(partition))) is None:
        return None
    return min(int(counts[parts == splits.TRAIN].sum()) for parts in partition.parts_with(shots))
