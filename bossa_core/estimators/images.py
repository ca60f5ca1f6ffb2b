"""Reduction and description as scikit-learn transformers."""

import os
from collections.abc import Iterable
from pathlib import Path
from typing import Any, Self

import cv2
import numpy as np
from sklearn.base import BaseEstimator, TransformerMixin

from bossa_core.datasets.decode.pixels import decode
from bossa_core.datasets.spec import DEFAULT_MAX_SIDE
from bossa_core.errors import InputError
from bossa_core.estimators.base import checked_config, on_all_cores
from bossa_core.features.local import LocalFeatures
from bossa_core.features.registry import DESCRIPTORS
from bossa_core.features.wavelet import reduce
from bossa_core.pipeline.descriptors import Recipe

ImageLike = np.ndarray | str | os.PathLike[str]


class _Stateless(TransformerMixin, BaseEstimator):
    def fit(self, images: Iterable[ImageLike], y: Any = None) -> Self:
        checked_config(self)
        return self

    def __sklearn_is_fitted__(self) -> bool:
        return True


class WaveletReducer(_Stateless):
    """Images, as paths or as grey or RGB arrays, to a list of their uint8 approximations."""

    def __init__(self, level: int = 1, *, wavelet: str | None = None) -> None:
        self.level = level
        self.wavelet = wavelet

    def transform(self, images: Iterable[ImageLike]) -> list[np.ndarray]:
        config = checked_config(self)
        return on_all_cores(lambda image: reduce(_pixels(image, None), config.level, config.wavelet), images)


class LocalDescriptors(_Stateless):
    """Images, as paths or as grey or RGB arrays, to a list of `LocalFeatures`."""

    def __init__(
        self, descriptor: str = "sift", *, step: int | None = None, scales: int | None = None, position: float = 0
    ) -> None:
        self.descriptor = descriptor
        self.step = step
        self.scales = scales
        self.position = position

    def transform(self, images: Iterable[ImageLike]) -> list[LocalFeatures]:
        config = checked_config(self)
        colour = DESCRIPTORS[config.descriptor].colour
        return on_all_cores(lambda image: Recipe.of(config).describe(_pixels(image, colour)), images)


def _pixels(image: ImageLike, colour: bool | None) -> np.ndarray:
    """uint8, as RGB, as grey or, for None, as it comes. Floats are taken to run from 0 to 1, as in scikit-image."""
    if isinstance(image, str | os.PathLike):
        return decode(Path(image).read_bytes(), os.fspath(image), colour=colour is not False, max_side=DEFAULT_MAX_SIDE)
    pixels = np.asarray(image)
    if pixels.ndim != 2 and pixels.shape[2:] != (3,):
        raise InputError(f"An image has the shape (height, width) or (height, width, 3), and not {pixels.shape}.")
    if pixels.dtype != np.uint8:
        scaled = pixels * 255 if pixels.dtype.kind in "fb" else pixels
        if not (scaled.min() >= 0 and scaled.max() <= 255.5):
            raise InputError(
                f"Pixels are integers from 0 to 255, or floats from 0 to 1. These {pixels.dtype} values run from "
                f"{pixels.min()} to {pixels.max()}: rescale them, or pass the file's path."
            )
        pixels = np.rint(scaled).astype(np.uint8)
    pixels = np.ascontiguousarray(pixels)
    if colour is None or colour == (pixels.ndim == 3):
        return pixels
    return cv2.cvtColor(pixels, cv2.COLOR_GRAY2RGB if colour else cv2.COLOR_RGB2GRAY)
