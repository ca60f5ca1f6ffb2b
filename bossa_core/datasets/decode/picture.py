"""A decoded image as its file stores it, and the way from there to upright 8-bit pixels."""

from collections.abc import Sequence
from typing import NamedTuple

import cv2
import numpy as np

from bossa_core.datasets.dataset import GreyScale
from bossa_core.datasets.decode.grey_scale import ValueRange, extremes, format1_scale, shared_scales, stretch

ORIENTATION_TAG = 274
_PALE = 224  # A drawing that is lighter than this on average would vanish on white.


class Picture(NamedTuple):
    """An image's samples, and what its file says about them."""

    values: np.ndarray  # Of any type: (height, width), or (height, width, 3) in RGB order.
    bits: float | None = None  # How many of each integer's bits are used, if the file says so.
    unit: str = ""  # What the values measure, if they are not the stored samples.
    is_inverted: bool = False  # The lowest value is white.
    missing: np.ndarray | None = None  # True where a value is padding or stands for no data.
    alpha: np.ndarray | None = None
    is_premultiplied: bool = False  # The colours are already multiplied by `alpha`.
    orientation: int = 1  # EXIF's, from 1 to 8.
    reduced_from: tuple[int, int] | None = None  # The stored width and height, if `values` may be smaller.
    pages: int = 1  # How many the file holds. `values` is the first.
    remark: str = ""  # What else of the file is lost, as the fact of a caution.
    patient: str = ""  # DICOM's PatientID.
    study: str = ""  # DICOM's StudyInstanceUID.

    @property
    def size(self) -> tuple[int, int]:
        """The whole image's width and height, when upright."""
        width, height = self.reduced_from or self.values.shape[1::-1]
        return (height, width) if self.orientation >= 5 else (width, height)

    def value_range(self) -> ValueRange | None:
        """What a choice of scale needs to know. None for an image that needs no scale, or shows nothing."""
        if self.values.dtype == np.uint8:
            return None
        seen = self.values if self.missing is None else self.values[~self.missing]
        if self.alpha is not None and self.missing is None:
            seen = seen[self.alpha > 0]
        if (found := extremes(seen)) is None:
            return None
        return ValueRange(self._kind, self._declared, seen.dtype.kind != "f", *map(float, found))

    def pixels(self, scales: Sequence[GreyScale] | None) -> np.ndarray:
        """Upright, opaque uint8 pixels. `scales` is as for `Image.scales`."""
        pixels = self.values
        if pixels.dtype != np.uint8:
            pixels = stretch(pixels, *(format1_scale(pixels) if scales is None else self._black_and_white(scales)))
        elif self.bits and self.bits < 8:
            pixels = stretch(pixels, 0, 2**self.bits - 1)
        if self.is_inverted:
            pixels = 255 - pixels
        if self.missing is not None:
            pixels = pixels * ~self.missing
        if self.alpha is not None:
            pixels = _over_ground(pixels, self.alpha, self.is_premultiplied, always_white=scales is None)
        if self.orientation >= 5:
            pixels = cv2.transpose(pixels)
        axis = {2: 1, 3: -1, 4: 0, 6: 1, 7: -1, 8: 0}.get(self.orientation)
        return pixels if axis is None else cv2.flip(pixels, axis)

    @property
    def _declared(self) -> tuple[int, int] | None:
        if not self.bits or self.values.dtype.kind == "f" or self.bits >= 8 * self.values.itemsize:
            return None
        levels = round(2**self.bits)
        return (0, levels - 1) if self.values.dtype.kind == "u" else (-levels // 2, levels // 2 - 1)

    @property
    def _kind(self) -> str:
        """The kind's name. Models store it, so it must never be reworded."""
        bits = self.bits if self._declared else 8 * self.values.itemsize
        form = {"f": "float", "i": f"signed {bits:.6g}-bit"}.get(self.values.dtype.kind, f"{bits:.6g}-bit")
        return " ".join(filter(None, ("inverted" * self.is_inverted, form, self.unit)))

    def _black_and_white(self, scales: Sequence[GreyScale]) -> tuple[float, float]:
        fitting = [scale for scale in scales if scale.kind == self._kind] or shared_scales([self.value_range()])
        return (fitting[0].black, fitting[0].white) if fitting else (0, 1)


def with_channels(samples: np.ndarray) -> Picture:
    """A picture from grey or RGB samples, either of which may be followed by a channel of alpha."""
    channels = samples.shape[2] if samples.ndim == 3 else 0
    colours = samples[..., :3] if channels >= 3 else samples[..., 0] if channels else samples
    return Picture(colours, alpha=samples[..., -1] if channels in (2, 4) else None)


def _over_ground(pixels: np.ndarray, alpha: np.ndarray, is_premultiplied: bool, *, always_white: bool) -> np.ndarray:
    """The pixels laid over white, or over black if they are too pale to be seen on white."""
    if alpha.dtype != np.uint8:  # Unlike brightness, alpha always spans its whole type.
        alpha = stretch(alpha, 0, 1 if alpha.dtype.kind == "f" else np.iinfo(alpha.dtype).max)
    if alpha.min() == 255:
        return pixels
    alpha = alpha[..., None] if pixels.ndim == 3 else alpha
    ink = pixels if is_premultiplied else ((pixels.astype(np.uint16) * alpha + 127) // 255).astype(np.uint8)
    if not always_white and 255 * ink.mean() > _PALE * alpha.mean():
        return ink
    return ink + np.minimum(255 - ink, 255 - alpha)
