"""The TIFF decoder: the main page at its full depth, with all its bands."""

import io
import re
import struct
from collections.abc import Callable
from typing import Any

import numpy as np
from tifffile import COMPRESSION, EXTRASAMPLE, PHOTOMETRIC, TIFF, TiffFile

from bossa_core.datasets import limits
from bossa_core.datasets.decode.picture import ORIENTATION_TAG, Picture

_CHANNELS: dict[int, int] = {PHOTOMETRIC.MINISWHITE: 1, PHOTOMETRIC.MINISBLACK: 1, PHOTOMETRIC.RGB: 3}
_NO_DATA_TAG = 42113  # GDAL's, which GeoTIFF files use.
_ALPHAS = (EXTRASAMPLE.UNASSALPHA, EXTRASAMPLE.ASSOCALPHA)


def decode_tiff(content: bytes, with_pillow: Callable[[bytes, str], Picture], as_format1: bool) -> Picture:
    """The file's picture. `with_pillow` decodes palettes, other colour spaces and old scanners' forms."""
    with TiffFile(io.BytesIO(content)) as tiff:
        page, pages = (tiff.pages.first, 1) if as_format1 else _main_page(tiff)
        used = [page] if as_format1 else _channel_pages(tiff, page)
        limits.check_pixels(page.imagewidth, page.imagelength)
        limits.check_bytes(page.nbytes * len(used), limits.MAX_IMAGE_BYTES, "unpacked, it")
        strips = (strip for each in used for strip in zip(each.dataoffsets, each.databytecounts, strict=True))
        if any(start + size > len(content) for start, size in strips):
            raise EOFError
        channels = _CHANNELS.get(page.photometric)
        if channels is None or page.bitspersample < 8 or page.compression == COMPRESSION.OJPEG:
            # Pillow reads the page that the header points to.
            pointer = struct.pack(tiff.tiff.offsetformat, page.offset)
            content = content[: len(pointer)] + pointer + content[2 * len(pointer) :]
            return with_pillow(content, "TIFF")._replace(pages=pages)
        if page.compression not in TIFF.DECOMPRESSORS or page.dtype is None or page.dtype.kind == "c":
            raise NotImplementedError("its compression or its type of sample")
        planes = np.concatenate([each.asarray(squeeze=False, maxworkers=1)[:, 0] for each in used])
        samples = np.moveaxis(planes, 0, -1).reshape(page.imagelength, page.imagewidth, -1)
        no_data, orientation = page.tags.valueof(_NO_DATA_TAG), page.tags.valueof(ORIENTATION_TAG, 1)

    extras = dict(enumerate(page.extrasamples[: 1 if as_format1 else None], channels))
    alpha = next((band for band, meaning in extras.items() if meaning in _ALPHAS), None)
    bands = samples if alpha is None else np.delete(samples, alpha, axis=2)
    if as_format1:
        picture = Picture(bands[..., :3] if channels == 3 else bands[..., 0])
    else:
        picture = _merged(bands, channels == 3, _missing(bands, no_data))
    return picture._replace(
        bits=page.bitspersample,
        is_inverted=page.photometric == PHOTOMETRIC.MINISWHITE,
        alpha=None if alpha is None else samples[..., alpha],
        is_premultiplied=alpha is not None and extras[alpha] == EXTRASAMPLE.ASSOCALPHA,
        orientation=int(orientation) if orientation in range(1, 9) else 1,
        pages=-(-pages // len(used)) * page.imagedepth,
    )


def _main_page(tiff: TiffFile) -> tuple[Any, int]:
    """The first page that is not a thumbnail, and how many pages there are from it on.

    A thumbnail is marked as one, or has at most a quarter of the largest page's pixels.
    """
    pages: list[Any] = [page.aspage() for page in tiff.pages]
    if pages[0].is_reduced:  # Cameras and scanners hang the picture below its thumbnail.
        pages += [page.aspage() for page in pages[0].pages or ()]
    pages = [page for page in pages if not (page.is_reduced or page.is_mask)] or pages[:1]
    areas = [page.imagewidth * page.imagelength for page in pages]
    largest = max(areas)
    first = next(index for index, area in enumerate(areas) if 4 * area > largest)
    return pages[first], len(pages) - first


def _channel_pages(tiff: TiffFile, page: Any) -> list[Any]:
    """The pages of the first plane's channels, which ImageJ and OME store one after another. Else the page alone."""
    count = 1
    if tiff.is_imagej:
        count = int((tiff.imagej_metadata or {}).get("channels", 1))
    elif tiff.is_ome and (size := re.search(r'SizeC="(\d+)"', page.description)):
        are_adjacent = 'DimensionOrder="XYC' in page.description or int(size[1]) == len(tiff.pages)
        count = int(size[1]) if are_adjacent else 1
    pages: list[Any] = [each.aspage() for each in tiff.pages[:count]]
    are_alike = all((each.shape, each.dtype) == (page.shape, page.dtype) for each in pages)
    return pages if len(pages) == count > 1 and page.samplesperpixel == 1 and are_alike else [page]


def _missing(bands: np.ndarray, no_data: str | None) -> np.ndarray | None:
    """Where the bands hold the no-data value, if one is declared."""
    if not no_data:
        return None
    value = float(no_data.replace(",", "."))
    if bands.dtype.kind == "f":  # The text is often rounded, as for the lowest float32.
        return np.isclose(bands, value, rtol=1e-6, atol=0, equal_nan=True)
    missing = bands == value
    # At 8 bits the value is also an ordinary level, which one band of a bright pixel may reach.
    return missing & missing.all(axis=2, keepdims=True) if bands.dtype == np.uint8 else missing


def _merged(bands: np.ndarray, is_rgb: bool, missing: np.ndarray | None) -> Picture:
    """The bands as one picture: RGB if they are declared so or are three, and otherwise their mean."""
    count = bands.shape[2]
    if is_rgb or count in (1, 3):
        kept = np.s_[..., 0] if count == 1 else np.s_[..., :3]
        remark = "Only red, green and blue are used of images with further bands" * (count > 3)
        return Picture(bands[kept], missing=None if missing is None else missing[kept], remark=remark)
    present = np.isfinite(bands) if missing is None else np.isfinite(bands) & ~missing
    counts = present.sum(axis=2)
    mean = bands.sum(axis=2, dtype=np.float64, where=present) / np.maximum(counts, 1)
    return Picture(
        (mean if bands.dtype.kind == "f" else mean.round()).astype(bands.dtype),
        unit=f"mean of {count} bands",
        missing=counts == 0,
        remark=f"Images of {count} bands are read in grey, as the mean of their bands",
    )
