"""A pydicom decoding plugin, on imagecodecs, for the deep and lossless forms of JPEG that hospitals use."""

from typing import Any

import imagecodecs
from pydicom import uid
from pydicom.pixels.decoders.base import DecodeRunner

_END_OF_IMAGE = b"\xff\xd9"
SYNTAXES = (
    uid.JPEGExtended12Bit,
    uid.JPEGLossless,
    uid.JPEGLosslessSV1,
    *uid.JPEGLSTransferSyntaxes,
    uid.JPEG2000Lossless,
    uid.JPEG2000,
    uid.HTJ2KLossless,
    uid.HTJ2KLosslessRPCL,
    uid.HTJ2K,
)


def is_available(syntax: str) -> bool:
    return syntax in SYNTAXES


def decode_frame(frame: bytes, runner: DecodeRunner) -> bytes:
    """The samples as they were stored. pydicom then restores their sign and turns them into RGB."""
    if _END_OF_IMAGE not in frame:  # libjpeg would fill in what is missing.
        raise EOFError("The frame is cut off.")
    # A frame that claims to be larger than the dataset says fails before it takes any memory.
    room: Any = bytearray(int(runner.frame_length(unit="pixels")) * runner.pixel_dtype.itemsize)
    if runner.transfer_syntax in uid.JPEGLSTransferSyntaxes:
        samples = imagecodecs.jpegls_decode(frame, out=room)
    elif runner.transfer_syntax in uid.JPEG2000TransferSyntaxes:
        samples = imagecodecs.jpeg2k_decode(frame, out=room)
    else:
        unconverted = "RGB" if runner.samples_per_pixel == 3 else None
        samples = imagecodecs.jpeg_decode(frame, colorspace=unconverted, outcolorspace=unconverted, out=room)
    runner.set_option("bits_allocated", 8 * samples.itemsize)
    runner.set_option("planar_configuration", 0)
    return samples.tobytes()
