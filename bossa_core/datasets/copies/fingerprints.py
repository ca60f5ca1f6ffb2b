"""An image's fingerprint: the small record by which its near copies are found. It depends on that image alone."""

import cv2
import numpy as np

from bossa_core.datasets.decode.images import decode_picture

SIDE = 48
COLOUR_SIDE = 8
# Part of a stored fingerprint's cache key. Raise it when the same image would get another fingerprint.
VERSION = 2
# Both thumbnails are square whatever the image's shape, so a squeezed copy has the same ones.
FINGERPRINT = np.dtype(
    [("grey", "u1", (SIDE, SIDE)), ("chroma", "u1", (COLOUR_SIDE, COLOUR_SIDE, 2)), ("shorter_side", "<u4")]
)
# A JPEG may be decoded at a fraction of its size, down to this longest side.
_DECODED_SIDE = 5 * SIDE // 2


def fingerprint(pixels: np.ndarray) -> bytes:
    """One `FINGERPRINT` record, of uint8 pixels: (height, width), or (height, width, 3) in RGB order."""
    height, width = pixels.shape[:2]
    if max(width, height) > 4 * SIDE:
        pixels = cv2.resize(pixels, (min(width, 4 * SIDE), min(height, 4 * SIDE)), interpolation=cv2.INTER_AREA)
    if pixels.ndim == 2:
        pixels = cv2.cvtColor(pixels, cv2.COLOR_GRAY2RGB)
    return _record(pixels, pixels.shape[1], pixels.shape[0], min(width, height))


def fingerprint_of_file(content: bytes) -> bytes:
    """As `fingerprint`, of an image file's bytes. Raises InputError with the reason if they cannot be decoded."""
    picture = decode_picture(content, colour=True, max_side=_DECODED_SIDE)
    pixels, (width, height) = picture.pixels(()), picture.size
    if picture.reduced_from and pixels.ndim == 3:
        # A reduced decode rounds its size up, so the picture ends partway through the last row and column.
        factor = round(max(width, height) / max(pixels.shape[:2]))
        return _record(pixels, width / factor, height / factor, min(width, height))
    return fingerprint(pixels)


def _record(pixels: np.ndarray, width: float, height: float, shorter_side: int) -> bytes:
    across, down = width / SIDE, height / SIDE
    grey = cv2.cvtColor(pixels, cv2.COLOR_RGB2GRAY)
    # Without the blur, fine texture would alias differently at each size of the same picture.
    grey = cv2.GaussianBlur(grey, (0, 0), 0.5 * across, sigmaY=0.5 * down, borderType=cv2.BORDER_REFLECT)
    grid = np.array([[across, 0, (across - 1) / 2], [0, down, (down - 1) / 2]])
    flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
    grey = cv2.warpAffine(grey, grid, (SIDE, SIDE), flags=flags, borderMode=cv2.BORDER_REPLICATE)
    colour = cv2.resize(cv2.resize(pixels, (SIDE, SIDE)), (COLOUR_SIDE, COLOUR_SIDE), interpolation=cv2.INTER_AREA)
    chroma = cv2.cvtColor(colour, cv2.COLOR_RGB2YCrCb)[..., 1:]
    return grey.tobytes() + chroma.tobytes() + shorter_side.to_bytes(4, "little")
