"""The map of evidence: what each place of an image adds to a class's decision value."""

import functools
from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from bossa_core.errors import InputError
from bossa_core.models.evidence.effects import Decision, Effects

PLACES = 48  # About so many squares cover an image, whatever its shape.
_SHIFTS = ((0, 0), (1 / 3, 2 / 3), (2 / 3, 1 / 3))  # Of the grid, in squares. Smaller squares would be noisier.
_CANVAS_PER_PLACE = 24
WHOLE_IMAGE = "There is no map: one vector stands for the whole image, so no place has a part of its own."


class NoMap(InputError):
    """The image has a class, but the evidence for it lies in no place."""


@dataclass(frozen=True, eq=False)
class Evidence:
    """Which places of one image spoke for and against a class.

    Attributes
    ----------
    label : str
        The class.
    score : float
        Its decision value.
    values : ndarray of shape (height, width)
        For each pixel of the image, positive where it spoke for the class and negative where against. The sum over a
        small area is about what the score would lose without the descriptors there.
    unmapped : list of str
        The descriptors that give one vector for the whole image. They count in the score, but not in the map.
    """

    label: str
    score: float
    unmapped: list[str]
    size: tuple[int, int]  # The image's own width and height.
    canvas: np.ndarray  # The map at the resolution that it has.

    @functools.cached_property
    def values(self) -> np.ndarray:
        return self.resized(*self.size)

    def resized(self, width: int, height: int) -> np.ndarray:
        """The map with this many pixels, and the same sum."""
        shrinks = width * height < self.canvas.size
        values = cv2.resize(self.canvas, (width, height), interpolation=cv2.INTER_AREA if shrinks else cv2.INTER_LINEAR)
        return np.multiply(values, self.canvas.size / values.size, out=values)

    @property
    def caveat(self) -> str | None:
        """A sentence on what the map leaves out, if anything."""
        names = " and ".join(self.unmapped)
        return f"The map leaves out {names}, where one vector stands for the whole image." if names else None


def evidence_of(decision: Decision, classes: Sequence[str], label: str | None, size: tuple[int, int]) -> Evidence:
    """The evidence for `label`, or with None for the predicted class, in an image of this width and height."""
    if label is not None and label not in classes:
        raise InputError(f"The model has no class {label!r}. Its classes are: {', '.join(classes)}.")
    counts = [len(features.values) for features in decision.features]
    if not any(counts):
        raise NoMap("There is no map: the image is blank, or too small for this model.")
    if max(counts) == 1:
        raise NoMap(WHOLE_IMAGE)
    index = int(decision.scores.argmax()) if label is None else classes.index(label)
    grid = grid_of(size[1], size[0])
    canvas, unmapped = np.zeros(grid * _CANVAS_PER_PLACE, np.float32), []
    for number, (channel, (_, positions)) in enumerate(zip(decision.channels, decision.features, strict=True)):
        if len(positions) == 1:
            unmapped.append(channel.fitted.channel.extractor.method.label)
        elif len(positions):
            canvas += _spread(
                descriptor_shares(decision.effects(number, index), positions, grid), positions, canvas.shape
            )
    return Evidence(classes[index], float(decision.scores[index]), unmapped, size, canvas)


def grid_of(height: int, width: int) -> np.ndarray:
    """How many rows and columns of squares cover an image."""
    return np.clip(np.rint(np.array([height, width]) * (PLACES / (height * width)) ** 0.5), 1, PLACES).astype(int)


def descriptor_shares(effects: Effects, positions: np.ndarray, grid: np.ndarray) -> np.ndarray:
    """Each descriptor's equal share of its square's effect, as a mean over the shifted grids."""
    shares = np.zeros(len(positions))
    for shift in _SHIFTS:
        place = np.unique(_squares((positions * grid + shift) / (grid + 1), grid + 1), return_inverse=True)[1]
        shares += (effects(place) / np.bincount(place))[place]
    return shares / len(_SHIFTS)


def _squares(positions: np.ndarray, grid: Sequence[int] | np.ndarray) -> np.ndarray:
    """The square of a grid of rows and columns that each position lies in, numbered row by row."""
    return np.ravel_multi_index(tuple((positions * grid).astype(int).T), tuple(grid), mode="clip")


def _spread(shares: np.ndarray, positions: np.ndarray, shape: tuple[int, ...]) -> np.ndarray:
    """The shares as a picture. Each is blurred over about its descriptor's patch, which is a few spacings wide."""
    squares = _squares(positions, shape)
    points = np.bincount(squares, shares, shape[0] * shape[1]).reshape(shape).astype(np.float32)
    spacing = (points.size / len(np.unique(squares))) ** 0.5
    sigma = float(np.clip(1.5 * spacing, _CANVAS_PER_PLACE / 4, _CANVAS_PER_PLACE * 0.6))
    return cv2.GaussianBlur(points, (0, 0), sigma, borderType=cv2.BORDER_REFLECT)
