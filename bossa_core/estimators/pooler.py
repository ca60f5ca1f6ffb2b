"""Vocabulary and pooling as a scikit-learn transformer."""

import warnings
from collections.abc import Iterable
from dataclasses import replace
from typing import Any, Self

import numpy as np
from sklearn.utils.validation import check_is_fitted

from bossa_core.classify import kernels
from bossa_core.encoding.registry import POOLINGS
from bossa_core.errors import InputError
from bossa_core.estimators.base import MethodTransformer, checked_config, on_all_cores, per_image, seed_of
from bossa_core.features.local import LocalFeatures
from bossa_core.library_threads import single_threaded_libraries


class Pooler(MethodTransformer):
    """Learn a vocabulary, and pool each image's descriptors into one signature.

    Parameters
    ----------
    pooling : str, default="bossa"
        A name in `POOLINGS`.
    pyramid : int, default=0
        1 also pools 2×2 regions, and 2 adds 4×4. It needs the descriptors' positions.
    kernel : str, optional
        The classifier's kernel, if it is not the pooling's default. A signature's blocks are balanced for it.
    random_state : int, RandomState or None, default=0
        The seed of the vocabulary. An integer gives the vocabulary of `compare` and `train` with that `seed`.
    **settings
        The pooling's own parameters, such as `words`, `sample`, `bins` and `radius`.

    Attributes
    ----------
    codebook_ : Codebook
        With k-means, its `centres` have the shape (words, length) and its `sigma` (words,).
    weights_ : ndarray of shape (n_blocks,)
        Each block's weight in the distance.

    Examples
    --------
    >>> import numpy as np
    >>> from bossa_core import Pooler
    >>> descriptors = np.random.default_rng(0).normal(size=(10, 60, 16))
    >>> Pooler("bossa", words=8, bins=3).fit_transform(descriptors).shape
    (10, 32)
    """

    _learns = True

    def __init__(
        self,
        pooling: str = "bossa",
        *,
        pyramid: int = 0,
        kernel: str | None = None,
        random_state: int | np.random.RandomState | None = 0,
        **settings: Any,
    ) -> None:
        self.pooling = pooling
        self.pyramid = pyramid
        self.kernel = kernel
        self.random_state = random_state
        self._keep(settings)

    def _declared(self) -> Iterable[str]:
        return [name for pooling in POOLINGS.values() for name in pooling.parameters]

    def fit(self, X: Iterable[Any], y: Any = None) -> Self:
        """Learn the vocabulary and the blocks' weights. `X` is as for `transform`."""
        self.fit_transform(X)
        return self

    def fit_transform(self, X: Iterable[Any], y: Any = None) -> np.ndarray:
        """`fit`, and then `transform` of the same images, which are coded only once."""
        [channel], images = checked_config(self).channels, _features(X)
        channel = replace(channel, encoder=channel.encoder.for_count(sum(len(image.values) for image in images)))
        if shrinkage := channel.encoder.shrinkage():
            warnings.warn(f"{shrinkage}.", stacklevel=2)
        self.descriptor_length_ = images[0].values.shape[1]
        with single_threaded_libraries():
            self.channel_ = channel.fit(images, seed_of(self.random_state))
            blocks = self._blocks(images)
            self.codebook_, self.weights_ = self.channel_.codebook, kernels.block_weights(blocks, channel.kernel)
        return kernels.join_blocks(blocks, self.weights_, channel.kernel)

    def transform(self, X: Iterable[Any]) -> np.ndarray:
        """Pool each image's descriptors.

        Parameters
        ----------
        X : iterable of LocalFeatures, or of numeric arrays of shape (n_descriptors, length)
            One per image. None stands for an image without descriptors.

        Returns
        -------
        float32 ndarray of shape (n_images, signature_length)
        """
        check_is_fitted(self)
        images = _features(X)
        if (length := images[0].values.shape[1]) != self.descriptor_length_:
            raise InputError(
                f"These descriptors have {length} values, and those fitted on had {self.descriptor_length_}."
            )
        return kernels.join_blocks(self._blocks(images), self.weights_, self.channel_.channel.kernel)

    def _blocks(self, images: list[LocalFeatures]) -> list[np.ndarray]:
        if self.channel_.channel.encoder.pyramid and any(len(each.positions) != len(each.values) for each in images):
            raise InputError("A pyramid needs to know where descriptors lie. Pass LocalFeatures(values, positions).")
        return [np.concatenate(block) for block in zip(*on_all_cores(self.channel_.encode, images), strict=True)]


def _features(descriptors: Iterable[Any]) -> list[LocalFeatures]:
    """The images' descriptors, all as uint8 if they come so, and else as float32."""
    nowhere = np.empty((0, 2), np.float32)
    # OpenCV gives None for an image without keypoints.
    images = [
        each if isinstance(each, LocalFeatures) else LocalFeatures(np.asarray([] if each is None else each), nowhere)
        for each in per_image(descriptors)
    ]
    filled = [image.values for image in images if image.values.size or image.values.ndim == 2]
    shapes = {values.shape[1:] for values in filled}
    if len(shapes) != 1 or len(shape := shapes.pop()) != 1 or any(each.dtype.kind not in "biuf" for each in filled):
        raise InputError(
            "Give one numeric array of shape (n_descriptors, length) per image, with the same length for all."
        )
    kind = np.uint8 if all(values.dtype == np.uint8 for values in filled) else np.float32
    images = [image._replace(values=np.ascontiguousarray(image.values, kind).reshape(-1, *shape)) for image in images]
    for number, image in enumerate(images):
        if kind is np.float32 and not np.isfinite(image.values.sum()):
            raise InputError(f"The descriptors of image {number} hold NaN or infinity.")
    return images
