"""The third stage: code each image against every codebook, and pool the codes into signatures."""

import itertools
import threading
from collections import defaultdict
from collections.abc import Callable, Collection, Sequence

import numpy as np

from bossa_core.channel import Channel, FittedChannel, joined
from bossa_core.features.local import LocalFeatures
from bossa_core.pipeline.codebooks import CodebookStage, Use
from bossa_core.pipeline.costs import Ledger, total
from bossa_core.pipeline.descriptors import DescriptorStage
from bossa_core.pipeline.stage_cache import Output
from bossa_core.progress import Progress, no_progress
from bossa_core.results.partition import Fold
from bossa_core.storage.files import Arrays, content_id
from bossa_core.threads import parallel_map, tracked_map

CHUNK = 32  # Images per cache entry.
_MOST_CACHED_NEIGHBOURS = 10
_PIXELS_AT_ONCE = 2**17  # Smaller images are coded several at a time, since each call has a fixed cost.
_ALL = slice(None)


class SignatureStage:
    """The signatures of the channels that share `descriptors`, in every fold.

    The `codebooks` are learned from the same descriptors, unless these are of corrupted test images.
    """

    def __init__(self, descriptors: DescriptorStage, codebooks: CodebookStage) -> None:
        self.descriptors, self.codebooks, self.cache = descriptors, codebooks, descriptors.cache
        n_images = len(descriptors.images)
        self._chunks = [range(start, min(start + CHUNK, n_images)) for start in range(0, n_images, CHUNK)]
        self._chunk_keys = [descriptors.key(chunk) for chunk in self._chunks]
        self._images_key = content_id(self._chunk_keys)

    def key(self, channel: Channel, fold: Fold) -> str:
        """The cache key of all the images' signatures."""
        encoder = channel.encoder
        return content_id(self._coded_key(channel, fold), encoder.identity("pool"), encoder.pyramid, self._images_key)

    def prepare(self, uses: Collection[Use], progress: Progress, share: slice = _ALL) -> None:
        """Learn every missing codebook, then describe each image once and code it against all of them.

        Only this `share` of the chunks is coded.
        """

        def code_missing(chunk: int) -> None:
            if missing := {
                key: each for key, each in fitted.items() if key + self._chunk_keys[chunk] not in self.cache
            }:
                self._code(chunk, missing)

        chunks = range(len(self._chunks))[share]
        try:
            if uses:
                self.descriptors.prepare([image for chunk in chunks for image in self._chunks[chunk]], progress)
            usable = self.codebooks.prepare(uses, progress)
            fitted = {self._coded_key(*use): self.codebooks.fitted(*use)[0] for use in usable}
            tracked_map(code_missing, chunks if fitted else [], "Describing and coding", progress)
        finally:
            self.descriptors.release()

    def export(self, uses: Collection[Use], share: slice) -> dict[str, Output]:
        """By cache key, what another machine needs for a share of the chunks: their signatures, or codes if smaller."""
        sharing: dict[str, dict[str, Use]] = defaultdict(dict)
        for use in self.codebooks.prepare(uses, no_progress):
            sharing[self._coded_key(*use)][self.key(*use)] = use
        exported: dict[str, Output] = {}
        for (key, own), chunk in itertools.product(sharing.items(), range(len(self._chunks))[share]):
            coded = self._coded(key, self.codebooks.fitted(*next(iter(own.values())))[0], chunk)
            size = 4 * CHUNK * sum(channel.signature_length() for channel, _ in own.values())
            if size < sum(array.nbytes for array in coded.arrays.values()):
                exported |= {f"{name}-{chunk}": self._pooling(*use)(chunk) for name, use in own.items()}
            else:
                exported[key + self._chunk_keys[chunk]] = coded
        return exported

    def signatures(self, channel: Channel, fold: Fold, rows: np.ndarray) -> tuple[list[np.ndarray], Ledger]:
        """The signatures' blocks for the images `rows`, in that order, and the cost for all the images."""

        def fill(places: np.ndarray, parts: list[np.ndarray]) -> None:
            with lock:
                blocks.extend(np.empty((len(rows), part.shape[1]), np.float32) for part in parts[len(blocks) :])
            for block, part in zip(blocks, parts, strict=True):
                block[places] = part

        blocks: list[np.ndarray] = []
        lock = threading.Lock()
        return blocks, self.stream(channel, fold, rows, fill)

    def stream(
        self,
        channel: Channel,
        fold: Fold,
        rows: np.ndarray,
        take: Callable[[np.ndarray, list[np.ndarray]], None],
        chunks_at_once: int = 1,
    ) -> Ledger:
        """Hand `take` a few of the images `rows` at a time, as positions in `rows` and their signatures' blocks.

        It is called from several threads. Returns the cost for all the images.
        """
        (fitted, learning), pooled = self.codebooks.fitted(channel, fold), self._pooling(channel, fold)
        place = np.full(len(self.descriptors.images), -1)
        place[rows] = np.arange(len(rows))

        def hand_over(start: int) -> Ledger:
            outputs = [pooled(chunk) for chunk in range(len(self._chunks))[start : start + chunks_at_once]]
            places = place[start * CHUNK : (start + chunks_at_once) * CHUNK]
            blocks = outputs[0].arrays if len(outputs) == 1 else joined([output.arrays for output in outputs])
            if (wanted := places >= 0).any():
                take(places[wanted], [block[wanted] for block in blocks.values()])
            return total(output.ledger for output in outputs)

        ledger = total([learning, *parallel_map(hand_over, range(0, len(self._chunks), chunks_at_once))])
        if not ledger["descriptor_count"] and self.descriptors is self.codebooks.descriptors:
            raise self.descriptors.nothing_found()
        return Ledger(ledger, codebook=sum(array.nbytes for array in fitted.codebook.arrays.values()))

    def _pooling(self, channel: Channel, fold: Fold) -> Callable[[int], Output]:
        """A function from a chunk to its signatures' numbered blocks."""
        fitted, own_key = self.codebooks.fitted(channel, fold)[0], self.key(channel, fold)
        coded_key = self._coded_key(channel, fold)

        def pooled(chunk: int) -> Output:
            if received := self.cache.received.get(f"{own_key}-{chunk}"):
                return received
            arrays, coding = self._coded(coded_key, fitted, chunk)
            ledger = Ledger(coding)
            return Output(
                _numbered(ledger.run("encode", fitted.pool, arrays)) if _caches_codes(channel) else arrays, ledger
            )

        return pooled

    def _coded(self, key: str, fitted: FittedChannel, chunk: int) -> Output:
        # The cache may have been emptied since `prepare`.
        return self.cache.get(key + self._chunk_keys[chunk]) or self._code(chunk, {key: fitted})[0]

    def _coded_key(self, channel: Channel, fold: Fold) -> str:
        """The key of what is cached per chunk. Channels that differ only further downstream share it."""
        pooled = None if _caches_codes(channel) else (channel.encoder.identity("pool"), channel.encoder.pyramid)
        return content_id(self.codebooks.key(channel, fold), channel.encoder.identity("code"), pooled)

    def _code(self, chunk: int, channels: dict[str, FittedChannel]) -> list[Output]:
        def code_images(indices: range) -> Sequence[Output]:
            features, describing = zip(*map(self.descriptors.describe, indices), strict=True)
            ledgers = [total(describing) for _ in channels]
            pairs = zip(channels.values(), ledgers, strict=True)
            return [Output(ledger.run("encode", _cached_form, each, features), ledger) for each, ledger in pairs]

        indices, images, outputs = self._chunks[chunk], self.descriptors.images, []
        at_once = max(1, _PIXELS_AT_ONCE // max(images[index].width * images[index].height for index in indices))
        batches = [indices[start : start + at_once] for start in range(0, len(indices), at_once)]
        for key, *per_batch in zip(channels, *parallel_map(code_images, batches), strict=True):
            arrays, ledgers = zip(*per_batch, strict=True)
            outputs.append(Output(joined(arrays), total(ledgers)))
            self.cache.put(key + self._chunk_keys[chunk], outputs[-1])
        return outputs


def _caches_codes(channel: Channel) -> bool:
    """Whether codes are cached, and not signatures. A few (word, distance) pairs are small, and serve every B and λ."""
    return 0 < (channel.encoder.neighbours or 0) <= _MOST_CACHED_NEIGHBOURS


def _cached_form(fitted: FittedChannel, images: Sequence[LocalFeatures]) -> Arrays:
    if not _caches_codes(fitted.channel):
        return joined([_numbered(fitted.encode(features)) for features in images])
    # A descriptor's nearest words do not depend on its image. An empty array's type may differ, so it is left out.
    filled = [features for features in images if len(features.values)] or images[:1]
    together = LocalFeatures(*map(np.concatenate, zip(*filled, strict=True))) if len(filled) > 1 else filled[0]
    return fitted.code(together) | {"count": np.array([len(features.values) for features in images])}


def _numbered(blocks: Sequence[np.ndarray]) -> Arrays:
    return {str(number): block for number, block in enumerate(blocks)}
