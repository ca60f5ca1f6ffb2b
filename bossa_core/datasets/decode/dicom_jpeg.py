"""A pydicom decoding plugin, on imagecodecs, for the deep and lossless forms of JPEG that hospitals use."""

from typing import Any

import imagecodecs
from pydicom import uid
from pydicom.pixels import get_decoder
from pydicom.pixels.decoders.base import Decoder, DecodeRunner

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


def decoder_for(syntax: uid.UID) -> Decoder:
    """A decoder for a transfer syntax. The plugin goes into a new one, since pydicom's own serve the whole process."""
    if not is_available(syntax):
        return get_decoder(syntax)
    decoder = Decoder(syntax)
    decoder.add_plugin("bossa-lab", (__name__, "decode_frame"))
    return decoder


def is_available(syntax: str) -> bool:
    """Whether the plugin reads this transfer syntax. pydicom asks by this name."""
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
