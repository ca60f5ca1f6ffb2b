"""The third stage: code each image against every codebook, and pool the codes into signatures."""

from collections.abc import Collection, Sequence

import numpy as np

from bossa_core.channel import Channel, FittedChannel, joined
from bossa_core.features.local import LocalFeatures
from bossa_core.pipeline.codebooks import CodebookStage, Use
from bossa_core.pipeline.costs import Ledger, total
from bossa_core.pipeline.descriptors import DescriptorStage
from bossa_core.pipeline.stage_cache import Output
from bossa_core.progress import Progress
from bossa_core.results.partition import Fold
from bossa_core.storage.files import Arrays, content_id
from bossa_core.threads import parallel_map, tracked_map

CHUNK = 32  # Images per cache entry.
_MOST_CACHED_NEIGHBOURS = 10


class SignatureStage:
    """The signatures of the channels that share `descriptors`, in every fold.

    The `codebooks` are learned from the same descriptors, unless these are of corrupted test images.
    """

    def __init__(self, descriptors: DescriptorStage, codebooks: CodebookStage) -> None:
        self.descriptors, self.codebooks, self.cache = descriptors, codebooks, descriptors.cache
        n_images = len(descriptors.images)
        self._chunks = [range(start, min(start + CHUNK, n_images)) for start in range(0, n_images, CHUNK)]
        self._chunk_keys = [descriptors.key(chunk) for chunk in self._chunks]

    def key(self, channel: Channel, fold: Fold) -> str:
        """The cache key of all the images' signatures."""
        encoder = channel.encoder
        return content_id(self._coded_key(channel, fold), encoder.identity("pool"), encoder.pyramid, self._chunk_keys)

    def prepare(self, uses: Collection[Use], progress: Progress) -> None:
        """Learn every missing codebook, then describe each image once and code it against all of them."""

        def code_missing(chunk: int) -> None:
            if missing := {
                key: each for key, each in fitted.items() if key + self._chunk_keys[chunk] not in self.cache
            }:
                self._code(chunk, missing)

        try:
            if uses:
                self.descriptors.prepare(progress)
            usable = self.codebooks.prepare(uses, progress)
            fitted = {self._coded_key(*use): self.codebooks.fitted(*use)[0] for use in usable}
            tracked_map(code_missing, range(len(self._chunks)) if fitted else [], "Describing and coding", progress)
        finally:
            self.descriptors.release()

    def signatures(self, channel: Channel, fold: Fold, rows: np.ndarray) -> tuple[list[np.ndarray], Ledger]:
        """The signatures' blocks for the images `rows`, in that order, and the cost for all the images."""
        (fitted, learning), key = self.codebooks.fitted(channel, fold), self._coded_key(channel, fold)
        place = np.full(len(self.descriptors.images), -1)
        place[rows] = np.arange(len(rows))

        def pooled(chunk: int) -> tuple[list[np.ndarray], Ledger]:
            # The cache may have been emptied since `prepare`.
            arrays, coding = self.cache.get(key + self._chunk_keys[chunk]) or self._code(chunk, {key: fitted})[0]
            ledger = Ledger(coding)
            return ledger.run("encode", fitted.pool, arrays) if _caches_codes(channel) else [*arrays.values()], ledger

        def fill(chunk: int) -> Ledger:
            parts, ledger = first if chunk == 0 else pooled(chunk)
            targets = place[self._chunks[chunk]]
            for block, part in zip(blocks, parts, strict=True):
                block[targets[targets >= 0]] = part[targets >= 0]
            return ledger

        first = pooled(0)
        blocks = [np.empty((len(rows), part.shape[1]), np.float32) for part in first[0]]
        ledger = total([learning, *parallel_map(fill, range(len(self._chunks)))])
        if not ledger["descriptor_count"] and self.descriptors is self.codebooks.descriptors:
            raise self.descriptors.nothing_found()
        return blocks, Ledger(ledger, codebook=sum(array.nbytes for array in fitted.codebook.arrays.values()))

    def _coded_key(self, channel: Channel, fold: Fold) -> str:
        """The key of what is cached per chunk. Channels that differ only further downstream share it."""
        pooled = None if _caches_codes(channel) else (channel.encoder.identity("pool"), channel.encoder.pyramid)
        return content_id(self.codebooks.key(channel, fold), channel.encoder.identity("code"), pooled)

    def _code(self, chunk: int, channels: dict[str, FittedChannel]) -> list[Output]:
        def code_image(index: int) -> Sequence[Output]:
            features, describing = self.descriptors.describe(index)
            ledgers = [Ledger(describing) for _ in channels]
            pairs = zip(channels.values(), ledgers, strict=True)
            return [Output(ledger.run("encode", _cached_form, each, features), ledger) for each, ledger in pairs]

        outputs = []
        for key, *per_image in zip(channels, *parallel_map(code_image, self._chunks[chunk]), strict=True):
            arrays, ledgers = zip(*per_image, strict=True)
            outputs.append(Output(joined(arrays), total(ledgers)))
            self.cache.put(key + self._chunk_keys[chunk], outputs[-1])
        return outputs


def _caches_codes(channel: Channel) -> bool:
    """Whether codes are cached, and not signatures. A few (word, distance) pairs are small, and serve every B and λ."""
    return 0 < (channel.encoder.neighbours or 0) <= _MOST_CACHED_NEIGHBOURS


def _cached_form(fitted: FittedChannel, features: LocalFeatures) -> Arrays:
    if _caches_codes(fitted.channel):
        return fitted.code(features)
    return {str(number): block for number, block in enumerate(fitted.encode(features))}
