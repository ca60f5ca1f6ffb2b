"""From a file or an upload to upright 8-bit pixels of bounded size."""

import os
import threading

import cv2
import numpy as np

from bossa_core.datasets import limits
from bossa_core.datasets.dataset import Image
from bossa_core.datasets.decode import formats
from bossa_core.datasets.decode.images import decode_picture, turn_upright
from bossa_core.datasets.digests import digest_of, digest_of_file, stamp_of
from bossa_core.errors import InputError

_REDUCED_JPEG = {
    8: cv2.IMREAD_REDUCED_GRAYSCALE_8,
    4: cv2.IMREAD_REDUCED_GRAYSCALE_4,
    2: cv2.IMREAD_REDUCED_GRAYSCALE_2,
}
_restoring = threading.Lock()


def bounded_size(width: int, height: int, max_side: int) -> tuple[int, int]:
    """The width and height at which an image is used. Nothing is ever enlarged."""
    scale = min(1.0, max_side / max(width, height))
    return max(1, round(width * scale)), max(1, round(height * scale))


def read_pixels(image: Image, *, colour: bool, max_side: int) -> np.ndarray:
    """C-contiguous uint8: (height, width, 3) in RGB order if `colour`, else (height, width)."""
    try:
        try:
            content = _content(image)
        except FileNotFoundError:
            if not image.origin:
                raise
            _restore(image)
            content = _content(image)
    except OSError as error:
        raise InputError(f"Cannot read {image.name} any more: {error.strerror}. Load the dataset again.") from error
    return decode(content, image.name, colour=colour, max_side=max_side)


def decode(content: bytes, name: str, *, colour: bool, max_side: int) -> np.ndarray:
    """As `read_pixels`, for a file's bytes. `name` is for the error message."""
    try:
        pixels, size = _decode_ordinary(content, colour, max_side) or _decode_in_full(content, max_side)
    except InputError as error:
        raise InputError(f"Cannot read {name}: {error}.") from error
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


def check_decodes(content: bytes) -> None:
    """Raise InputError with the reason if `decode` would fail. It decodes at the smallest size, which is quickest."""
    if _decode_ordinary(content, False, 1) is None:
        decode_picture(content)


def _decode_ordinary(content: bytes, colour: bool, max_side: int) -> tuple[np.ndarray, tuple[int, int]] | None:
    if (header := formats.ordinary_header(content)) is None:
        return None
    limits.check_pixels(header.width, header.height)
    if formats.identify(content) == "JPEG":
        # A JPEG holds grey as a channel of its own, and can be decoded at a half, a quarter or an eighth of its size.
        excess = max(header.width, header.height) / max_side
        flags = next((flag for factor, flag in _REDUCED_JPEG.items() if factor <= excess), cv2.IMREAD_GRAYSCALE)
    else:
        # libpng's own conversion to grey depends on the file's gamma chunk.
        flags = cv2.IMREAD_GRAYSCALE if colour else cv2.IMREAD_ANYCOLOR
    flags |= cv2.IMREAD_IGNORE_ORIENTATION | (cv2.IMREAD_COLOR if colour else 0)
    if (pixels := cv2.imdecode(np.frombuffer(content, np.uint8), flags)) is None:
        return None
    if pixels.ndim == 3:
        pixels = cv2.cvtColor(pixels, cv2.COLOR_BGR2RGB if colour else cv2.COLOR_BGR2GRAY)
    return turn_upright(pixels, header.orientation), bounded_size(*header.upright_size, max_side)


def _decode_in_full(content: bytes, max_side: int) -> tuple[np.ndarray, tuple[int, int]]:
    pixels = decode_picture(content).pixels
    return pixels, bounded_size(pixels.shape[1], pixels.shape[0], max_side)


def _content(image: Image) -> bytes:
    """The encoded image, provided that it is still the one that `image.digest` names."""
    with image.path.open("rb", buffering=0) as file:
        content = file.readall() if image.frame is None else b""
        untouched = image.stamp and image.stamp == stamp_of(os.fstat(file.fileno()))
    if not untouched and image.file_digest != (digest_of(content) if content else digest_of_file(image.path)):
        raise InputError(f"{image.name} has changed since the dataset was loaded. Load the dataset again.")
    if image.frame is None:
        return content
    from bossa_core.datasets.decode.videos import key_frame

    return key_frame(image.path, image.file_digest, image.frame)


def _restore(image: Image) -> None:
    from bossa_core.datasets.sources import list_source

    with _restoring:
        if not image.path.exists():
            list_source(image.origin)
