"""Signatures for every fold and channel that share one set of descriptors."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from bossa_core.datasets.dataset import Progress, no_progress
from bossa_core.encoding.encoder import Steps, pyramid_cells
from bossa_core.encoding.registry import NEAREST
from bossa_core.encoding.vocabulary.codebook import Codebook
from bossa_core.errors import InputError
from bossa_core.experiments.folds import Fold
from bossa_core.experiments.settings import Channel
from bossa_core.pipeline.codebooks import Lesson, learn_codebooks
from bossa_core.pipeline.descriptors import Describer
from bossa_core.pipeline.stage_cache import Cost, Output, add_costs
from bossa_core.storage.files import Arrays, content_id
from bossa_core.threads import parallel_map, timed, tracked_map

CHUNK = 32  # Images per cache entry.
_MOST_CACHED_NEIGHBOURS = 10


def caches_codes(channel: Channel, steps: Steps) -> bool:
    """A few (word, distance) pairs per descriptor are small, and serve every B and λ. Else the signature is cached."""
    return steps.entry.code == NEAREST and channel.neighbours in {None, *range(_MOST_CACHED_NEIGHBOURS + 1)}


class Coding(NamedTuple):
    """One channel in one fold."""

    channel: Channel
    fold: Fold
    steps: Steps
    codebook_key: str
    key: str  # Names what is cached per chunk. Channels that differ only further downstream share it.


class Encoder:
    def __init__(self, describer: Describer) -> None:
        self.describer, self.outputs = describer, describer.outputs
        total = len(describer.images)
        self.chunks = [range(start, min(start + CHUNK, total)) for start in range(0, total, CHUNK)]
        self._chunk_keys = [describer.key(chunk) for chunk in self.chunks]
        self._training_keys: dict[Fold, str] = {}
        self._codebooks: dict[str, tuple[Codebook, Cost] | InputError] = {}

    def coding(self, channel: Channel, fold: Fold) -> Coding:
        steps = Steps(channel.settings())
        if fold not in self._training_keys:
            self._training_keys[fold] = self.describer.key(fold.train)
        learned = steps.identity("learn")
        codebook_key = content_id(learned and (learned, channel.sample, fold.seed, self._training_keys[fold]))
        pooled = None if caches_codes(channel, steps) else (steps.identity("pool"), channel.pyramid)
        return Coding(channel, fold, steps, codebook_key, content_id(codebook_key, steps.identity("code"), pooled))

    def key(self, coding: Coding) -> str:
        """Names the signatures of all the images."""
        return content_id(coding.key, coding.steps.identity("pool"), coding.channel.pyramid, self._chunk_keys)

    def prepare(self, codings: Iterable[Coding], progress: Progress) -> None:
        """Learn every missing codebook, then describe each image once and code it against all of them."""
        distinct = list({coding.key: coding for coding in codings}.values())
        try:
            self._find_codebooks(distinct, progress)
            usable = [coding for coding in distinct if not isinstance(self._codebooks[coding.codebook_key], InputError)]

            def code_missing(chunk: int) -> None:
                if missing := [coding for coding in usable if coding.key + self._chunk_keys[chunk] not in self.outputs]:
                    self._code(chunk, missing)

            tracked_map(code_missing, range(len(self.chunks)) if usable else [], "Describing and coding", progress)
        finally:
            self.describer.release()

    def codebook(self, coding: Coding) -> tuple[Codebook, Cost]:
        self._find_codebooks([coding], no_progress)
        if isinstance(found := self._codebooks[coding.codebook_key], InputError):
            raise InputError(*found.args)
        return found

    def signatures(self, coding: Coding, rows: np.ndarray) -> tuple[list[np.ndarray], Cost]:
        """The signature's blocks for the images `rows`, in that order, and the cost for all the images."""
        codebook, codebook_cost = self.codebook(coding)
        place = np.full(len(self.describer.images), -1)
        place[rows] = np.arange(len(rows))

        def pooled(chunk: int) -> tuple[list[np.ndarray], Cost]:
            # The cache may have been emptied since `prepare`.
            arrays, cost = self.outputs.get(coding.key + self._chunk_keys[chunk]) or self._code(chunk, [coding])[0]
            if not caches_codes(coding.channel, coding.steps):
                return list(arrays.values()), cost
            parts, seconds = timed(coding.steps.pool, arrays, arrays["cells"], arrays["counts"], codebook)
            return parts, add_costs([cost, {"encode": seconds}])

        def fill(chunk: int) -> Cost:
            parts, cost = first if chunk == 0 else pooled(chunk)
            targets = place[self.chunks[chunk]]
            for block, part in zip(blocks, parts, strict=True):
                block[targets[targets >= 0]] = part[targets >= 0]
            return cost

        first = pooled(0)
        blocks = [np.empty((len(rows), part.shape[1]), np.float32) for part in first[0]]
        cost = add_costs([codebook_cost, *parallel_map(fill, range(len(self.chunks)))])
        if not cost["descriptor_count"]:
            raise self.describer.nothing_found()
        return blocks, cost | {"codebook": sum(array.nbytes for array in codebook.arrays.values())}

    def _find_codebooks(self, codings: list[Coding], progress: Progress) -> None:
        lessons = {}
        for channel, fold, steps, key, _ in codings:
            if key in self._codebooks or key in lessons:
                continue
            if not (channel.words and channel.sample):
                self._codebooks[key] = Codebook({}), {"vocabulary": 0.0}
            elif cached := self.outputs.get(key, remember=False):
                self._codebooks[key] = Codebook(cached.arrays), cached.cost
            else:
                lessons[key] = Lesson(steps, channel.words, channel.sample, fold.train, fold.seed)
        if lessons:
            for key, learned in zip(
                lessons, learn_codebooks(self.describer, list(lessons.values()), progress), strict=True
            ):
                if isinstance(learned, InputError):
                    self._codebooks[key] = learned
                else:
                    self.outputs.put(key, learned, remember=False)
                    self._codebooks[key] = Codebook(learned.arrays), learned.cost

    def _code(self, chunk: int, codings: list[Coding]) -> list[Output]:
        codebooks = [self.codebook(coding)[0] for coding in codings]

        def code_image(index: int) -> tuple[np.ndarray, Cost, list[tuple[Arrays, float]]]:
            features, cost = self.describer.describe(index)
            cells = pyramid_cells(features.positions)
            pairs = zip(codings, codebooks, strict=True)
            return cells, cost, [timed(_code_one, *pair, features.values, cells) for pair in pairs]

        cells, costs, coded = zip(*parallel_map(code_image, self.chunks[chunk]), strict=True)
        layout = {"cells": np.concatenate(cells), "counts": np.array([len(each) for each in cells])}
        outputs = []
        for coding, per_image in zip(codings, zip(*coded, strict=True), strict=True):
            arrays = {name: np.concatenate([each[name] for each, _ in per_image]) for name in per_image[0][0]}
            if caches_codes(coding.channel, coding.steps):
                arrays |= layout
            outputs.append(Output(arrays, add_costs(costs) | {"encode": sum(seconds for _, seconds in per_image)}))
            self.outputs.put(coding.key + self._chunk_keys[chunk], outputs[-1])
        return outputs


def _code_one(coding: Coding, codebook: Codebook, descriptors: np.ndarray, cells: np.ndarray) -> Arrays:
    if caches_codes(coding.channel, coding.steps):
        return coding.steps.code(descriptors, codebook)
    return {str(number): block for number, block in enumerate(coding.steps.encode(descriptors, cells, codebook))}
