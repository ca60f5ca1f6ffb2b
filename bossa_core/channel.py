"""A channel: one way from pixels to a signature, by reducing, describing, coding and pooling.

The runner, saved models, the scikit-learn estimators and the How it works page all use these two classes.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from bossa_core.classify.registry import KERNELS, Kernel
from bossa_core.encoding.encoder import Encoder, pyramid_cells
from bossa_core.encoding.vocabulary.codebook import Codebook
from bossa_core.encoding.vocabulary.nearest import Codes
from bossa_core.encoding.vocabulary.sampling import Sampler, SampleRequest
from bossa_core.features.extractor import Extractor
from bossa_core.features.local import LocalFeatures
from bossa_core.features.registry import DESCRIPTORS


@dataclass(frozen=True)
class Channel:
    """A channel's settings. It holds only those that apply, so two channels that compute the same are equal."""

    extractor: Extractor  # Reduces and describes.
    encoder: Encoder  # Codes and pools.
    kernel_name: str

    @classmethod
    def of(cls, **given: Any) -> Self:
        """The channel for checked values by parameter name. Those that are missing or None take their defaults."""
        method = DESCRIPTORS[given.get("descriptor") or "sift"]
        if (source := method.source) and not source.reads_pixels:
            given["level"] = 0
        if source and (method.gives == "embedding" or source.is_embedding()):
            given |= {"pooling": "mean", "pyramid": 0, "position": 0.0}
        extractor, encoder = Extractor.of(**given), Encoder.of(**given)
        if (
            source
            and method.gives != "grid"
            and (encoder.pooling, encoder.pyramid, extractor.position) == ("mean", 0, 0)
        ):
            extractor = replace(extractor, embedding=True)
        return cls(extractor, encoder, given.get("kernel") or encoder.method.kernel)

    @property
    def kernel(self) -> Kernel:
        return KERNELS[self.kernel_name]

    def values(self) -> dict[str, Any]:
        """The value of each parameter that applies, by name. The inverse of `of`."""
        return self.extractor.values() | self.encoder.values() | {"kernel": self.kernel_name}

    def signature_length(self) -> int:
        return self.encoder.signature_length(self.extractor.length)

    def objection(self) -> str | None:
        """Why these settings cannot work on any data, if they cannot."""
        pooling = self.encoder.method
        if pooling.signed and not self.kernel.takes_signed:
            return (
                f"{pooling.label} signatures have negative values, and the {self.kernel.label} kernel is only for "
                "histograms. Use linear or rbf."
            )
        source = self.extractor.method.source
        if source and not source.has_positions() and (self.encoder.pyramid or self.extractor.position):
            return "A pyramid or a position needs a grid of features, of shape (paths, rows, columns, length)."
        return pooling.objection(self.encoder.values())

    def sample_request(self, images: Sequence[int]) -> SampleRequest:
        """What the vocabulary needs from these training images."""
        values: Mapping[str, Any] = self.encoder.values()
        return SampleRequest(images, values.get("sample", 0), values.get("words", 0))

    def learn(self, sample: Sequence[np.ndarray], seed: int) -> FittedChannel:
        """Learn the vocabulary from a `Sampler`'s blocks of descriptors."""
        return FittedChannel(self, self.encoder.learn(sample, seed))

    def fit(self, images: Sequence[LocalFeatures], seed: int) -> FittedChannel:
        """Learn the vocabulary from training images whose descriptors are all in memory."""
        request = self.sample_request(range(len(images)))
        sampler = Sampler([request], lambda number: images[number].values, {})
        return self.learn(sampler.sample(request), seed)


@dataclass(frozen=True, eq=False)
class FittedChannel:
    """A channel with its vocabulary.

    A signature is a list of blocks, each of shape (n_images, block_length), which the kernel weighs equally.
    """

    channel: Channel
    codebook: Codebook

    def code(self, features: LocalFeatures) -> Codes:
        """One image's codes, with each descriptor's pyramid `cell` and their `count`."""
        layout = {"cell": pyramid_cells(features.positions), "count": np.array([len(features.values)])}
        return self.channel.encoder.code(features.values, self.codebook) | layout

    def pool(self, codes: Codes) -> list[np.ndarray]:
        """The signatures of the images in `codes`, which may be several images' `joined`."""
        return self.channel.encoder.pool(codes, codes["cell"], codes["count"], self.codebook)

    def encode(self, features: LocalFeatures) -> list[np.ndarray]:
        """One image's signature, from its descriptors."""
        return self.pool(self.code(features))


def joined(per_image: Sequence[Codes]) -> Codes:
    """Several images' arrays, one image after another."""
    return {name: np.concatenate([arrays[name] for arrays in per_image]) for name in per_image[0]}
