"""Decoders for still images. An error gives the reason, and leaves the file's name to the caller."""

import contextlib
import io
import math
import re
import struct

import cv2
import imagecodecs
import numpy as np
from PIL import Image, ImageFile

from bossa_core.datasets import limits
from bossa_core.datasets.decode import formats
from bossa_core.datasets.decode.picture import ORIENTATION_TAG, Picture, with_channels
from bossa_core.datasets.decode.silence import quiet_decoders
from bossa_core.errors import InputError

# OpenCV would print a line for each damaged file, without its name. The scan names the file instead.
cv2.utils.logging.setLogLevel(cv2.utils.logging.LOG_LEVEL_FATAL)

NOT_AN_IMAGE = "it is not an image or a video in a known format"
# How the libraries say that a file is in a form which they lack.
_UNSUPPORTED = re.compile(r"unsupported|not supported|cannot handle|unknown pixel mode|unable to determine", re.I)
_NO_PIXELS = np.empty(0, np.uint8)
_REDUCED = {8: cv2.IMREAD_REDUCED_GRAYSCALE_8, 4: cv2.IMREAD_REDUCED_GRAYSCALE_4, 2: cv2.IMREAD_REDUCED_GRAYSCALE_2}
_JPEG_END = b"\xff\xd9"
_JPEG_MARKER = re.compile(rb"\xff[^\x00\xd0-\xd7\xff]")  # Stuffing, restarts and fill belong to the pixel data.
_AFTER_PIXEL_DATA = re.compile(rb"\xff[\xc4\xcc\xd9-\xdb\xdd\xe0-\xef\xfe]")
# The frame header of a hierarchical JPEG, a lossless one with arithmetic coding, or JPEG-LS.
_RARE_JPEG_FRAME = re.compile(rb"\xff[\xc5-\xc7\xcb\xcd-\xcf\xf7]\x00[\x0b\x11\x14][\x02-\x10]....[\x01\x03\x04]", re.S)


def decode_picture(content: bytes, *, colour: bool, max_side: int, as_format1: bool = False) -> Picture:
    """The image in a file's bytes.

    `colour` and `max_side` say what the caller needs, so that a JPEG can be decoded faster: it may get more.
    A `max_side` of 0 only checks the file: an 8-bit JPEG or PNG then gives no pixels, in a fraction of the time.
    `as_format1` reads the file as it was read for the models of format 1, faults included.
    """
    if not content:
        raise InputError("the file is empty")
    kind = formats.identify(content)
    if kind is None or kind == "video":
        raise InputError("it is a video, not a still image" if kind else NOT_AN_IMAGE)
    try:
        with quiet_decoders():
            match kind:
                case "JPEG":
                    return _decode_jpeg(content, colour, max_side)
                case "PNG":
                    return _decode_png(content, max_side)
                case "DICOM":
                    from bossa_core.datasets.decode.dicom import decode_dicom

                    return decode_dicom(content, as_format1)
                case "TIFF":
                    from bossa_core.datasets.decode.tiff import decode_tiff

                    return decode_tiff(content, _decode_with_pillow, as_format1)
                case "JPEG2000" if not as_format1:
                    return _decode_jpeg2000(content)
                case "PPM" if not as_format1:
                    return _decode_pnm(content)
            return _decode_with_pillow(content, kind)
    except InputError:
        raise
    except Exception as error:  # On damaged input, decoders raise nearly every type there is.
        is_rare_jpeg = kind == "JPEG" and _RARE_JPEG_FRAME.search(content.partition(b"\xff\xda")[0])
        if is_rare_jpeg or isinstance(error, NotImplementedError) or _UNSUPPORTED.search(str(error)):
            raise InputError(f"this form of {kind} is not supported; convert it to PNG or to plain TIFF") from error
        raise InputError(f"the {kind} file is cut off or damaged") from error


def _open(content: bytes, kind: str) -> ImageFile.ImageFile:
    """The file with its header read by Pillow, and its size checked."""
    if kind == "HEIF":
        _teach_pillow_heif()
    elif kind not in Image.OPEN:
        Image.preinit() if kind in ("JPEG", "PNG") else Image.init()
    try:
        image = Image.OPEN[kind][0](io.BytesIO(content), "")  # `Image.open` would hide why a file is refused.
    except Image.DecompressionBombError as error:
        raise InputError(f"it has more pixels than the limit of {limits.MAX_PIXELS / 1e6:g} megapixels") from error
    limits.check_pixels(*image.size)
    return image


def _teach_pillow_heif() -> None:
    try:
        from pillow_heif import register_heif_opener
    except ModuleNotFoundError as error:
        raise InputError(
            'HEIC photographs need the heic extra: in the project\'s folder, pip install ".[heic]"'
        ) from error
    register_heif_opener()


def _orientation(image: Image.Image) -> int:
    """The EXIF orientation, from 1 to 8. Like a viewer, it passes over EXIF data that cannot be read."""
    if "exif" in image.info:
        with contextlib.suppress(Exception):
            (exif := Image.Exif()).load(image.info["exif"])
            return range(1, 9).index(exif[ORIENTATION_TAG]) + 1
    return 1


def _decode_with_pillow(content: bytes, kind: str) -> Picture:
    image = _open(content, kind)
    pages = getattr(image, "n_frames", 1)
    if image.has_transparency_data:
        samples = np.array(image.convert("RGBA"))
    elif image.mode.startswith(("I", "F")):
        samples = np.array(image)
    else:
        samples = np.array(image.convert("L" if image.mode in ("1", "L") else "RGB"))
    return with_channels(samples)._replace(orientation=_orientation(image), pages=pages)


def _decode_jpeg(content: bytes, colour: bool, max_side: int) -> Picture:
    """Pillow reads the header and OpenCV the pixels, which takes it a tenth to a fifth less time."""
    image = _open(content, "JPEG")
    start = image.fp.tell()  # type: ignore[union-attr]
    if not max_side and (marker := _JPEG_MARKER.search(content, start)) and not _AFTER_PIXEL_DATA.match(marker[0]):
        raise InputError("the JPEG file is damaged")  # Decoders would return a half-garbled picture.
    # OpenCV would fill in a file that lacks its end marker. Searching from `start` passes over a thumbnail's.
    if image.mode != "CMYK" and content.rfind(_JPEG_END, start) > 0:
        if max_side:
            # A JPEG holds grey as a channel of its own, and can be decoded at a half, a quarter or an eighth.
            flags = next((flag for factor, flag in _REDUCED.items() if factor * max_side <= max(image.size)), 0)
            flags |= cv2.IMREAD_IGNORE_ORIENTATION | (cv2.IMREAD_COLOR_RGB if colour else cv2.IMREAD_GRAYSCALE)
            pixels = cv2.imdecode(np.frombuffer(content, np.uint8), flags)
        else:  # The headers alone hold all that the decoder may object to.
            (blank := _open(content[:start] + _JPEG_END, "JPEG")).draft("L", (1, 1))
            blank.load()
            pixels = _NO_PIXELS
        if pixels is not None:
            return Picture(pixels, orientation=_orientation(image), reduced_from=image.size)
    # An interrupted copy is often padded with zeros, which would decode. Further pictures are previews and depth maps.
    return _decode_with_pillow(content.rstrip(b"\0"), "JPEG")._replace(pages=1)


def _decode_png(content: bytes, max_side: int) -> Picture:
    """Pillow reads the header only. It would drop the low byte of 16-bit colours, and pass over checksums."""
    image, bits = _open(content, "PNG"), content[24]
    pages = getattr(image, "n_frames", 1)
    if "exif" not in image.info and b"eXIf" in content:  # Pillow finds what follows the pixels by decoding them.
        image.load()
    elif not max_side and bits <= 8:
        image.verify()
        return Picture(_NO_PIXELS, orientation=_orientation(image), reduced_from=image.size, pages=pages)
    samples = imagecodecs.png_decode(content)
    if bits == 16 and "transparency" in image.info and samples.shape[2] == 2:
        samples = samples[..., 0]  # One transparent value among measurements is shown as it is stored.
    return with_channels(samples)._replace(orientation=_orientation(image), pages=pages)


def _decode_jpeg2000(content: bytes) -> Picture:
    """Pillow would keep only the top 8 bits of colours."""
    components, depth = struct.unpack_from(">HB", content, content.index(b"\xff\x4f\xff\x51") + 40)  # In SIZ.
    if components > 4:
        raise NotImplementedError
    _open(content, "JPEG2000")
    bits = (depth & 0x7F) + 1
    if bits == 8:
        return _decode_with_pillow(content, "JPEG2000")
    picture = with_channels(imagecodecs.jpeg2k_decode(content))._replace(bits=bits)
    return picture if picture.alpha is None else picture._replace(alpha=picture.alpha / (2**bits - 1))


def _decode_pnm(content: bytes) -> Picture:
    """Pillow would keep only the top 8 bits of colours."""
    image = _open(content, "PPM")
    white = 1 if image.mode == "1" else int(re.sub(rb"#.*", b"", content[: image.tile[0].offset]).split()[3])
    if white <= 255:
        return _decode_with_pillow(content, "PPM")
    if (samples := cv2.imdecode(np.frombuffer(content, np.uint8), cv2.IMREAD_UNCHANGED)) is None:
        raise EOFError
    return Picture(samples if samples.ndim == 2 else samples[..., ::-1], bits=math.log2(white + 1))
