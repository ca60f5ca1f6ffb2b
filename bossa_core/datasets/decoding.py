"""The full decode, for every image that is not an ordinary JPEG or PNG. Errors give the reason, not the name."""

import io
from typing import NamedTuple

import cv2
import numpy as np

from bossa_core.datasets import formats, limits
from bossa_core.datasets.contrast import to_eight_bits
from bossa_core.errors import InputError

# OpenCV would print a line for each private TIFF tag and each damaged file. The scan names the file instead.
cv2.utils.logging.setLogLevel(cv2.utils.logging.LOG_LEVEL_FATAL)

NOT_AN_IMAGE = "it is not an image or a video in a known format"
_REFUSALS = {
    None: NOT_AN_IMAGE,
    "HEIC": "HEIC photographs cannot be read; export it as JPEG",
    "video": "it is a video, not a still image",
}


class Picture(NamedTuple):
    pixels: np.ndarray  # Upright uint8, (height, width) or (height, width, 3) in RGB order.
    pages: int = 1  # How many the file holds. `pixels` is the first.
    patient: str = ""


def decode_picture(content: bytes) -> Picture:
    if not content:
        raise InputError("the file is empty")
    kind = formats.identify(content)
    if kind is None or kind in _REFUSALS:
        raise InputError(_REFUSALS[kind])
    try:
        if kind == "DICOM":
            from bossa_core.datasets.dicom import decode_dicom

            return Picture(*decode_dicom(content))
        return _decode_tiff(content) if kind == "TIFF" else _decode_with_pillow(content, kind)
    except InputError:
        raise
    except Exception as error:  # On damaged input, decoders raise nearly every type there is.
        raise InputError(f"the {kind} file is cut off or damaged") from error


def turn_upright(pixels: np.ndarray, orientation: int) -> np.ndarray:
    """Undo an EXIF orientation, from 1 to 8."""
    if orientation in (5, 6, 7, 8):
        pixels = cv2.transpose(pixels)
    axis = {2: 1, 3: -1, 4: 0, 6: 1, 7: -1, 8: 0}.get(orientation)
    return pixels if axis is None else cv2.flip(pixels, axis)


def _decode_with_pillow(content: bytes, kind: str) -> Picture:
    from PIL import Image, ImageOps

    if kind == "JPEG":
        content = content.rstrip(b"\0")  # An interrupted copy is often padded with zeros, which would decode.
    try:
        image = Image.open(io.BytesIO(content), formats=[kind])
    except Image.DecompressionBombError as error:
        raise InputError(f"it has more pixels than the limit of {limits.MAX_PIXELS / 1e6:g} megapixels") from error
    limits.check_pixels(*image.size)
    # A JPEG's further pictures are previews and depth maps.
    pages = 1 if kind == "JPEG" else getattr(image, "n_frames", 1)
    if formats.is_deep_png(content):  # Pillow would drop the low byte of colour pixels.
        orientation = image.getexif().get(formats.ORIENTATION_TAG, 1) if b"eXIf" in content else 1
        return Picture(turn_upright(_decode_deep(content), orientation), pages)
    if kind == "PNG":  # Decoding alone passes over the checksums of the pixel data.
        Image.open(io.BytesIO(content), formats=[kind]).verify()
    ImageOps.exif_transpose(image, in_place=True)
    if image.has_transparency_data:
        layers = np.asarray(image.convert("RGBA"))
        return Picture(_over_white(layers[..., :3], layers[..., 3]), pages)
    if image.mode.startswith(("I", "F")):
        return Picture(to_eight_bits(np.asarray(image)), pages)
    return Picture(np.array(image.convert("L" if image.mode in ("1", "L") else "RGB")), pages)


def _decode_tiff(content: bytes) -> Picture:
    from tifffile import PHOTOMETRIC, PLANARCONFIG, TiffFile

    with TiffFile(io.BytesIO(content)) as tiff:
        page = tiff.pages.first
        pages = sum(not other.aspage().is_reduced for other in tiff.pages)
        limits.check_pixels(page.imagewidth, page.imagelength)
        if any(start + size > len(content) for start, size in zip(page.dataoffsets, page.databytecounts, strict=True)):
            raise EOFError
        is_grey = page.photometric in (PHOTOMETRIC.MINISWHITE, PHOTOMETRIC.MINISBLACK)
        if page.dtype in (np.uint8, np.bool_) or not (is_grey or page.photometric == PHOTOMETRIC.RGB):
            return Picture(_decode_with_pillow(content, "TIFF").pixels, pages)
        in_planes = page.samplesperpixel > 1 and page.planarconfig == PLANARCONFIG.SEPARATE
        # OpenCV knows more compressions, but it scrambles deep planes and cannot read half floats.
        if in_planes or page.dtype == np.float16:
            values = np.moveaxis(page.asarray(), 0, -1) if in_planes else page.asarray()
            pixels = _flatten_deep(values[..., 0] if is_grey and values.ndim == 3 else values)
            pixels = turn_upright(pixels, page.tags.valueof(formats.ORIENTATION_TAG, 1))
        else:
            pixels = _decode_deep(content)  # OpenCV applies a TIFF's orientation itself.
    return Picture(255 - pixels if page.photometric == PHOTOMETRIC.MINISWHITE else pixels, pages)


def _decode_deep(content: bytes) -> np.ndarray:
    values = cv2.imdecode(np.frombuffer(content, np.uint8), cv2.IMREAD_UNCHANGED)
    if values is None:
        raise EOFError
    return _flatten_deep(values if values.ndim == 2 else values[..., [2, 1, 0, 3][: values.shape[2]]])


def _flatten_deep(values: np.ndarray) -> np.ndarray:
    """Grey, RGB or RGBA of any depth, as opaque 8-bit pixels."""
    if values.ndim == 2:
        return to_eight_bits(values)
    colours = np.ascontiguousarray(to_eight_bits(values[..., :3]))
    return _over_white(colours, to_eight_bits(values[..., 3])) if values.shape[2] == 4 else colours


def _over_white(colours: np.ndarray, alpha: np.ndarray) -> np.ndarray:
    """What a viewer shows. The colours stored under transparent pixels are arbitrary."""
    ink = (255 - colours).astype(np.uint16) * alpha[..., None]
    return (255 - (ink + 127) // 255).astype(np.uint8)
