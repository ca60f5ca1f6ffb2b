"""The first stage: read, reduce and describe each image."""

import threading
from collections.abc import Sequence

import cv2
import numpy as np

from bossa_core.datasets.dataset import Image
from bossa_core.datasets.decode.pixels import bounded_size, read_pixels
from bossa_core.errors import InputError
from bossa_core.features.corruption import CLEAN, corrupt
from bossa_core.features.descriptor import SourceFeatures
from bossa_core.features.extractor import Extractor
from bossa_core.features.local import LocalFeatures
from bossa_core.features.wavelet import reduced_side
from bossa_core.pipeline.costs import Ledger
from bossa_core.pipeline.stage_cache import Output, StageCache
from bossa_core.progress import Progress
from bossa_core.results.records import ENGINE_VERSION
from bossa_core.storage.files import content_id
from bossa_core.threads import parallel_map, timed, tracked_map

_HELD_BYTES = 450_000_000
_PNG_SAMPLE = 12
_BATCH = 8  # Images that go through a network together.


class DescriptorStage:
    """The descriptors of a list of images.

    The images that vocabularies sample are needed again for coding. Their descriptors are held up to a budget, and past
    it are computed twice. With a `corruption`, each image is corrupted as it is read.
    """

    def __init__(
        self, images: Sequence[Image], extractor: Extractor, max_side: int, cache: StageCache, corruption: str = CLEAN
    ) -> None:
        self.images, self.extractor, self.max_side, self.cache = images, extractor, max_side, cache
        self.corruption, self.weights = corruption, extractor.load_weights()
        self._reads_pixels = not extractor.method.source or extractor.method.source.reads_pixels
        self._held: dict[int, tuple[LocalFeatures, Ledger]] = {}
        self._room, self._lock = _HELD_BYTES, threading.Lock()

    def key(self, indices: Sequence[int] | np.ndarray, *, whole_source: bool = False) -> str:
        """The cache key of these images' descriptors, or of all that a network gives for them."""
        images, extractor = [self.images[index] for index in indices], self.extractor
        bound = self.max_side if any(max(image.width, image.height) > self.max_side for image in images) else None
        chosen = None if whole_source else (extractor.position, extractor.embedding)
        method = extractor.values() | {"position": chosen}, extractor.method.version, self.weights, self.corruption
        contents = [image.pixels_id if self._reads_pixels else image.name for image in images]
        return content_id(ENGINE_VERSION, method, bound, contents)

    def prepare(self, indices: Sequence[int], progress: Progress) -> None:
        """Put these images through the descriptor's network, if it has one, in batches and unless they are cached."""
        if self.weights and self._reads_pixels:
            missing = [at for at in indices if self.key([at], whole_source=True) not in self.cache]
            batches = [missing[start : start + _BATCH] for start in range(0, len(missing), _BATCH)]
            tracked_map(lambda batch: len(self._run_source(batch)), batches, "Running the network", progress)

    def describe(self, index: int, *, hold: bool = False) -> tuple[LocalFeatures, Ledger]:
        """One image's descriptors. With `hold`, they will be asked for again."""
        if index in self._held:
            return self._held.pop(index)
        if self.weights:
            cached = self._reads_pixels and self.cache.get(self.key([index], whole_source=True), remember=False)
            arrays, ledger = cached or self._run_source([index])[0]
            features = self.extractor.chosen(SourceFeatures(**arrays))
        else:
            pixels, ledger = self._reduced(index)
            features = ledger.run("describe", self.extractor.describe, pixels)
        count, size = len(features.values), features.values.nbytes
        ledger.update(descriptor_count=count, descriptors=size, empty=count == 0)
        if hold:
            with self._lock:
                self._room -= size + features.positions.nbytes
                if self._room >= 0:
                    self._held[index] = features, ledger
        return features, ledger

    def release(self) -> None:
        """Drop the held descriptors."""
        self._held, self._room = {}, _HELD_BYTES

    def png_share(self) -> float:
        """The size of the reduced images as PNG files, per byte of pixels, from a few evenly spread ones."""
        chosen = np.unique(np.linspace(0, len(self.images) - 1, _PNG_SAMPLE).astype(int))
        key = content_id("png", self.key(chosen))
        if not (output := self.cache.get(key)):

            def sizes(index: int) -> tuple[int, int]:
                pixels = self._reduced(index)[0]
                return len(cv2.imencode(".png", pixels, [cv2.IMWRITE_PNG_COMPRESSION, 3])[1]), pixels.nbytes

            as_files, as_pixels = np.sum(parallel_map(sizes, chosen), axis=0)
            self.cache.put(key, output := Output({}, Ledger(share=float(as_files / as_pixels))))
        return output.ledger["share"]

    def nothing_found(self) -> InputError:
        """Explain why no training image has a descriptor."""
        typical = sorted(self.images, key=lambda image: min(image.width, image.height))[len(self.images) // 2]
        width, height = bounded_size(typical.width, typical.height, self.max_side)

        def fits(level: int) -> bool:
            shape = reduced_side(height, level), reduced_side(width, level), *[3] * self.extractor.method.colour
            noise = np.random.default_rng(0).integers(256, size=shape, dtype=np.uint8)
            return len(self.extractor.describe(noise).values) > 0

        level, label = self.extractor.level, self.extractor.method.label
        if fits(level):
            return InputError(
                f"{label} finds nothing in any training image at level {level}: they are blank or too smooth."
            )
        deepest = next((lower for lower in reversed(range(level)) if fits(lower)), None)
        remedy = "Use a smaller step, or larger images." if deepest is None else f"Use level {deepest} or lower."
        size = f"{reduced_side(width, level)}×{reduced_side(height, level)}"
        return InputError(f"At level {level} a typical image is {size} pixels, too small for {label}. {remedy}")

    def _run_source(self, batch: list[int]) -> list[Output]:
        unread = np.empty(0), Ledger(read=0, reduce=0, images=0)
        images, ledgers = zip(*(self._reduced(at) if self._reads_pixels else unread for at in batch), strict=True)
        found, seconds = timed(self.extractor.run_source, [self.images[at].name for at in batch], images)
        pairs = zip(found, ledgers, strict=True)
        outputs = [Output(each._asdict(), Ledger(ledger, describe=seconds / len(batch))) for each, ledger in pairs]
        for at, output in zip(batch, outputs if self._reads_pixels else (), strict=False):
            self.cache.put(self.key([at], whole_source=True), output, remember=False)
        return outputs

    def _reduced(self, index: int) -> tuple[np.ndarray, Ledger]:
        ledger = Ledger(reduce=0)
        pixels = ledger.run("read", self._read, self.images[index])
        pixels = ledger.run("reduce", self.extractor.reduce, pixels) if self.extractor.level else pixels
        return pixels, Ledger(ledger, images=pixels.nbytes)

    def _read(self, image: Image) -> np.ndarray:
        return read_corrupted(image, self.corruption, colour=self.extractor.method.colour, max_side=self.max_side)


def read_corrupted(image: Image, corruption: str, *, colour: bool, max_side: int) -> np.ndarray:
    """The image's pixels, corrupted at its own size and then shrunk to `max_side`."""
    if corruption == CLEAN:
        return read_pixels(image, colour=colour, max_side=max_side)
    whole = read_pixels(image, colour=colour, max_side=max(image.width, image.height))
    corrupted = corrupt(whole, corruption, int(content_id(image.digest), 16))
    return cv2.resize(corrupted, bounded_size(image.width, image.height, max_side), interpolation=cv2.INTER_AREA)
