"""One image on its way through the engine, with a small vocabulary learned from a sample of its dataset."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from bossa_core.channel import Channel, FittedChannel, joined
from bossa_core.datasets.dataset import Dataset, Image
from bossa_core.datasets.decode.pixels import read_pixels
from bossa_core.encoding.vocabulary.codebook import Codebook
from bossa_core.encoding.vocabulary.nearest import Codes
from bossa_core.errors import InputError
from bossa_core.features.lattice import CELLS
from bossa_core.features.local import LocalFeatures
from bossa_core.threads import parallel_map

# A sample this small lets a vocabulary be learned while a slider moves.
MAX_SIDE = 384
MOST_CLASSES = 12
IMAGES_PER_CLASS = 6
STEP = 6
PATCH = CELLS * STEP


class Described(NamedTuple):
    """An image with its local descriptors."""

    pixels: np.ndarray  # Grey, after reduction.
    features: LocalFeatures

    @property
    def centres(self) -> np.ndarray:
        """Each descriptor's row and column in pixels."""
        return np.rint(self.features.positions * self.pixels.shape - 0.5).astype(int)

    @property
    def grid_shape(self) -> tuple[int, int]:
        """The number of rows and columns of descriptors."""
        rows, columns = (len(np.unique(axis)) for axis in self.features.positions.T)
        return rows, columns

    def patch(self, index: int) -> np.ndarray:
        """The pixels under one descriptor's 4×4 cells. Past its edge the image continues, as it does for SIFT."""
        rows, columns = (
            np.clip(np.arange(PATCH) + centre - PATCH // 2, 0, side - 1)
            for centre, side in zip(self.centres[index], self.pixels.shape, strict=True)
        )
        return self.pixels[np.ix_(rows, columns)]


class Patch(NamedTuple):
    """The pixels under one descriptor, and how far it lies from its word."""

    pixels: np.ndarray
    distance: float  # From the word's centre, in units of its σ.


class Signatures(NamedTuple):
    """The BoW and BOSSA signatures of some images."""

    bow: np.ndarray  # (images, words)
    histograms: np.ndarray  # (images, words, bins)
    counts: np.ndarray  # (images, words): BOSSA's N_m.

    @property
    def bossa(self) -> np.ndarray:
        """Equation 6, of shape (images, words, bins + 1)."""
        return np.concatenate([self.histograms, self.counts[..., None]], axis=2)


@dataclass(frozen=True, eq=False)
class Vocabulary:
    """A fitted channel, with the sample of images that it was learned from and their codes."""

    fitted: FittedChannel
    labels: list[str]
    images: list[Described]
    codes: list[Codes]

    @property
    def codebook(self) -> Codebook:
        return self.fitted.codebook

    def code(self, image: Described) -> Codes:
        """The nearest word of each of an image's descriptors."""
        return self.fitted.code(image.features)

    def patches(self, word: int, count: int) -> list[Patch]:
        """Patches of the sample that belong to a word, evenly spread by rank from its nearest to its farthest."""
        members = [np.flatnonzero(codes["word"][:, 0] == word) for codes in self.codes]
        owners, rows = np.repeat(np.arange(len(members)), list(map(len, members))), np.concatenate(members)
        distances = np.concatenate([codes["distance"][own, 0] for codes, own in zip(self.codes, members, strict=True)])
        ranks = np.linspace(0, len(rows) - 1, min(count, len(rows))).round().astype(int)
        sigma = float(self.codebook.sigma[word]) or 1.0
        return [
            Patch(self.images[owners[at]].patch(rows[at]), float(distances[at]) / sigma)
            for at in np.argsort(distances, kind="stable")[ranks]
        ]


def choose_sample(dataset: Dataset) -> list[Image]:
    """A few images of each of the first classes, spread over the class so that they come from several groups."""
    chosen = []
    for label in dataset.classes[:MOST_CLASSES]:
        own = [image for image in dataset.images if image.label == label]
        chosen += [own[at] for at in np.unique(np.linspace(0, len(own) - 1, IMAGES_PER_CLASS).astype(int))]
    return chosen


def read_grey(image: Image) -> np.ndarray:
    """An image in grey, at most `MAX_SIDE` pixels long."""
    return read_pixels(image, colour=False, max_side=MAX_SIDE)


def describe_at(grey: np.ndarray, level: int) -> Described:
    """The image reduced to a wavelet level, with its dense SIFT descriptors."""
    extractor = Channel.of(level=level, step=STEP).extractor
    return Described(reduced := extractor.reduce(grey), extractor.describe(reduced))


def describe_sample(greys: Sequence[np.ndarray], level: int) -> list[Described]:
    """`describe_at` for each image, in parallel."""
    return parallel_map(lambda grey: describe_at(grey, level), greys)


def learn_vocabulary(images: list[Described], labels: list[str], words: int) -> Vocabulary:
    """The vocabulary of these images. Raises InputError if they have fewer descriptors than there are words."""
    features = [image.features for image in images]
    if (total := sum(len(image.centres) for image in images)) < words:
        raise InputError(
            f"The sample has only {total} descriptors at this level, too few for {words} words. "
            "Choose fewer words or a lower level."
        )
    fitted = Channel.of(words=words).fit(features, seed=0)
    return Vocabulary(fitted, labels, images, parallel_map(fitted.code, features))


def pool(codes: Sequence[Codes], codebook: Codebook, bins: int, radius: float) -> Signatures:
    """Both poolings of each image's codes."""
    channels = (Channel.of(pooling=name, bins=bins, radius=radius) for name in ("bow", "bossa"))
    [bow], [histograms, counts] = (FittedChannel(channel, codebook).pool(joined(codes)) for channel in channels)
    return Signatures(bow, histograms.reshape(len(codes), -1, bins), counts)
