"""Reduction and description as scikit-learn transformers."""

import os
import zlib
from collections.abc import Iterable
from pathlib import Path
from typing import Any, Self

import cv2
import numpy as np

from bossa_core.datasets.dataset import GreyScale
from bossa_core.datasets.decode.grey_scale import shared_scales
from bossa_core.datasets.decode.pixels import decode
from bossa_core.datasets.scans import scan_file
from bossa_core.datasets.spec import DEFAULT_MAX_SIDE
from bossa_core.errors import InputError
from bossa_core.estimators.base import MethodTransformer, checked_config, on_all_cores, per_image
from bossa_core.features.local import LocalFeatures
from bossa_core.features.registry import DESCRIPTORS

ImageLike = np.ndarray | str | os.PathLike[str]


class _Reduced(np.ndarray):
    """Reduced pixels that remember the image's original shape, which the default step follows.

    A file's also hold its reduced grey pixels for as long as they are not changed: the runner decodes a file straight
    to grey, and converting the reduced RGB would round differently.
    """

    original_shape: tuple[int, ...] | None = None
    grey: np.ndarray
    checksum: int | None = None

    def __reduce__(self) -> Any:  # So that a pipeline's cache and its worker processes keep the attributes.
        return _with_attributes, (np.asarray(self), vars(self))


def _with_attributes(pixels: np.ndarray, attributes: dict[str, Any]) -> _Reduced:
    reduced = np.ascontiguousarray(pixels).view(_Reduced)
    vars(reduced).update(attributes)
    return reduced


class ImageTransformer(MethodTransformer):
    """A transformer of images. It reads 16-bit and float files on one grey scale for each kind, as the runner does."""

    def fit(self, X: Iterable[ImageLike], y: Any = None) -> Self:
        """Check the settings, and learn `scales_` from the 16-bit and float files in `X`.

        Without a fit, `transform` chooses the scales from the files of each call.
        """
        super().fit(X)
        self.scales_ = _scales_of(per_image(X))
        return self

    def fit_transform(self, X: Iterable[ImageLike], y: Any = None) -> list[Any]:
        """Fit to `X` and transform it. `X` may be an iterator."""
        return self.fit(images := per_image(X)).transform(images)

    def _scales_for(self, images: list[ImageLike]) -> tuple[GreyScale, ...]:
        return self.scales_ if hasattr(self, "scales_") else _scales_of(images)


class WaveletReducer(ImageTransformer):
    """Reduce images to the approximation band of a wavelet transform.

    Parameters
    ----------
    level : int, default=1
        How often to halve each side, from 0 to 5.
    wavelet : str, optional
        Any discrete PyWavelets name, or "resize" for plain area averaging. "bior2.2" (Le Gall 5/3) by default.

    Examples
    --------
    >>> from skimage import data
    >>> from bossa_core import WaveletReducer
    >>> WaveletReducer(2).transform([data.camera()])[0].shape
    (128, 128)
    """

    def __init__(self, level: int = 1, *, wavelet: str | None = None) -> None:
        self.level = level
        self.wavelet = wavelet

    def transform(self, X: Iterable[ImageLike]) -> list[np.ndarray]:
        """Reduce each image.

        Parameters
        ----------
        X : iterable of paths, or of arrays of shape (height, width) or (height, width, 3)
            Arrays hold integers up to 255, or floats up to 1.

        Returns
        -------
        list of uint8 arrays of shape (height / 2**level, width / 2**level), with a third axis for RGB and for files
        """
        extractor = checked_config(self).channels[0].extractor
        scales = self._scales_for(images := per_image(X))

        def reduced(image: ImageLike) -> np.ndarray:
            whole = _pixels(image, None, scales)
            pixels = _with_attributes(
                extractor.reduce(whole), {"original_shape": _original_shape(image) or whole.shape[:2]}
            )
            if isinstance(image, str | os.PathLike):
                pixels.grey, pixels.checksum = extractor.reduce(_pixels(image, False, scales)), zlib.crc32(pixels.data)
            return pixels

        return on_all_cores(reduced, images)


class LocalDescriptors(ImageTransformer):
    """Describe images by local descriptors.

    Parameters
    ----------
    descriptor : str, default="sift"
        Any name that `bossa-lab run --descriptor` takes.
    position : float, default=0
        The weight, up to 1, of each descriptor's row and column as two more values.
    **settings
        The descriptor's own parameters, such as `step` and `scales`. The default step follows the size of the
        images that it is fitted to, before any `WaveletReducer`.

    Examples
    --------
    >>> from skimage import data
    >>> from bossa_core import LocalDescriptors
    >>> [features] = LocalDescriptors("sift", step=16).transform([data.camera()])
    >>> features.values.shape, features.positions.shape
    ((841, 128), (841, 2))
    """

    def __init__(self, descriptor: str = "sift", *, position: float = 0, **settings: Any) -> None:
        self.descriptor = descriptor
        self.position = position
        self._keep(settings)

    def _declared(self) -> Iterable[str]:
        return [name for descriptor in DESCRIPTORS.values() for name in descriptor.parameters]

    def fit(self, X: Iterable[ImageLike], y: Any = None) -> Self:
        """Check the settings, and learn the grey `scales_` and the images' `sizes_`, which a default step follows."""
        super().fit(images := per_image(X))
        self.sizes_ = _sizes_of(images)
        return self

    def transform(self, X: Iterable[ImageLike]) -> list[LocalFeatures]:
        """Describe each image.

        Parameters
        ----------
        X : iterable of paths, or of arrays of shape (height, width) or (height, width, 3)
            Arrays hold integers up to 255, or floats up to 1.

        Returns
        -------
        list of LocalFeatures
        """
        extractor = checked_config(self).channels[0].extractor
        if (source := extractor.method.source) and not source.reads_pixels:
            raise InputError("Features from a file are not computed from images. Give their arrays to Pooler.")
        scales = self._scales_for(images := per_image(X))
        if extractor.has_default_step and len(sizes := self.sizes_ if hasattr(self, "sizes_") else _sizes_of(images)):
            extractor = extractor.for_sizes(sizes)
        extractor.load_weights()
        return on_all_cores(lambda image: extractor.describe(_pixels(image, extractor.method.colour, scales)), images)


def _original_shape(image: ImageLike) -> tuple[int, ...] | None:
    return image.original_shape if isinstance(image, _Reduced) else None


def _sizes_of(images: list[ImageLike]) -> np.ndarray:
    """Shape (n_images, 2): the images' sides before any reduction."""
    return np.array(on_all_cores(lambda image: _original_shape(image) or _pixels(image, None, ()).shape[:2], images))


def _scales_of(images: list[ImageLike]) -> tuple[GreyScale, ...]:
    paths = [Path(image) for image in images if isinstance(image, str | os.PathLike)]
    return shared_scales(scan.value_range for scan in on_all_cores(scan_file, paths))


def _pixels(image: ImageLike, colour: bool | None, scales: tuple[GreyScale, ...]) -> np.ndarray:
    """The image as uint8 RGB, as grey or, for None, as it comes. Floats run from 0 to 1, as in scikit-image."""
    if isinstance(image, str | os.PathLike):
        try:
            content = Path(image).read_bytes()
        except OSError as error:
            raise InputError(f"Cannot read {os.fspath(image)}: {error.strerror}.") from error
        return decode(content, os.fspath(image), colour=colour is not False, max_side=DEFAULT_MAX_SIDE, scales=scales)
    if colour is False and isinstance(image, _Reduced) and image.checksum == zlib.crc32(image.tobytes()):
        return image.grey
    pixels = np.asarray(image)
    if (pixels.ndim != 2 and pixels.shape[2:] != (3,)) or pixels.dtype.kind not in "biuf":
        given = f"{pixels.dtype} of shape {pixels.shape}"
        raise InputError(f"An image is a path, or numbers of shape (height, width) or (height, width, 3), not {given}.")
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
