"""The channels that `auto` tries, in rounds from the cheapest on, for images of each size.

They were chosen on training and validation images only: ultrasound, radiographs, flowers and textures, at 28 to 128 px.
"""

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

from bossa_core.features.registry import DESCRIPTORS
from bossa_core.features.wavelet import LEVEL

ChannelSettings = dict[str, Any]


class Recipe(NamedTuple):
    """A channel of Fisher vectors, for images that are reduced to about `side` pixels."""

    descriptor: str
    side: int
    step: int
    scales: int
    words: int
    pca: int
    position: float
    patch_side: int | None = None

    def settings(self, side: float) -> ChannelSettings:
        """The channel for images whose sides have this geometric mean. Its step makes up for what the level leaves."""
        level = min(max(round(math.log2(side / self.side)), 0), max(LEVEL.usual))
        step = min(max(round(self.step * side / 2**level / self.side), 1), 64)
        own = {name: value for name, value in self._asdict().items() if name != "side" and value is not None}
        # Large vocabularies leave most Gaussians nearly empty in an image, and gain from a stronger root.
        power = 0.25 if self.words >= 128 else 0.5
        return own | {"level": level, "step": step, "pooling": "fisher", "power": power, "kernel": "rbf"}


_FIRST = [Recipe("patch", 32, 1, 3, 32, 24, 0.25, 4)]
_SMALL = [
    _FIRST,
    [Recipe("colour", 32, 2, 3, 32, 24, 0.25), Recipe("rootsift", 32, 2, 3, 32, 48, 1.0)],
    [Recipe("opponentsift", 32, 2, 3, 32, 64, 1.0), Recipe("patch", 32, 1, 2, 64, 32, 1.0, 8)],
    [Recipe("patch", 32, 1, 1, 64, 14, 0.0, 3), Recipe("rootsift", 32, 1, 3, 32, 48, 0.0)],
    [Recipe("colour", 32, 1, 3, 64, 24, 0.25), Recipe("patch", 32, 1, 4, 96, 24, 1.0, 4)],
]
_MEDIUM = [
    _FIRST,
    [Recipe("colour", 64, 2, 3, 64, 24, 0.25), Recipe("rootsift", 64, 2, 3, 64, 48, 1.0)],
    [Recipe("patch", 128, 2, 3, 64, 24, 0.25, 4), Recipe("opponentsift", 64, 2, 3, 64, 64, 1.0)],
    [Recipe("patch", 128, 3, 3, 64, 32, 1.0, 6), Recipe("rootsift", 128, 3, 5, 64, 64, 0.25)],
    [Recipe("colour", 128, 2, 5, 128, 32, 0.25), Recipe("opponentsift", 128, 3, 5, 128, 80, 1.0)],
]
_LARGE = [
    _FIRST,
    [Recipe("patch", 128, 3, 3, 64, 32, 1.0, 6), Recipe("rootsift", 128, 3, 3, 64, 64, 1.0)],
    [Recipe("opponentsift", 128, 3, 5, 128, 80, 1.0)],
    [Recipe("patch", 256, 4, 3, 64, 24, 0.25, 4), Recipe("rootsift", 256, 4, 5, 128, 64, 0.25)],
    [Recipe("colour", 256, 3, 5, 128, 32, 0.25), Recipe("opponentsift", 256, 4, 5, 256, 80, 1.0)],
    [Recipe("patch", 512, 5, 1, 128, 24, 0.0, 4), Recipe("rootsift", 512, 6, 7, 256, 80, 1.0)],
]


def rounds(side: float, *, colourful: bool, asked: Sequence[str] = ()) -> list[list[ChannelSettings]]:
    """The rounds for images whose sides have this geometric mean. The descriptors `asked` for join the first."""
    recipes = _SMALL if side < 48 else _MEDIUM if side < 180 else _LARGE
    # In a grey image, OpponentSIFT is SIFT at three times the cost.
    found = [[each.settings(side) for each in own if colourful or each.descriptor != "opponentsift"] for own in recipes]
    found[0] += [_asked(descriptor, side) for descriptor in asked]
    return found


def _asked(descriptor: str, side: float) -> ChannelSettings:
    if DESCRIPTORS[descriptor].source:
        return {"descriptor": descriptor, "pooling": "mean", "kernel": "rbf"}
    on_grid = Recipe(descriptor, 256, 6, 1, 64, 64, 0.25).settings(side)
    return on_grid | {"step": max(on_grid["step"], 2)}
