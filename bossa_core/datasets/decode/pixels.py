"""The pixels of a dataset's image or of an upload: upright, of 8 bits and of bounded size."""

import os
import threading
from collections.abc import Sequence

import cv2
import numpy as np

from bossa_core.datasets.dataset import GreyScale, Image
from bossa_core.datasets.decode.images import decode_picture
from bossa_core.datasets.digests import digest_of, digest_of_file, stamp_of
from bossa_core.errors import InputError
lazy from bossa_core.datasets.decode.videos import key_frame
lazy from bossa_core.datasets.sources import list_source

_restoring = threading.Lock()


def bounded_size(width: int, height: int, max_side: int) -> tuple[int, int]:
    """The width and height at which an image is used. Nothing is ever enlarged."""
    scale = min(1.0, max_side / max(width, height))
    return max(1, round(width * scale)), max(1, round(height * scale))


def read_pixels(image: Image, *, colour: bool, max_side: int) -> np.ndarray:
    """The image's pixels as C-contiguous uint8: (height, width, 3) in RGB order if `colour`, else (height, width)."""
    return decode(read_content(image), image.name, colour=colour, max_side=max_side, scales=image.scales)


def read_content(image: Image) -> bytes:
    """The encoded image. Raises InputError if its file is gone or has changed."""
    try:
        return _content(image)
    except OSError as error:
        raise InputError(f"Cannot read {image.name} any more: {error.strerror}. Load the dataset again.") from error


def decode(
    content: bytes, name: str, *, colour: bool, max_side: int, scales: Sequence[GreyScale] | None = ()
) -> np.ndarray:
    """The pixels in a file's bytes, as `read_pixels` gives them.

    `name` is for the error message, and `scales` is as for `Image.scales`.
    """
    try:
        picture = decode_picture(content, colour=colour, max_side=max_side, as_format1=scales is None)
    except InputError as error:
        raise InputError(f"Cannot read {name}: {error}.") from error
    pixels, size = picture.pixels(scales), bounded_size(*picture.size, max_side)
    if pixels.ndim == 3 and not colour:
        pixels = cv2.cvtColor(pixels, cv2.COLOR_RGB2GRAY)
    if pixels.shape[1::-1] != size:
        pixels = cv2.resize(pixels, size, interpolation=cv2.INTER_AREA)
    if pixels.ndim == 2 and colour:
        pixels = cv2.cvtColor(pixels, cv2.COLOR_GRAY2RGB)
    return np.ascontiguousarray(pixels)


def thumbnail(image: Image, side: int) -> bytes:
    """A JPEG of at most `side` pixels, with none of the file's metadata."""
    pixels = cv2.cvtColor(read_pixels(image, colour=True, max_side=side), cv2.COLOR_RGB2BGR)
    return cv2.imencode(".jpg", pixels, [cv2.IMWRITE_JPEG_QUALITY, 85])[1].tobytes()


def _content(image: Image) -> bytes:
    """The encoded image, provided that it is still the one that `image.digest` names."""
    if image.origin and not image.path.exists():  # It went when the cache was cleared, and is made again.
        with _restoring:
            if not image.path.exists():
                list_source(image.origin)
    with image.path.open("rb", buffering=0) as file:
        content = file.readall() if image.frame is None else b""
        untouched = image.stamp and image.stamp == stamp_of(os.fstat(file.fileno()))
    if not untouched and image.file_digest != (digest_of(content) if content else digest_of_file(image.path)):
        raise InputError(f"{image.name} has changed since the dataset was loaded. Load the dataset again.")
    if image.frame is None:
        return content
    return key_frame(image.path, image.file_digest, image.frame)
