"""The walkthrough's pictures, as uint8 arrays that are grey or RGB."""

from collections.abc import Sequence

import cv2
import numpy as np
import pywt

from bossa_core.features.lattice import CELLS
from bossa_core.features.sift import ORIENTATIONS
from bossa_core.features.wavelet import reduce, reduced_side
from bossa_core.teaching.walkthrough import PATCH, STEP, Described

SIDE = 512
_STRIP_WIDTH, _ROW = 420, 28
_MARK = (255, 194, 10)
_DOT = (86, 180, 233)
_DETAIL_GAIN = 4  # Details are small numbers, and would be invisible as they are.


def sub_bands(grey: np.ndarray, level: int) -> np.ndarray:
    """The wavelet mosaic: the approximation at the top left, and around it each level's three bands of detail."""
    height, width = (reduced_side(side, level) * 2**level for side in grey.shape)
    mosaic = np.full((height, width), 128, np.uint8)
    for above in range(level):
        source, height, width = reduce(grey, above), height // 2, width // 2
        rows, columns = (reduced_side(side, 1) for side in source.shape)
        # PyWavelets refuses to reflect a side of one sample.
        mode = "reflect" if min(source.shape) > 1 else "symmetric"
        corners = (height, 0), (0, width), (height, width)
        for band, (top, left) in zip(pywt.dwt2(source, "bior2.2", mode=mode)[1], corners, strict=True):
            shown = np.clip(128 + _DETAIL_GAIN * band[1 : rows + 1, 1 : columns + 1] / 2, 0, 255)
            mosaic[top : top + rows, left : left + columns] = shown
        mosaic[height, : 2 * width] = mosaic[: 2 * height, width] = 255
    kept = reduce(grey, level)
    mosaic[: kept.shape[0], : kept.shape[1]] = kept
    return mosaic


def enlarged(pixels: np.ndarray, side: int = SIDE) -> np.ndarray:
    """The image scaled to `side` pixels without smoothing, so that its own pixels can be seen."""
    size = [max(1, round(each * side / max(pixels.shape[:2]))) for each in pixels.shape[1::-1]]
    return cv2.resize(pixels, size, interpolation=cv2.INTER_NEAREST_EXACT)


def descriptor_grid(image: Described, chosen: int) -> np.ndarray:
    """The image with a dot at each descriptor's centre, and a frame around the chosen one's patch."""
    picture, zoom = cv2.cvtColor(enlarged(image.pixels), cv2.COLOR_GRAY2RGB), SIDE / max(image.pixels.shape)
    centres = ((image.centres + 0.5) * zoom).astype(int)
    dots = np.zeros(picture.shape[:2], np.uint8)
    dots[tuple(np.minimum(centres, np.array(dots.shape) - 1).T)] = 1
    picture[cv2.dilate(dots, np.ones([2 if zoom < 2 else 4] * 2, np.uint8)) > 0] = _DOT
    centre, half = centres[chosen, ::-1], round(PATCH * zoom / 2)
    cv2.rectangle(picture, (centre - half).tolist(), (centre + half).tolist(), _MARK, 3)
    return picture


def descriptor_stars(image: Described, chosen: int) -> np.ndarray:
    """The patch with a star in each cell. A ray is one of the 128 values, and points from dark to light."""
    picture, cell = cv2.cvtColor(enlarged(image.patch(chosen)) // 4 * 3, cv2.COLOR_GRAY2RGB), SIDE // CELLS
    picture[cell::cell] = picture[:, cell::cell] = 255
    values = image.features.values[chosen].reshape(CELLS, CELLS, ORIENTATIONS)
    for (row, column, orientation), length in np.ndenumerate(values / max(values.max(), 1) * cell * 0.47):
        angle, centre = 2 * np.pi * orientation / ORIENTATIONS, (np.array([column, row]) + 0.5) * cell
        tip = centre + length * np.array([np.cos(angle), np.sin(angle)])
        cv2.line(picture, centre.astype(int).tolist(), tip.round().astype(int).tolist(), _MARK, 3, cv2.LINE_AA)
        cv2.circle(picture, centre.astype(int).tolist(), 6, _DOT, cv2.FILLED, cv2.LINE_AA)
    return picture


def word_map(image: Described, words: np.ndarray, only: int | None = None) -> np.ndarray:
    """The image with each grid point's square in its word's colour. With `only`, just that word is lit."""
    grey = enlarged(image.pixels)
    rows, columns = (
        np.floor((np.arange(shown) + 0.5) * side / shown / STEP - first / STEP + 0.5).astype(int)
        for shown, side, first in zip(grey.shape, image.pixels.shape, image.centres[0], strict=True)
    )
    # A border of -1 stands for the margin, where no descriptor has its centre.
    grid = np.pad(words.reshape(image.grid_shape).astype(int), 1, constant_values=-1)
    at_pixel = grid.take(rows + 1, axis=0, mode="clip").take(columns + 1, axis=1, mode="clip")
    colours = np.vstack([word_colours(int(words.max()) + 1), (0, 0, 0)]).astype(np.uint8)
    if only is not None:
        colours = np.where((np.arange(len(colours)) == only)[:, None], _MARK, 0).astype(np.uint8)
        colours[-1] = 0
    return cv2.addWeighted(cv2.cvtColor(grey, cv2.COLOR_GRAY2RGB), 0.5, colours[at_pixel], 0.5, 0)


def word_colours(count: int) -> np.ndarray:
    """An RGB colour per word: hues a golden angle apart, at three brightnesses. It does not depend on `count`."""
    word = np.arange(count)
    hsv = np.stack([word * 0.382 % 1 * 180, np.full(count, 220), 255 - word % 3 * 55], axis=1)
    return cv2.cvtColor(hsv.astype(np.uint8)[None], cv2.COLOR_HSV2RGB)[0]


def signature_strips(images: Sequence[Described], signatures: np.ndarray) -> np.ndarray:
    """A row per image, as in the paper's figure 5: its thumbnail, then its signature from 0 (black) to 1 (white)."""
    grey = (255 * signatures).astype(np.uint8)
    columns = cv2.resize(
        grey.reshape(len(grey), -1), (_STRIP_WIDTH, _ROW * len(grey)), interpolation=cv2.INTER_NEAREST_EXACT
    )
    strips = cv2.cvtColor(columns, cv2.COLOR_GRAY2RGB)
    strips[:, np.arange(grey.shape[1]) * _STRIP_WIDTH // grey.shape[1]] = _DOT
    small = np.vstack([cv2.resize(image.pixels, (_ROW, _ROW), interpolation=cv2.INTER_AREA) for image in images])
    return np.hstack([cv2.cvtColor(small, cv2.COLOR_GRAY2RGB), strips])


def as_jpeg(picture: np.ndarray) -> bytes:
    """A grey or RGB picture as a JPEG file."""
    pixels = cv2.cvtColor(picture, cv2.COLOR_RGB2BGR) if picture.ndim == 3 else picture
    return cv2.imencode(".jpg", pixels, [cv2.IMWRITE_JPEG_QUALITY, 90])[1].tobytes()
