"""The visual words that weigh most for a class, with patches of them cut from its images. No model holds a picture."""

import functools
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from bossa_core.encoding.vocabulary.nearest import Codes
from bossa_core.errors import InputError
from bossa_core.features.extractor import Extractor
from bossa_core.features.lattice import CELLS
from bossa_core.models.evidence.effects import Decision, Effects
from bossa_core.models.evidence.maps import descriptor_shares, grid_of
from bossa_core.threads import parallel_map

IMAGES = 5  # Words are weighed in so many images of the class.
_MOST_WORDS = 512  # Per image. Of a larger vocabulary, only its commonest words are weighed.
_PATCHES = 5
_SHARE_OFF_GRID = 1 / 8  # A patch's side as a share of the image's, for a descriptor that lies on no grid.


class Word(NamedTuple):
    """A visual word that speaks for a class."""

    descriptor: str  # Its channel's.
    number: int  # In that channel's vocabulary, from 1.
    weight: float  # What the class's score loses without it, as a mean over the images.
    patches: list[np.ndarray]


def heaviest_words(images: Sequence[tuple[np.ndarray, Decision]], label: int, top: int) -> list[Word]:
    """The `top` words that add most to a class's decision value in its own images, each given with its pixels.

    A word's patches are from where each image's evidence for the class is strongest.
    """
    weights: dict[tuple[int, int], float] = defaultdict(float)
    uses: dict[int, list[_Uses]] = defaultdict(list)
    for pixels, decision in images:
        for number, (codes, (_, positions)) in enumerate(zip(decision.codes, decision.features, strict=True)):
            if len(positions) < 2 or "word" not in codes:
                continue
            effects = decision.effects(number, label, as_new=True)
            uses[number].append(_Uses(pixels, positions, _nearest_words(codes), effects))
    for number, own in uses.items():
        for of_image in parallel_map(lambda each: _word_effects(each.effects, each.words), own):
            for word, effect in of_image.items():
                weights[number, word] += effect / len(images)
    if not weights:
        raise InputError("There are no words to show: this model codes these images by no visual words.")

    def with_patches(number: int, word: int) -> Word:
        extractor = images[0][1].channels[number].fitted.channel.extractor
        found = [(rank, each, at) for each in uses[number] for rank, at in enumerate(each.strongest(word))]
        found.sort(key=lambda triple: triple[0])  # One from each image first.
        patches = [_patch(each.pixels, extractor, each.positions, at) for _, each, at in found[:_PATCHES]]
        return Word(extractor.method.label, word + 1, weights[number, word], patches)

    return [with_patches(*key) for key in sorted(weights, key=lambda key: -weights[key])[:top] if weights[key] > 0]


@dataclass(frozen=True, eq=False)
class _Uses:
    """Where one channel's words occur in one image."""

    pixels: np.ndarray
    positions: np.ndarray
    words: np.ndarray
    effects: Effects

    @functools.cached_property
    def _order(self) -> np.ndarray:
        shares = descriptor_shares(self.effects, self.positions, grid_of(*self.pixels.shape[:2]))
        return np.argsort(-shares, kind="stable")

    def strongest(self, word: int) -> np.ndarray:
        """The word's descriptors in the places with most evidence."""
        return self._order[self.words[self._order] == word][:_PATCHES]


def _word_effects(effects: Effects, words: np.ndarray) -> dict[int, float]:
    counts = np.bincount(words)
    weighed = np.argsort(-counts, kind="stable")[: min(np.count_nonzero(counts), _MOST_WORDS)]
    group_of = np.full(len(counts), -1)
    group_of[weighed] = np.arange(len(weighed))
    return dict(zip(weighed.tolist(), effects(group_of[words]).tolist(), strict=True))


def _nearest_words(codes: Codes) -> np.ndarray:
    """Each descriptor's nearest word, or in a mixture its likeliest Gaussian."""
    count = len(codes["cell"])
    if "start" in codes:
        owner = np.repeat(np.arange(count), np.diff(codes["start"]))
        likeliest = codes["word"][np.lexsort((-codes["weight"], owner))[codes["start"][:-1]]]
        return likeliest[np.argsort(codes["order"])]
    return codes["word"].reshape(count, -1)[:, 0]


def _patch(pixels: np.ndarray, extractor: Extractor, positions: np.ndarray, at: int) -> np.ndarray:
    """The square of the unreduced image that descriptor `at` stands for."""
    settings = {name: value for name, value in extractor.settings if name != "scales"}
    if (extent := extractor.method.extent) and "step" in settings:
        scale = np.count_nonzero(np.diff(positions[: at + 1, 0]) < 0)  # Each scale's grid starts at the top again.
        side = max(extent(**settings), CELLS * settings["step"]) * 2 ** (extractor.level + scale / 2)
    else:
        side = max(pixels.shape[:2]) * _SHARE_OFF_GRID
    side = max(1, min(round(side), *pixels.shape[:2]))
    shape = np.array(pixels.shape[:2])
    top, left = np.clip(np.rint(positions[at] * shape - side / 2), 0, shape - side).astype(int)
    return pixels[top : top + side, left : left + side].copy()
