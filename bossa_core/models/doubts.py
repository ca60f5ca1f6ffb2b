"""The reasons for which a model is unsure of an answer, and the bounds on probability and on isolation."""

from collections.abc import Sequence
from typing import NamedTuple, Self

import numpy as np

from bossa_core.models.appearance import FAR_SHARE

BLANK, FAR, IMPROBABLE = "blank", "far from the training images", "low probability"
LEAST_PROBABILITY = 0.6  # Above a half, or a model of two classes would never be in doubt.
MOST_REFERENCES = 500  # Training images that a new one is held against. Each is read once more in training.
_NEAREST, _SURROUNDING = 3, 10


def references(labels: np.ndarray) -> np.ndarray:
    """The positions of up to `MOST_REFERENCES` training images, spread over the classes."""
    places = np.linspace(0, len(labels) - 1, min(len(labels), MOST_REFERENCES)).round().astype(int)
    return np.argsort(labels, kind="stable")[places]


class Isolation(NamedTuple):
    """How isolated a signature may be, as in the local outlier factor. It serves models that hold no appearances."""

    columns: np.ndarray  # The training images that it looks at.
    spacings: np.ndarray  # Each one's distance to its nearest others.
    bound: float

    @classmethod
    def fit(cls, columns: np.ndarray, distances: np.ndarray, files: Sequence[str]) -> Self:
        """From the square of distances between those images. A video's frames share a file, and are no neighbours."""
        apart = np.where(np.equal.outer(files, files) | (distances < 1e-5), distances.max() + 1e-5, distances)
        spacings = _spacings(apart)
        return cls(columns, spacings, float(np.quantile(_factors(apart, spacings), 1 - FAR_SHARE, method="higher")))

    def exceeded(self, distances: np.ndarray) -> np.ndarray:
        """For each row of distances to all training images, whether that image is too isolated."""
        return _factors(distances[:, self.columns], self.spacings) > self.bound


def _spacings(distances: np.ndarray) -> np.ndarray:
    return np.sort(distances, axis=1)[:, :_NEAREST].mean(axis=1)


def _factors(distances: np.ndarray, spacings: np.ndarray) -> np.ndarray:
    return _spacings(distances) / spacings[np.argsort(distances, axis=1)[:, :_SURROUNDING]].mean(axis=1)
