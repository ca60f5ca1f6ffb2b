"""Crops of real photographs, in which only a planted patch tells the classes apart."""

import functools

import cv2
import numpy as np
from skimage import data

from tests.support.sample_files import write_files

HEIGHT, WIDTH, PATCH = 160, 208, 32


@functools.cache
def _photographs():
    return [cv2.cvtColor(getattr(data, name)(), cv2.COLOR_RGB2GRAY) for name in ("astronaut", "chelsea", "coffee")]


def crop(rng, *, marked):
    """The pixels, and the slices of the square where a chequered patch lies if it is `marked`."""
    photograph = _photographs()[rng.integers(3)]
    top, left = rng.integers(np.array(photograph.shape) - (HEIGHT, WIDTH))
    pixels = photograph[top : top + HEIGHT, left : left + WIDTH].astype(float)
    top, left = rng.integers((HEIGHT - PATCH, WIDTH - PATCH))
    square = np.s_[top : top + PATCH, left : left + PATCH]
    if marked:
        pixels[square] = 40 + 170 * ((np.indices((PATCH, PATCH)) // 8).sum(axis=0) % 2)
    return (pixels + rng.normal(0, 3, pixels.shape)).clip(0, 255).astype(np.uint8), square


def png(pixels):
    return cv2.imencode(".png", pixels)[1].tobytes()


def planted(folder, count=30):
    """A dataset of the classes "marked" and "plain"."""
    rng = np.random.default_rng(0)
    names = [(label, number) for label in ("marked", "plain") for number in range(count)]
    return write_files(folder, {f"{c}/{c}{n}.png": png(crop(rng, marked=c == "marked")[0]) for c, n in names})
