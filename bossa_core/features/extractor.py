"""The first half of a channel: reduce an image, and describe it."""

from dataclasses import dataclass, field, replace
from typing import Any, Self

import cv2
import numpy as np

from bossa_core.features.descriptor import FULL_SIDE, Descriptor
from bossa_core.features.local import LARGEST_VALUE, LocalFeatures, quantise
from bossa_core.features.registry import DESCRIPTORS
from bossa_core.features.wavelet import LEVEL, WAVELET, reduce, reduced_side
from bossa_core.parameter import Parameter, Settings, ranged, with_defaults

DESCRIPTOR = Parameter(
    "Descriptor",
    "What is measured in each patch. SURF is claimed by US patent 8,165,401, which may still be in force.",
    str,
    "sift",
    choices=DESCRIPTORS.keys,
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
        """Load the descriptor's pretrained weights, if it has any, and return their digest."""
        return self.method.weights.load() if self.method.weights else None

    def reduce(self, pixels: np.ndarray) -> np.ndarray:
        return reduce(pixels, self.level, self.wavelet)

    def describe(self, pixels: np.ndarray) -> LocalFeatures:
        """The descriptors of a reduced uint8 image, which is RGB for a colour descriptor and else grey.

        With a `position` weight, each descriptor's row and column follow as two more values (Sánchez, Perronnin
        and de Campos 2012). A blank image, and one smaller than a descriptor, has no descriptors.
        """
        settings, sizes = dict(self.settings), [pixels]
        for scale in range(1, settings.pop("scales", 1)):
            size = [max(1, round(side * 2 ** (-scale / 2))) for side in pixels.shape[1::-1]]
            sizes.append(cv2.resize(pixels, size, interpolation=cv2.INTER_AREA))
        found = [self.method.describe(image, **settings) for image in sizes]
        values, positions = found[0] if len(found) == 1 else map(np.concatenate, zip(*found, strict=True))
        if weight := self.position:
            # At weight 1 the image's side is half as long as a descriptor, whether that is in bytes or in floats.
            in_bytes = values.dtype == np.uint8
            places = quantise(positions * (weight * LARGEST_VALUE)) if in_bytes else positions * weight / 2
            values = np.hstack([values, places])
        blank = (pixels[len(pixels) // 2] == pixels[0, 0]).all() and (pixels == pixels[0, 0]).all()
        return LocalFeatures(values[:0], positions[:0]) if blank else LocalFeatures(values, positions)
