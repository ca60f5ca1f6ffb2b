"""Learn the codebooks of many folds and settings from one pass over the training images."""

import zlib
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from bossa_core.datasets.dataset import Progress
from bossa_core.encoding.encoder import Steps
from bossa_core.encoding.vocabulary import sampling
from bossa_core.errors import InputError
from bossa_core.pipeline.descriptors import Describer
from bossa_core.pipeline.stage_cache import Output
from bossa_core.storage.shelf import Shelf
from bossa_core.threads import timed, tracked_map

_SAMPLE_MEMORY = 200_000_000


class Lesson(NamedTuple):
    """One codebook to learn."""

    steps: Steps
    words: int
    sample: float
    train: np.ndarray
    seed: int


class _Source(NamedTuple):
    image: int
    is_band: bool


def learn_codebooks(describer: Describer, lessons: Sequence[Lesson], progress: Progress) -> list[Output | InputError]:
    """A codebook's arrays for each lesson, or the reason that it cannot be learned."""
    demands = {(len(lesson.train), lesson.sample, lesson.words) for lesson in lessons}
    counts: dict[_Source, int] = {}

    def source(index: int, n_images: int, sample: float, words: int) -> _Source:
        """A small draw comes from one band of the image, which saves describing the rest twice."""
        capacity = describer.band_capacity(index)
        return _Source(index, 8 * sampling.quota(capacity, n_images, sample, words) < capacity and sample >= 1)

    def draw(index: int) -> None:
        for key in sorted({source(index, *demand) for demand in demands}, reverse=True):
            values = describer.describe_band(index) if key.is_band else describer.describe(index, hold=True)[0].values
            counts[key] = len(values)
            most = max(sampling.quota(len(values), *demand) for demand in demands if source(index, *demand) == key)
            # Seeded by the image's content alone, so that the draw is the same whatever else is in the run.
            shelf.put(key, sampling.draw(values, most, [zlib.crc32(describer.images[index].digest.encode())]))

    def learn(lesson: Lesson) -> Output | InputError:
        demand = len(lesson.train), lesson.sample, lesson.words
        sources = (source(index, *demand) for index in lesson.train.tolist())
        quotas = {key: sampling.quota(counts[key], *demand) for key in sources}
        if not any(quotas.values()):
            return describer.nothing_found()
        try:
            codebook, seconds = timed(lambda: lesson.steps.learn(sampling.Blocks(shelf.get, quotas), lesson.seed))
        except InputError as error:
            return error
        return Output(codebook.arrays, {"vocabulary": seconds})

    with Shelf(_SAMPLE_MEMORY).in_use() as shelf:
        training = np.unique(np.concatenate([lesson.train for lesson in lessons])).tolist()
        tracked_map(draw, training, "Sampling descriptors", progress)
        return tracked_map(learn, lessons, "Learning vocabularies", progress)
