"""The second stage: learn the vocabularies of many folds and channels from shared samples of the training images."""

import itertools
from collections.abc import Iterable
from contextlib import closing

import numpy as np

from bossa_core.channel import Channel, FittedChannel
from bossa_core.encoding.vocabulary.codebook import Codebook
from bossa_core.encoding.vocabulary.sampling import Sampler
from bossa_core.errors import SAME_AGAIN, InputError
from bossa_core.pipeline.costs import Ledger
from bossa_core.pipeline.descriptors import DescriptorStage
from bossa_core.pipeline.stage_cache import Output
from bossa_core.progress import Progress, no_progress
from bossa_core.results.partition import Fold
from bossa_core.storage.files import content_id
from bossa_core.storage.shelf import Shelf
from bossa_core.threads import tracked_map

_SAMPLE_MEMORY = 200_000_000
Use = tuple[Channel, Fold]  # One channel in one fold.


class CodebookStage:
    """The codebooks of the channels that share `descriptors`."""

    def __init__(self, descriptors: DescriptorStage) -> None:
        self.descriptors, self.cache = descriptors, descriptors.cache
        self._training_keys: dict[Fold, str] = {}
        self._learned: dict[str, tuple[Codebook, Ledger] | InputError] = {}

    def key(self, channel: Channel, fold: Fold) -> str:
        if fold not in self._training_keys:
            self._training_keys[fold] = self.descriptors.key(fold.train)
        learned, sample = channel.encoder.identity("learn"), channel.sample_request(())
        return content_id(learned and (learned, sample, fold.seed, self._training_keys[fold]))

    def fitted(self, channel: Channel, fold: Fold) -> tuple[FittedChannel, Ledger]:
        """The channel with this fold's codebook. Raises InputError if that cannot be learned."""
        self.prepare([(channel, fold)], no_progress)
        if isinstance(learned := self._learned[self.key(channel, fold)], InputError):
            raise InputError(*learned.args)
        return FittedChannel(channel, learned[0]), learned[1]

    def prepare(self, uses: Iterable[Use], progress: Progress) -> list[Use]:
        """Find or learn every codebook, and return the uses that have one."""
        keys, missing = {use: self.key(*use) for use in uses}, {}
        for (channel, fold), key in keys.items():
            if key in self._learned or key in missing:
                continue
            if not channel.encoder.method.learn:
                self._learned[key] = Codebook({}), Ledger(vocabulary=0)
            elif cached := self.cache.get(key, remember=False):
                self._learned[key] = Codebook(cached.arrays), cached.ledger
            else:
                missing[key] = channel, fold
        if missing:
            self._learn(missing, progress)
        return [use for use, key in keys.items() if not isinstance(self._learned[key], InputError)]

    def export(self, uses: Iterable[Use]) -> dict[str, Output]:
        """By cache key, the codebooks that can be learned, for another machine."""
        learned = {self.key(*use): self.fitted(*use) for use in self.prepare(uses, no_progress)}
        return {key: Output(fitted.codebook.arrays, ledger) for key, (fitted, ledger) in learned.items()}

    def _learn(self, uses: dict[str, Use], progress: Progress) -> None:
        requests = {key: channel.sample_request(fold.train.tolist()) for key, (channel, fold) in uses.items()}
        described, at_most = itertools.count(), len({image for each in requests.values() for image in each.images})

        def descriptors_of(image: int) -> np.ndarray:
            progress("Sampling descriptors", next(described), at_most)
            return self.descriptors.describe(image, hold=True)[0].values

        def learn(key: str) -> None:
            (channel, fold), ledger, sample = uses[key], Ledger(), None
            try:
                if not (sample := ledger.run("vocabulary", sampler.sample, requests[key])):
                    raise self.descriptors.nothing_found()
                codebook = ledger.run("vocabulary", channel.learn, sample, fold.seed).codebook
            except InputError as error:
                # With the sample in hand, no file or disk can be at fault.
                self._learned[key] = error if sample is None else InputError(f"{error} {SAME_AGAIN}")
            else:
                self._learned[key] = codebook, ledger
                self.cache.put(key, Output(codebook.arrays, ledger), remember=False)

        with closing(Shelf(_SAMPLE_MEMORY)) as shelf:
            sampler = Sampler(requests.values(), descriptors_of, shelf)
            for request in requests.values():
                sampler.quotas(request)
            tracked_map(learn, uses, "Learning vocabularies", progress)
