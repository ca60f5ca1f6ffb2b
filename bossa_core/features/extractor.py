"""The first half of a channel: reduce an image, and describe it."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Self

import cv2
import numpy as np

from bossa_core.features.descriptor import FULL_SIDE, Descriptor, SourceFeatures
from bossa_core.features.local import LARGEST_VALUE, LocalFeatures, quantise
from bossa_core.features.registry import DESCRIPTORS
from bossa_core.features.wavelet import LEVEL, WAVELET, reduce, reduced_side
from bossa_core.parameter import Parameter, Settings, ranged, with_defaults

DESCRIPTOR = Parameter(
    "Descriptor",
    "What is measured in each patch. net:NAME or net:FOLDER is a pretrained network, and "
    "file:FEATURES.npz your own features. SURF is claimed by US patent 8,165,401, which may still be in force.",
    str,
    "sift",
    choices=DESCRIPTORS.keys,
    families=tuple(DESCRIPTORS.families),
    form="{}",
)
POSITION = Parameter(
    "Position",
    "The weight of each descriptor's place in the image, as two more values: spatial layout without a pyramid's size.",
    ranged(float, ge=0, le=1),
    0.0,
    (0, 0.25, 1),
)
_OWN = {"level": LEVEL, "wavelet": WAVELET, "descriptor": DESCRIPTOR, "position": POSITION}


@dataclass(frozen=True)
class Extractor:
    """The settings that decide an image's descriptors."""

    level: int
    wavelet: str | None  # None at level 0.
    descriptor: str
    position: float
    settings: Settings  # The descriptor's own.
    embedding: bool = False  # Whether a network or a file gives its one vector per image, and not its grid.
    has_default_step: bool = field(default=False, compare=False, kw_only=True)

    @classmethod
    def of(cls, **given: Any) -> Self:
        """From checked values by parameter name. Those that do not apply are dropped, and missing ones defaulted."""
        own = with_defaults(_OWN, given)
        settings = with_defaults(DESCRIPTORS[own["descriptor"]].parameters, given)
        own["wavelet"] = own["wavelet"] if own["level"] else None
        unstated = given.get("step") is None and DESCRIPTORS[own["descriptor"]].extent is not None
        return cls(**own, settings=tuple(settings.items()), has_default_step=unstated)

    def with_step(self, step: int) -> Self:
        return replace(self, settings=tuple((dict(self.settings) | {"step": step}).items()), has_default_step=False)

    def for_sizes(self, sizes: np.ndarray) -> Self:
        """The extractor with a default step scaled to images of these sizes, (n_images, 2), before any reduction."""
        if not self.has_default_step:
            return self
        share = min(float(np.median(sizes.max(axis=1))) / FULL_SIDE, 1)
        return self.with_step(max(2, round(dict(self.settings)["step"] * share)))

    def counts(self, sizes: np.ndarray) -> np.ndarray | None:
        """How many descriptors unreduced images of these sizes give, unless blank. None if their content decides."""
        if not (extent := self.method.extent):
            return None
        settings, reduced = dict(self.settings), reduced_side(sizes, self.level)  # type: ignore[arg-type]
        factors = 2 ** (-np.arange(settings.pop("scales", 1)) / 2)
        room = np.maximum(np.rint(np.multiply.outer(factors, reduced)), 1).astype(int) - extent(**settings)
        return np.maximum(room // settings["step"] + 1, 0).prod(axis=2).sum(axis=0) * self.method.per_point

    def values(self) -> dict[str, Any]:
        return {name: value for name in _OWN if (value := getattr(self, name)) is not None} | dict(self.settings)

    @property
    def method(self) -> Descriptor:
        return DESCRIPTORS[self.descriptor]

    @property
    def length(self) -> int:
        return self.method.length + 2 * bool(self.position)

    def load_weights(self) -> str | None:
        """Load the descriptor's network or file, if it has one, and return its digest."""
        return self.method.source.load() if self.method.source else None

    def reduce(self, pixels: np.ndarray) -> np.ndarray:
        return reduce(pixels, self.level, self.wavelet)

    def describe(self, pixels: np.ndarray) -> LocalFeatures:
        """The descriptors of a reduced uint8 image, which is RGB for a colour descriptor and else grey.

        A blank image, and one smaller than a descriptor, has none.
        """
        if not self.method.describe:
            return self.chosen(self.run_source([""], [pixels])[0])
        settings, sizes = dict(self.settings), [pixels]
        for scale in range(1, settings.pop("scales", 1)):
            size = [max(1, round(side * 2 ** (-scale / 2))) for side in pixels.shape[1::-1]]
            sizes.append(cv2.resize(pixels, size, interpolation=cv2.INTER_AREA))
        found = [self.method.describe(image, **settings) for image in sizes]
        values, positions = found[0] if len(found) == 1 else map(np.concatenate, zip(*found, strict=True))
        kept = slice(0 if _is_blank(pixels) else None)
        return self._with_places(values[kept], positions[kept])

    def run_source(self, names: Sequence[str], images: Sequence[np.ndarray]) -> list[SourceFeatures]:
        """All that the descriptor's network or file gives for a batch of reduced images."""
        source = self.method.source
        assert source
        return [
            SourceFeatures(each.values[:0], each.positions[:0], each.embedding)
            if source.reads_pixels and _is_blank(image)
            else each
            for each, image in zip(source.run(names, images), images, strict=True)
        ]

    def chosen(self, found: SourceFeatures) -> LocalFeatures:
        """The embedding as the image's only descriptor, or else the grid."""
        if not self.embedding:
            return self._with_places(found.values, found.positions)
        kept = slice(len(found.values) and 1)
        return LocalFeatures(found.embedding[None][kept], np.full((1, 2), 0.5, np.float32)[kept])

    def _with_places(self, values: np.ndarray, positions: np.ndarray) -> LocalFeatures:
        """With a `position` weight, add each descriptor's row and column (Sánchez, Perronnin and de Campos 2012)."""
        in_bytes, positions = values.dtype == np.uint8, np.ascontiguousarray(positions, np.float32)
        values = np.ascontiguousarray(values, np.uint8 if in_bytes else np.float32)
        if weight := self.position:
            # At weight 1 the image's side is half as long as a descriptor, whether that is in bytes or in floats.
            places = quantise(positions * (weight * LARGEST_VALUE)) if in_bytes else positions * weight / 2
            values = np.hstack([values, places])
        return LocalFeatures(values, positions)


def _is_blank(pixels: np.ndarray) -> bool:
    return bool((pixels[len(pixels) // 2] == pixels[0, 0]).all() and (pixels == pixels[0, 0]).all())
