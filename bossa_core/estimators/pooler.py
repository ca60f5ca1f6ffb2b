"""Vocabulary and pooling as a scikit-learn transformer."""

from collections.abc import Iterable
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.utils.validation import check_is_fitted

from bossa_core.classify import kernels
from bossa_core.encoding.encoder import Steps, pyramid_cells
from bossa_core.encoding.vocabulary import sampling
from bossa_core.errors import InputError
from bossa_core.estimators.base import checked_config, on_all_cores
from bossa_core.features.local import LARGEST_VALUE, LocalFeatures
from bossa_core.library_threads import single_threaded_libraries


class Pooler(TransformerMixin, BaseEstimator):
    """Descriptors to signatures of shape (n_images, length).

    Takes, per image, `LocalFeatures` or any numeric array of shape (n_descriptors, descriptor_length).
    A signature of several blocks, as BOSSA's or a pyramid's, has them balanced for `kernel`.
    """

    def __init__(
        self,
        pooling: str = "bossa",
        *,
        words: int | None = None,
        sample: float | None = None,
        bins: int | None = None,
        radius: float | None = None,
        inner_radius: float | None = None,
        neighbours: int | str | None = None,
        counts: str | None = None,
        power: float | None = None,
        softness: float | None = None,
        pca: int | None = None,
        pyramid: int = 0,
        kernel: str | None = None,
        random_state: int = 0,
    ) -> None:
        self.pooling = pooling
        self.words = words
        self.sample = sample
        self.bins = bins
        self.radius = radius
        self.inner_radius = inner_radius
        self.neighbours = neighbours
        self.counts = counts
        self.power = power
        self.softness = softness
        self.pca = pca
        self.pyramid = pyramid
        self.kernel = kernel
        self.random_state = random_state

    def fit(self, descriptors: Iterable[Any], y: Any = None) -> Self:
        self.fit_transform(descriptors)
        return self

    def fit_transform(self, descriptors: Iterable[Any], y: Any = None) -> np.ndarray:
        config, images = checked_config(self), _features(descriptors)
        self.config_, self.descriptor_length_ = config, images[0].values.shape[1]
        demand = len(images), config.sample or 0, config.words or 0
        quotas = {index: sampling.quota(len(image.values), *demand) for index, image in enumerate(images)}
        drawn = [
            sampling.draw(images[index].values, count, [self.random_state, index]) for index, count in quotas.items()
        ]
        with single_threaded_libraries():
            self.codebook_ = Steps(config.settings()).learn(
                sampling.Blocks(drawn.__getitem__, quotas), self.random_state
            )
            blocks = self._blocks(images)
            self.weights_ = kernels.block_weights(blocks, config.kernel or "")
        return kernels.join_blocks(blocks, self.weights_, config.kernel or "")

    def transform(self, descriptors: Iterable[Any]) -> np.ndarray:
        check_is_fitted(self)
        images = _features(descriptors)
        if (length := images[0].values.shape[1]) != self.descriptor_length_:
            raise InputError(
                f"These descriptors have {length} values, and those fitted on had {self.descriptor_length_}."
            )
        return kernels.join_blocks(self._blocks(images), self.weights_, self.config_.kernel or "")

    def _blocks(self, images: list[LocalFeatures]) -> list[np.ndarray]:
        steps = Steps(self.config_.settings())
        if steps.pyramid and any(len(image.positions) != len(image.values) for image in images):
            raise InputError("A pyramid needs to know where descriptors lie. Pass LocalFeatures(values, positions).")
        pooled = on_all_cores(
            lambda image: steps.encode(image.values, pyramid_cells(image.positions), self.codebook_), images
        )
        return [np.concatenate(block) for block in zip(*pooled, strict=True)]


def _features(descriptors: Iterable[Any]) -> list[LocalFeatures]:
    """With one type for all: uint8 if every value fits the exact integer search, and else float32."""
    nowhere = np.empty((0, 2), np.float32)
    # OpenCV gives None for an image without keypoints.
    images = [
        each if isinstance(each, LocalFeatures) else LocalFeatures(np.asarray([] if each is None else each), nowhere)
        for each in descriptors
    ]
    filled = [image.values for image in images if image.values.size or image.values.ndim == 2]
    shapes = {values.shape[1:] for values in filled}
    if len(shapes) != 1 or len(shape := shapes.pop()) != 1:
        raise InputError("Give one array of shape (n_descriptors, length) per image, with the same length for all.")
    small = all(values.dtype == np.uint8 and values.max(initial=0) <= LARGEST_VALUE for values in filled)
    kind = np.uint8 if small else np.float32
    images = [image._replace(values=np.ascontiguousarray(image.values, kind).reshape(-1, *shape)) for image in images]
    for number, image in enumerate(images):
        if not small and not np.isfinite(image.values.sum()):
            raise InputError(f"The descriptors of image {number} hold NaN or infinity.")
    return images
