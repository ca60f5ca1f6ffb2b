"""Tell a file's format by its content, and size up ordinary JPEG and PNG files without decoding them."""

import re
import struct
import zlib
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from bossa_core.errors import InputError

HEAD_BYTES = 400  # Enough for every signature.

_SIGNATURES = {
    "JPEG": rb"\xff\xd8\xff",
    "PNG": rb"\x89PNG\r\n\x1a\n",
    # A DICOM preamble may itself be a TIFF header, so DICOM goes first. Old files start straight with a tag.
    "DICOM": rb".{128}DICM|[\x02\x08]\x00[\x00-\x18]\x00(?:[A-Z]{2}|.\x00\x00\x00)",
    "TIFF": rb"II[*+]\x00|MM\x00[*+]",
    "BMP": rb"BM.{12}[\x0c-\x7c]\x00\x00\x00",
    "WEBP": rb"RIFF....WEBP",
    "GIF": rb"GIF8[79]a",
    "PPM": rb"P[1-6]\s+[\d#]",
    "JPEG2000": rb"\x00\x00\x00\x0cjP  |\xff\x4f\xff\x51",
    "AVIF": rb"....ftypavi[fs]",
    "HEIF": rb"....ftyp(?:hei[cxms]|hev[cx]|m[is]f1)",
    # MP4 and QuickTime, AVI, Matroska and WebM, Flash, Windows Media, Ogg, MPEG program and transport streams.
    "video": rb"....(?:ftyp|moov|mdat|wide\x00|free\x00)|RIFF....AVI |\x1aE\xdf\xa3|FLV\x01|0&\xb2u|OggS"
    rb"|\x00\x00\x01[\xba\xb3]|G[\x00-\x5f].[\x10-\x3f].{184}G.{187}G|....G[\x00-\x5f].[\x10-\x3f].{188}G.{191}G",
}
_SIGNATURE = re.compile(b"|".join(b"(?P<%s>%s)" % (name.encode(), rule) for name, rule in _SIGNATURES.items()), re.S)

_JPEG_END = b"\xff\xd9"
_ORDINARY_JPEG_FRAMES = (0xC0, 0xC1, 0xC2)
_HUFFMAN_TABLE, _START_OF_SCAN, _QUANTISATION_TABLE, _EXIF_SEGMENT = 0xC4, 0xDA, 0xDB, 0xE1
# Tables, the restart interval, applications' data and comments.
_JPEG_SEGMENTS = {_HUFFMAN_TABLE, _START_OF_SCAN, _QUANTISATION_TABLE, 0xDD, *range(0xE0, 0xF0), 0xFE}
_WITHIN_SCAN = bytes([0x00, *range(0xD0, 0xD8), 0xFF])  # What may follow 0xFF there: stuffing, restarts and fill.
ORIENTATION_TAG = 274


class Header(NamedTuple):
    """An ordinary file: complete, opaque, grey or RGB, of 8 bits at most. The size is as stored, before turning."""

    width: int
    height: int
    orientation: int = 1
    coding: bytes = b""  # A JPEG's tables and layout: all that its decoder may object to, short of the pixel data.

    @property
    def upright_size(self) -> tuple[int, int]:
        return (self.height, self.width) if self.orientation >= 5 else (self.width, self.height)


def identify(content: bytes) -> str | None:
    """A key of `_SIGNATURES`, from the first `HEAD_BYTES` of a file."""
    match = _SIGNATURE.match(content)
    return match.lastgroup if match else None


def ordinary_header(content: bytes, *, verify: bool = False) -> Header | None:
    """The header of an ordinary JPEG or PNG, or None when only a full decode can tell.

    `verify` also looks through the pixel data for damage.
    """
    try:
        match identify(content):
            case "JPEG":
                return _jpeg_header(content, verify)
            case "PNG":
                return _png_header(content, verify)
    except (struct.error, IndexError):  # The file ends inside a header.
        pass
    return None


def _jpeg_header(content: bytes, verify: bool) -> Header | None:
    at, orientation, width, height, has_tables = 2, None, 0, 0, False
    coding = b""
    while content[at] == 0xFF:
        marker, length = struct.unpack_from(">BH", content, at + 1)
        if marker in _ORDINARY_JPEG_FRAMES:
            coding += content[at : at + 2] + content[at + 9 : at + 2 + length]
        elif marker < 0xE0:
            coding += content[at : at + 2 + length]
        if marker == _START_OF_SCAN:
            if verify and _has_stray_marker(content, at + 2 + length):
                raise InputError("the JPEG file is damaged")  # Decoders would return a half-garbled picture.
            # Compressed data never holds the end marker. Searching from here passes over the thumbnail's own.
            complete = content.rfind(_JPEG_END, at) > 0
            return (
                Header(width, height, orientation or 1, coding)
                if complete and has_tables and min(width, height) > 0
                else None
            )
        if marker in _ORDINARY_JPEG_FRAMES:
            bits, height, width, channels = struct.unpack_from(">BHHB", content, at + 4)
            if bits != 8 or channels not in (1, 3) or length != 8 + 3 * channels:
                return None
        elif marker not in _JPEG_SEGMENTS:
            return None
        elif marker == _EXIF_SEGMENT and orientation is None and content.startswith(b"Exif\0\0", at + 4):
            orientation = _exif_orientation(content[at + 10 : at + 2 + length])
        has_tables |= marker == _QUANTISATION_TABLE
        at += 2 + length
    return None


def _has_stray_marker(content: bytes, start: int) -> bool:
    """Whether the first scan runs into something that cannot follow it."""
    data = np.frombuffer(content, np.uint8)[start:]
    markers = data[1:][data[:-1] == 0xFF].tobytes().lstrip(_WITHIN_SCAN)
    return bool(markers) and markers[0] != _JPEG_END[1] and markers[0] not in _JPEG_SEGMENTS


def _exif_orientation(exif: bytes) -> int:
    order = "<" if exif.startswith(b"II") else ">"
    (directory,) = struct.unpack_from(order + "I", exif, 4)
    (entries,) = struct.unpack_from(order + "H", exif, directory)
    for entry in range(entries):
        tag, kind = struct.unpack_from(order + "HH", exif, directory + 2 + 12 * entry)
        if tag == ORIENTATION_TAG:
            (value,) = struct.unpack_from(order + ("I" if kind == 4 else "H"), exif, directory + 10 + 12 * entry)
            return value if 1 <= value <= 8 else 1
    return 1


def _png_chunks(content: bytes) -> Iterator[tuple[bytes, memoryview, int]]:
    """Each chunk's type, the bytes that its checksum covers, and that checksum."""
    at, kind, view = 8, b"", memoryview(content)
    while kind != b"IEND":
        length, kind = struct.unpack_from(">I4s", content, at)
        end = at + 8 + length
        yield kind, view[at + 4 : end], struct.unpack_from(">I", content, end)[0]
        at = end + 4


def _png_header(content: bytes, verify: bool) -> Header | None:
    width, height, bits, colour_type = struct.unpack_from(">IIBB", content, 16)
    has_alpha = colour_type & 4
    if bits > 8 or has_alpha or not width * height:
        return None
    kinds = set()
    for kind, covered, checksum in _png_chunks(content):
        if verify and zlib.crc32(covered) != checksum:
            return None
        kinds.add(kind)
    # These chunks bring transparency, orientation and animation.
    return Header(width, height) if b"IDAT" in kinds and not kinds & {b"tRNS", b"eXIf", b"acTL"} else None


def is_deep_png(content: bytes) -> bool:
    return identify(content) == "PNG" and content[24] == 16
