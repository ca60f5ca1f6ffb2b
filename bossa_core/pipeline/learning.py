"""Learn the codebooks of many folds and settings from one pass over the training images."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from bossa_core.datasets.model import Progress
from bossa_core.encoding import sampling
from bossa_core.encoding.steps import Steps
from bossa_core.errors import InputError
from bossa_core.pipeline.describing import Describer
from bossa_core.pipeline.entries import Output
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


def learn_codebooks(describer: Describer, lessons: Sequence[Lesson], progress: Progress) -> list[Output | InputError]:
    """A codebook's arrays for each lesson, or the reason that it cannot be learned."""
    demands = {(len(lesson.train), lesson.sample, lesson.words) for lesson in lessons}
    counts: dict[int, int] = {}

    def draw(index: int) -> None:
        values = describer.describe(index, hold=True)[0].values
        counts[index] = len(values)
        most = max(sampling.quota(len(values), *demand) for demand in demands)
        # Seeded by the image's content alone, so that the draw is the same whatever else is in the run.
        shelf.put(index, sampling.draw(values, most, list(describer.images[index].digest[:16].encode())))

    def learn(lesson: Lesson) -> Output | InputError:
        demand = len(lesson.train), lesson.sample, lesson.words
        quotas = {index: sampling.quota(counts[index], *demand) for index in lesson.train.tolist()}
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
