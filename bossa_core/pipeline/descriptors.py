"""The first stage: read, reduce and describe each image."""

import threading
from collections.abc import Sequence

import cv2
import numpy as np

from bossa_core.datasets.dataset import Image
from bossa_core.datasets.decode.pixels import bounded_size, read_pixels
from bossa_core.errors import InputError
from bossa_core.features.corruption import CLEAN, corrupt
from bossa_core.features.extractor import Extractor
from bossa_core.features.local import LocalFeatures
from bossa_core.features.wavelet import reduced_side
from bossa_core.pipeline.costs import Ledger
from bossa_core.pipeline.stage_cache import Output, StageCache
from bossa_core.results.records import ENGINE_VERSION
from bossa_core.storage.files import content_id
from bossa_core.threads import parallel_map

_HELD_BYTES = 450_000_000
_PNG_SAMPLE = 12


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
        self._held: dict[int, tuple[LocalFeatures, Ledger]] = {}
        self._room, self._lock = _HELD_BYTES, threading.Lock()

    def key(self, indices: Sequence[int] | np.ndarray) -> str:
        """The cache key of these images' descriptors."""
        images = [self.images[index] for index in indices]
        bound = self.max_side if any(max(image.width, image.height) > self.max_side for image in images) else None
        method = self.extractor.values(), self.extractor.method.version, self.weights, self.corruption
        return content_id(ENGINE_VERSION, method, bound, [image.pixels_id for image in images])

    def describe(self, index: int, *, hold: bool = False) -> tuple[LocalFeatures, Ledger]:
        """One image's descriptors. With `hold`, they will be asked for again."""
        if self.weights and (cached := self.cache.get(self.key([index]), remember=False)):
            return LocalFeatures(**cached.arrays), cached.ledger
        if index in self._held:
            return self._held.pop(index)
        pixels, ledger = self._reduced(index)
        features = ledger.run("describe", self.extractor.describe, pixels)
        count, size = len(features.values), features.values.nbytes
        ledger.update(descriptor_count=count, descriptors=size, empty=count == 0)
        if self.weights:
            self.cache.put(self.key([index]), Output(features._asdict(), ledger), remember=False)
        elif hold:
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

    def _reduced(self, index: int) -> tuple[np.ndarray, Ledger]:
        ledger = Ledger(reduce=0)
        pixels = ledger.run("read", self._read, self.images[index])
        pixels = ledger.run("reduce", self.extractor.reduce, pixels) if self.extractor.level else pixels
        return pixels, Ledger(ledger, images=pixels.nbytes)

    def _read(self, image: Image) -> np.ndarray:
        colour = self.extractor.method.colour
        if self.corruption == CLEAN:
            return read_pixels(image, colour=colour, max_side=self.max_side)
        whole = read_pixels(image, colour=colour, max_side=max(image.width, image.height))
        corrupted = corrupt(whole, self.corruption, int(content_id(image.digest), 16))
        size = bounded_size(image.width, image.height, self.max_side)
        return cv2.resize(corrupted, size, interpolation=cv2.INTER_AREA)
