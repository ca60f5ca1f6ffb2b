"""From a file to its descriptors: read, reduce, describe."""

import threading
import zlib
from collections.abc import Sequence
from typing import NamedTuple

import cv2
import numpy as np

from bossa_core.datasets.dataset import Image
from bossa_core.datasets.decode.pixels import bounded_size, read_pixels
from bossa_core.errors import InputError
from bossa_core.experiments.settings import Channel
from bossa_core.features.local import LocalFeatures, describe
from bossa_core.features.registry import DESCRIPTORS
from bossa_core.features.wavelet import reduce, reduced_side
from bossa_core.pipeline.stage_cache import Cost, Output, Outputs
from bossa_core.results.records import ENGINE_VERSION
from bossa_core.storage.files import content_id
from bossa_core.threads import parallel_map, timed

_HELD_BYTES = 450_000_000
_BANDS = 4
_PNG_SAMPLE = 12


class Recipe(NamedTuple):
    """The settings that decide an image's descriptors."""

    level: int
    wavelet: str | None
    descriptor: str
    step: int | None
    scales: int | None
    position: float

    @classmethod
    def of(cls, channel: Channel) -> "Recipe":
        return cls(*(getattr(channel, name) for name in cls._fields))

    def weights(self) -> str | None:
        return DESCRIPTORS[self.descriptor].load_weights()

    def describe(self, reduced: np.ndarray) -> LocalFeatures:
        return describe(reduced, self.descriptor, self.step, self.scales, self.position)


class Describer:
    """Training images are described twice, for the vocabulary and then for coding, so that no run holds them all.

    Between the two, a bounded amount is kept: an image's descriptors if they are few, and else its pixels.
    """

    def __init__(self, images: Sequence[Image], recipe: Recipe, max_side: int, outputs: Outputs) -> None:
        self.images, self.recipe, self.max_side, self.outputs = images, recipe, max_side, outputs
        self._entry, self._weights = DESCRIPTORS[recipe.descriptor], recipe.weights()
        self._held: dict[int, tuple[np.ndarray | LocalFeatures, Cost]] = {}
        self._arena: np.ndarray | None = None
        self._used, self._lock = 0, threading.Lock()

    def key(self, indices: Sequence[int] | np.ndarray) -> str:
        """Names the descriptors of these images."""
        images = [self.images[index] for index in indices]
        bound = self.max_side if any(max(image.width, image.height) > self.max_side for image in images) else None
        return content_id(ENGINE_VERSION, self.recipe, self._weights, bound, [image.digest for image in images])

    def describe(self, index: int, *, hold: bool = False) -> tuple[LocalFeatures, Cost]:
        held, cost = self._held.pop(index, (None, {}))
        if isinstance(held, LocalFeatures):
            return held, cost
        if self._weights and (cached := self.outputs.get(self.key([index]), remember=False)):
            return LocalFeatures(**cached.arrays), cached.cost
        if held is None:
            held, cost = self._reduced(index)
        features, seconds = timed(self.recipe.describe, held)
        count, size = len(features.values), features.values.nbytes
        full_cost = cost | {"describe": seconds, "descriptor_count": count, "descriptors": size, "empty": count == 0}
        if self._weights:
            self.outputs.put(self.key([index]), Output(features._asdict(), full_cost), remember=False)
        elif hold and size > max(held.nbytes, _HELD_BYTES // len(self.images)):
            self._hold_pixels(index, held, cost)
        elif hold and self._reserve(size + features.positions.nbytes) is not None:
            self._held[index] = features, full_cost
        return features, full_cost

    def band_capacity(self, index: int) -> int:
        """About how many descriptors `describe_band` would give; 0 where a band would not be a fair sample."""
        if self.recipe.scales != 1 or self.recipe.position or not (step := self.recipe.step):
            return 0
        size = bounded_size(self.images[index].width, self.images[index].height, self.max_side)
        columns, rows = (reduced_side(side, self.recipe.level) // step for side in size)
        return max(columns - 3, 0) * (rows // _BANDS - 3) if rows >= 12 * _BANDS else 0

    def describe_band(self, index: int) -> np.ndarray:
        """The descriptors of one of four horizontal bands, picked by the image's content."""
        pixels, cost = self._reduced(index)
        self._hold_pixels(index, pixels, cost)
        band = np.array_split(pixels, _BANDS)[zlib.crc32(self.images[index].digest.encode()) % _BANDS]
        return self.recipe.describe(band).values

    def release(self) -> None:
        self._held.clear()
        self._arena, self._used = None, 0

    def png_share(self) -> float:
        """The size of the reduced images as PNG files, per byte of pixels, from a few evenly spread ones."""
        chosen = np.unique(np.linspace(0, len(self.images) - 1, _PNG_SAMPLE).astype(int))
        key = content_id("png", self.key(chosen))
        if not (output := self.outputs.get(key)):

            def sizes(index: int) -> tuple[int, int]:
                pixels = self._reduced(index)[0]
                return len(cv2.imencode(".png", pixels, [cv2.IMWRITE_PNG_COMPRESSION, 3])[1]), pixels.nbytes

            as_files, as_pixels = np.sum(parallel_map(sizes, chosen), axis=0)
            self.outputs.put(key, output := Output({}, {"share": float(as_files / as_pixels)}))
        return output.cost["share"]

    def nothing_found(self) -> InputError:
        """Explain why no training image has a descriptor."""
        typical = sorted(self.images, key=lambda image: min(image.width, image.height))[len(self.images) // 2]
        width, height = bounded_size(typical.width, typical.height, self.max_side)

        def fits(level: int) -> bool:
            shape = reduced_side(height, level), reduced_side(width, level), *[3] * self._entry.colour
            return (
                len(self.recipe.describe(np.random.default_rng(0).integers(256, size=shape, dtype=np.uint8)).values) > 0
            )

        level, label = self.recipe.level, self._entry.label
        if fits(level):
            return InputError(
                f"{label} finds nothing in any training image at level {level}: they are blank or too smooth."
            )
        deepest = next((lower for lower in reversed(range(level)) if fits(lower)), None)
        remedy = "Use a smaller step, or larger images." if deepest is None else f"Use level {deepest} or lower."
        size = f"{reduced_side(width, level)}×{reduced_side(height, level)}"
        return InputError(f"At level {level} a typical image is {size} pixels, too small for {label}. {remedy}")

    def _reserve(self, size: int) -> int | None:
        with self._lock:
            if self._used + size > _HELD_BYTES:
                return None
            self._used += size
            return self._used - size

    def _hold_pixels(self, index: int, pixels: np.ndarray, cost: Cost) -> None:
        """In one large array, which the system maps far faster than thousands of small ones and takes back whole."""
        if (start := self._reserve(pixels.nbytes)) is not None:
            with self._lock:
                arena = self._arena = np.empty(_HELD_BYTES, np.uint8) if self._arena is None else self._arena
            copy = arena[start : start + pixels.nbytes].reshape(pixels.shape)
            copy[:] = pixels
            self._held[index] = copy, cost

    def _reduced(self, index: int) -> tuple[np.ndarray, Cost]:
        pixels, reading = timed(read_pixels, self.images[index], colour=self._entry.colour, max_side=self.max_side)
        reduced, reducing = timed(reduce, pixels, self.recipe.level, self.recipe.wavelet)
        return reduced, {"read": reading, "reduce": reducing if self.recipe.level else 0.0, "images": reduced.nbytes}
