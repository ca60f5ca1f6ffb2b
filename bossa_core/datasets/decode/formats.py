"""File formats, told by a file's first bytes and never by its name."""

import re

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


def identify(content: bytes) -> str | None:
    """The format's name, such as "JPEG", "DICOM" or "video", from the first `HEAD_BYTES` of a file."""
    match = _SIGNATURE.match(content)
    return match.lastgroup if match else None
