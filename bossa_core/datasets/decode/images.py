"""Decoders for still images. An error gives the reason, and leaves the file's name to the caller."""

import contextlib
import io
import re
from typing import NamedTuple

import cv2
import imagecodecs
import numpy as np
from PIL import Image

from bossa_core.datasets import limits
from bossa_core.datasets.decode import formats
from bossa_core.datasets.decode.grey_scale import stretch, to_eight_bits
from bossa_core.datasets.decode.silence import quiet_decoders
from bossa_core.errors import InputError

# OpenCV would print a line for each damaged file, without its name. The scan names the file instead.
cv2.utils.logging.setLogLevel(cv2.utils.logging.LOG_LEVEL_FATAL)

NOT_AN_IMAGE = "it is not an image or a video in a known format"
_TIFF_CHANNELS = {0: 1, 1: 1, 2: 3}  # By photometric interpretation: white is zero, black is zero, and RGB.
_ORIENTATION_TAG = 274
_REDUCED = {8: cv2.IMREAD_REDUCED_GRAYSCALE_8, 4: cv2.IMREAD_REDUCED_GRAYSCALE_4, 2: cv2.IMREAD_REDUCED_GRAYSCALE_2}
_JPEG_MARKER = re.compile(rb"\xff[^\x00\xd0-\xd7\xff]")  # Stuffing, restarts and fill belong to the pixel data.
_AFTER_PIXEL_DATA = re.compile(rb"\xff[\xc4\xd9-\xdb\xdd\xe0-\xef\xfe]")


class Picture(NamedTuple):
    """A decoded image, and what its file says about it."""

    pixels: np.ndarray  # Upright uint8, (height, width) or (height, width, 3) in RGB order.
    pages: int = 1  # How many the file holds. `pixels` is the first.
    patient: str = ""  # DICOM's PatientID.
    study: str = ""  # DICOM's StudyInstanceUID.
    reduced_from: tuple[int, int] | None = None  # The whole width and height, if `pixels` may be smaller.

    @property
    def size(self) -> tuple[int, int]:
        return self.reduced_from or (self.pixels.shape[1], self.pixels.shape[0])


def decode_picture(content: bytes, *, colour: bool, max_side: int) -> Picture:
    """The image in a file's bytes.

    `colour` and `max_side` say what the caller needs, so that a JPEG can be decoded faster: it may get more.
    A `max_side` of 0 only checks the file: an 8-bit JPEG or PNG then gives no pixels, in a fraction of the time.
    """
    if not content:
        raise InputError("the file is empty")
    kind = formats.identify(content)
    if kind in (None, "video"):
        raise InputError("it is a video, not a still image" if kind else NOT_AN_IMAGE)
    try:
        with quiet_decoders():
            if kind == "DICOM":
                from bossa_core.datasets.decode.dicom import decode_dicom

                return Picture(*decode_dicom(content))
            if kind == "JPEG":
                return _decode_jpeg(content, colour, max_side)
            if kind == "PNG" and not max_side and content[24] <= 8 and b"eXIf" not in content:
                (image := _open(content, kind)).verify()
                return Picture(np.empty(0), getattr(image, "n_frames", 1), reduced_from=image.size)
            return _decode_tiff(content) if kind == "TIFF" else _decode_with_pillow(content, str(kind))
    except InputError:
        raise
    except Exception as error:  # On damaged input, decoders raise nearly every type there is.
        raise InputError(f"the {kind} file is cut off or damaged") from error


def _open(content: bytes, kind: str) -> Image.Image:
    """The file with its header read by Pillow, and its size checked."""
    if kind == "HEIF":
        _teach_pillow_heif()
    try:
        image = Image.open(io.BytesIO(content), formats=[kind])
    except Image.DecompressionBombError as error:
        raise InputError(f"it has more pixels than the limit of {limits.MAX_PIXELS / 1e6:g} megapixels") from error
    limits.check_pixels(*image.size)
    return image


def _orientation(image: Image.Image) -> int:
    """The EXIF orientation, from 1 to 8. Like a viewer, it passes over EXIF data that cannot be read."""
    if "exif" in image.info:
        with contextlib.suppress(Exception):
            (exif := Image.Exif()).load(image.info["exif"])
            return range(1, 9).index(exif[_ORIENTATION_TAG]) + 1
    return 1


def _turn_upright(pixels: np.ndarray, orientation: int) -> np.ndarray:
    """The pixels with an EXIF orientation undone, and without an axis for a single channel."""
    pixels = pixels[..., 0] if pixels.shape[2:] == (1,) else pixels
    if orientation in (5, 6, 7, 8):
        pixels = cv2.transpose(pixels)
    axis = {2: 1, 3: -1, 4: 0, 6: 1, 7: -1, 8: 0}.get(orientation)
    return pixels if axis is None else cv2.flip(pixels, axis)


def _decode_jpeg(content: bytes, colour: bool, max_side: int) -> Picture:
    """Pillow reads the header and OpenCV the pixels, which takes it a tenth to a fifth less time."""
    image = _open(content, "JPEG")
    start = image.fp.tell()  # type: ignore[attr-defined]
    if not max_side and (marker := _JPEG_MARKER.search(content, start)) and not _AFTER_PIXEL_DATA.match(marker[0]):
        raise InputError("the JPEG file is damaged")  # Decoders would return a half-garbled picture.
    # OpenCV would fill in a file that lacks its end marker. Searching from `start` passes over a thumbnail's.
    if image.mode != "CMYK" and content.rfind(b"\xff\xd9", start) > 0:
        orientation = _orientation(image)
        size = (image.height, image.width) if orientation >= 5 else image.size
        if not max_side:  # The headers alone hold all that the decoder may object to.
            (blank := _open(content[:start] + b"\xff\xd9", "JPEG")).draft("L", (1, 1))
            blank.load()
            return Picture(np.empty(0), reduced_from=size)
        # A JPEG holds grey as a channel of its own, and can be decoded at a half, a quarter or an eighth of its size.
        flags = next((flag for factor, flag in _REDUCED.items() if factor * max_side <= max(size)), 0)
        flags |= cv2.IMREAD_IGNORE_ORIENTATION | (cv2.IMREAD_COLOR_RGB if colour else cv2.IMREAD_GRAYSCALE)
        if (pixels := cv2.imdecode(np.frombuffer(content, np.uint8), flags)) is not None:
            return Picture(_turn_upright(pixels, orientation), reduced_from=size)
    # An interrupted copy is often padded with zeros, which would decode. Further pictures are previews and depth maps.
    return Picture(_decode_with_pillow(content.rstrip(b"\0"), "JPEG").pixels)


def _decode_with_pillow(content: bytes, kind: str) -> Picture:
    image = _open(content, kind)
    pages = getattr(image, "n_frames", 1)
    if kind == "PNG":  # Pillow would drop the low byte of 16-bit colours, and pass over the pixel data's checksums.
        samples = imagecodecs.png_decode(content)
        if b"eXIf" in content:  # Pillow finds what follows the pixels only by decoding them.
            image.load()
    elif image.has_transparency_data:
        samples = np.array(image.convert("RGBA"))
    else:
        is_grey = image.mode.startswith(("I", "F"))
        samples = np.array(image if is_grey else image.convert("L" if image.mode in ("1", "L") else "RGB"))
    if samples.shape[2:] in ((2,), (4,)):
        pixels = _over_white(to_eight_bits(samples[..., :-1]), _opacity(samples[..., -1]))
    else:
        pixels = to_eight_bits(samples)
    return Picture(_turn_upright(pixels, _orientation(image)), pages)


def _teach_pillow_heif() -> None:
    try:
        from pillow_heif import register_heif_opener
    except ModuleNotFoundError as error:
        raise InputError(
            'HEIC photographs need the heic extra: in the project\'s folder, pip install ".[heic]"'
        ) from error
    register_heif_opener()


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
        orientation = page.tags.valueof(_ORIENTATION_TAG, 1)
    pixels = to_eight_bits(samples[..., :channels])
    if page.photometric == PHOTOMETRIC.MINISWHITE:
        pixels = 255 - pixels
    # A further channel that is not declared as alpha, such as a saved selection or infrared, is no part of the picture.
    if page.extrasamples[:1] == (EXTRASAMPLE.UNASSALPHA,):
        pixels = _over_white(pixels, _opacity(samples[..., channels]))
    elif page.extrasamples[:1] == (EXTRASAMPLE.ASSOCALPHA,):  # The colours are already multiplied by it.
        pixels = pixels + np.minimum(255 - pixels, 255 - _opacity(samples[..., channels, None]))
    return Picture(_turn_upright(pixels, orientation), pages)


def _opacity(alpha: np.ndarray) -> np.ndarray:
    """Alpha from 0 to 255. Unlike brightness, alpha always spans its whole type."""
    return stretch(alpha, 0, 1 if alpha.dtype.kind == "f" else np.iinfo(alpha.dtype).max)


def _over_white(colours: np.ndarray, alpha: np.ndarray) -> np.ndarray:
    """The colours laid over a white ground, as a viewer shows them. Those under transparent pixels are arbitrary."""
    ink = (255 - colours).astype(np.uint16) * alpha[..., None]
    return (255 - (ink + 127) // 255).astype(np.uint8)
