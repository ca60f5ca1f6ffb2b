"""BoW and BOSSA on points in the plane, as in figures 2 and 4 of the BOSSA paper, through the engine's own steps."""

import functools
from typing import NamedTuple

import numpy as np

from bossa_core.channel import Channel, FittedChannel
from bossa_core.classify.distances import distances
from bossa_core.encoding.vocabulary.codebook import Codebook
from bossa_core.encoding.vocabulary.kmeans import learn_words
from bossa_core.encoding.vocabulary.nearest import assign
from bossa_core.features.local import LocalFeatures
from bossa_core.teaching.walkthrough import Signatures, pool

_CENTRES = np.array([(-3.2, -1.8), (3.2, -1.8), (0, 3.4)])
_NEAR, _FAR, _ANY = (0.15, 0.65), (1.05, 1.6), (0.15, 1.6)
# For sets A and B: how many points lie around each centre, and between which distances.
SCENES = {
    "Same counts, different spread": (((30, 20, 10), _NEAR), ((30, 20, 10), _FAR)),
    "Different counts, same spread": (((30, 20, 10), _ANY), ((10, 20, 30), _ANY)),
    "Two draws of the same kind": (((30, 20, 10), _ANY), ((30, 20, 10), _ANY)),
}
_RESTARTS = 8


class Play(NamedTuple):
    """One state of the playground: two sets of points, their words, their signatures and how far apart those are."""

    points: tuple[np.ndarray, ...]  # Sets A and B, each standing for one image's descriptors.
    codebook: Codebook
    radius: float
    signatures: Signatures
    bow_distance: float
    bossa_distance: float
    outside: int  # Points beyond their word's last ring.


def play(scene: str, words: int, bins: int, radius: float) -> Play:
    """Pool a scene's two sets of points with BoW and with BOSSA."""
    points, codebook = _points(scene), _vocabulary(scene, words)
    codes = [FittedChannel(Channel.of(), codebook).code(LocalFeatures(each, np.zeros_like(each))) for each in points]
    signatures = pool(codes, codebook, bins, radius)
    outside = sum(int((each["distance"] >= radius * codebook.sigma[each["word"]]).sum()) for each in codes)
    return Play(points, codebook, radius, signatures, _chi2(signatures.bow), _chi2(signatures.bossa), outside)


def _chi2(pair: np.ndarray) -> float:
    rows = np.ascontiguousarray(pair.reshape(2, -1))
    return max(0.0, float(distances(rows[:1], rows[1:], "chi2")[0, 0]))


@functools.cache
def _points(scene: str) -> tuple[np.ndarray, ...]:
    random, sets = np.random.default_rng(0), []
    for counts, reach in SCENES[scene]:
        angles = np.concatenate([(np.arange(count) + random.random(count)) / count for count in counts]) * 2 * np.pi
        offsets = random.uniform(*reach, (len(angles), 1)) * np.stack([np.cos(angles), np.sin(angles)], axis=1)
        sets.append((_CENTRES.repeat(counts, axis=0) + offsets).astype(np.float32))
    return tuple(sets)


@functools.cache
def _vocabulary(scene: str, words: int) -> Codebook:
    """The tightest of a few runs of k-means: with so few words, one bad start would spoil the picture."""
    both = np.concatenate(_points(scene))
    runs = (learn_words([both], seed, words=words) for seed in range(_RESTARTS))
    return min(runs, key=lambda codebook: float(np.square(assign(both, codebook)["distance"]).sum()))
