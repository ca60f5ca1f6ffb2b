"""The full decode, for every image that is not an ordinary JPEG or PNG. Errors give the reason, not the name."""

import io
import logging
import warnings
from typing import NamedTuple

import cv2
import numpy as np

from bossa_core.datasets import limits
from bossa_core.datasets.decode import formats
from bossa_core.datasets.decode.grey_scale import stretch, to_eight_bits
from bossa_core.errors import InputError

# The decoders would print a line for each damaged or large file, without its name. The scan names the file instead.
cv2.utils.logging.setLogLevel(cv2.utils.logging.LOG_LEVEL_FATAL)
logging.getLogger("tifffile").addHandler(logging.NullHandler())
warnings.filterwarnings("ignore", module=r"(PIL|pydicom)\.")

NOT_AN_IMAGE = "it is not an image or a video in a known format"
_TIFF_CHANNELS = {0: 1, 1: 1, 2: 3}  # By photometric interpretation: white is zero, black is zero, and RGB.


class Picture(NamedTuple):
    pixels: np.ndarray  # Upright uint8, (height, width) or (height, width, 3) in RGB order.
    pages: int = 1  # How many the file holds. `pixels` is the first.
    patient: str = ""


def decode_picture(content: bytes) -> Picture:
    if not content:
        raise InputError("the file is empty")
    kind = formats.identify(content)
    if kind is None:
        raise InputError(NOT_AN_IMAGE)
    if kind == "video":
        raise InputError("it is a video, not a still image")
    try:
        if kind == "DICOM":
            from bossa_core.datasets.decode.dicom import decode_dicom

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
    elif kind == "HEIF":
        _teach_pillow_heif()
    try:
        image = Image.open(io.BytesIO(content), formats=[kind])
    except Image.DecompressionBombError as error:
        raise InputError(f"it has more pixels than the limit of {limits.MAX_PIXELS / 1e6:g} megapixels") from error
    limits.check_pixels(*image.size)
    # A JPEG's further pictures are previews and depth maps.
    pages = 1 if kind == "JPEG" else getattr(image, "n_frames", 1)
    if formats.is_deep_png(content):  # Pillow would drop the low byte of colour pixels.
        orientation = image.getexif().get(formats.ORIENTATION_TAG, 1) if b"eXIf" in content else 1
        return Picture(turn_upright(_decode_deep_png(content), orientation), pages)
    if kind == "PNG":  # Decoding alone passes over the checksums of the pixel data.
        Image.open(io.BytesIO(content), formats=[kind]).verify()
    ImageOps.exif_transpose(image, in_place=True)
    if image.has_transparency_data:
        layers = np.asarray(image.convert("RGBA"))
        return Picture(_over_white(layers[..., :3], layers[..., 3]), pages)
    if image.mode.startswith(("I", "F")):
        return Picture(to_eight_bits(np.asarray(image)), pages)
    return Picture(np.array(image.convert("L" if image.mode in ("1", "L") else "RGB")), pages)


def _teach_pillow_heif() -> None:
    try:
        from pillow_heif import register_heif_opener
    except ModuleNotFoundError as error:
        raise InputError(
            'HEIC photographs need the heic extra: in the project\'s folder, pip install ".[heic]"'
        ) from error
    register_heif_opener()


def _decode_deep_png(content: bytes) -> np.ndarray:
    values = cv2.imdecode(np.frombuffer(content, np.uint8), cv2.IMREAD_UNCHANGED)
    if values is None:
        raise EOFError
    if values.ndim == 2:
        return to_eight_bits(values)
    colours = to_eight_bits(values[..., 2::-1])
    return _over_white(colours, _opacity(values[..., 3])) if values.shape[2] == 4 else colours


def _decode_tiff(content: bytes) -> Picture:
    from tifffile import COMPRESSION, EXTRASAMPLE, PHOTOMETRIC, TiffFile

    with TiffFile(io.BytesIO(content)) as tiff:
        page = tiff.pages.first
        pages = sum(not other.aspage().is_reduced for other in tiff.pages)
        limits.check_pixels(page.imagewidth, page.imagelength)
        limits.check_bytes(page.nbytes, limits.MAX_IMAGE_BYTES, "unpacked, it")
        if any(start + size > len(content) for start, size in zip(page.dataoffsets, page.databytecounts, strict=True)):
            raise EOFError
        channels = _TIFF_CHANNELS.get(page.photometric)
        # Pillow knows palettes, other colour spaces and old scanners' forms, but it cannot keep deep samples.
        if channels is None or page.bitspersample < 8 or page.compression == COMPRESSION.OJPEG:
            return Picture(_decode_with_pillow(content, "TIFF").pixels, pages)
        planes = page.asarray(squeeze=False, maxworkers=1)[:, 0]
        samples = np.moveaxis(planes, 0, -1).reshape(page.imagelength, page.imagewidth, -1)
        orientation = page.tags.valueof(formats.ORIENTATION_TAG, 1)
    pixels = to_eight_bits(samples[..., :channels])
    if page.photometric == PHOTOMETRIC.MINISWHITE:
        pixels = 255 - pixels
    # A further channel that is not declared as alpha, such as a saved selection or infrared, is no part of the picture.
    if page.extrasamples[:1] == (EXTRASAMPLE.UNASSALPHA,):
        pixels = _over_white(pixels, _opacity(samples[..., channels]))
    elif page.extrasamples[:1] == (EXTRASAMPLE.ASSOCALPHA,):  # The colours are already multiplied by it.
        pixels = pixels + np.minimum(255 - pixels, 255 - _opacity(samples[..., channels, None]))
    return Picture(turn_upright(pixels[..., 0] if channels == 1 else pixels, orientation), pages)


def _opacity(alpha: np.ndarray) -> np.ndarray:
    """From 0 to 255. Unlike brightness, alpha always spans its whole type."""
    return stretch(alpha, 0, 1 if alpha.dtype.kind == "f" else np.iinfo(alpha.dtype).max)


def _over_white(colours: np.ndarray, alpha: np.ndarray) -> np.ndarray:
    """What a viewer shows. The colours stored under transparent pixels are arbitrary."""
    ink = (255 - colours).astype(np.uint16) * alpha[..., None]
    return (255 - (ink + 127) // 255).astype(np.uint8)
