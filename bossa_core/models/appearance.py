"""An image's appearance in a few numbers, and whether it is far from those of all training images.

Signatures serve this badly. A vocabulary forces any image into its own words, and a strange image then gets a flat
histogram, which lies amid the training images. Appearance needs no vocabulary, and is the same for every pooling.
"""

from typing import NamedTuple, Self

import cv2
import numpy as np

READ_SIDE = 256  # Images are read at this size for it, which a JPEG decoder does quickly.
_SIDE = 128
FAR_SHARE = 0.03  # Of images like the training ones, about this share is called far.
_OCTAVES = 4
_NEIGHBOURS = 5
_FOLDS = 10
_SHRINKAGE = 0.1


def appearance(rgb: np.ndarray) -> np.ndarray:
    """Quantiles of brightness and colourfulness, and at four scales the strength and direction of edges.

    Models store these numbers, so a change here needs a new format.
    """
    pixels = cv2.resize(rgb, (_SIDE, _SIDE), interpolation=cv2.INTER_AREA).astype(np.float32)
    red, green, blue = cv2.split(pixels)
    grey: np.ndarray = (red + green + blue) / 3
    chroma = np.hypot(red - green, (red + green) / 2 - blue)
    numbers = [_quantiles(grey, 0.05, 0.25, 0.5, 0.75, 0.95) / 64, np.log1p(_quantiles(chroma, 0.5, 0.9) / 8)]
    for _ in range(_OCTAVES):
        dy, dx = np.gradient(grey)
        xx, yy, xy = (cv2.blur(np.asarray(product), (5, 5)) for product in (dx * dx, dy * dy, dx * dy))
        coherence = np.hypot(xx - yy, 2 * xy).sum() / ((xx + yy).sum() + 1)
        upright = np.log1p(np.abs(dx).mean()) - np.log1p(np.abs(dy).mean())
        numbers += [np.log1p(_quantiles(np.hypot(dx, dy), 0.1, 0.3, 0.5, 0.7, 0.9, 0.98)), [upright, 4 * coherence]]
        grey = cv2.resize(grey, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)
    return np.concatenate(numbers, dtype=np.float32)


class KnownLooks(NamedTuple):
    """The appearances of training images, and how far from them an image of their kind may lie."""

    whitening: np.ndarray
    points: np.ndarray  # (images, numbers), whitened.
    reach: np.ndarray  # One number.

    @classmethod
    def fit(cls, appearances: np.ndarray, groups: np.ndarray) -> Self:
        """The reach is measured on held-out groups, since a new image has no copy or sibling among the others."""
        folds, gaps = np.unique(groups, return_inverse=True)[1] % _FOLDS, []
        if not folds.any():
            folds = np.arange(len(groups)) % _FOLDS
        for fold in np.unique(folds):
            gaps.append(cls._of(appearances[folds != fold]).gaps(appearances[folds == fold]))
        return cls._of(appearances, np.quantile(np.concatenate(gaps), 1 - FAR_SHARE, method="higher"))

    def exceeded(self, appearances: np.ndarray) -> np.ndarray:
        """For each image, whether it lies beyond the reach."""
        return self.gaps(appearances) > self.reach

    def gaps(self, appearances: np.ndarray) -> np.ndarray:
        """Each image's mean Mahalanobis distance to its nearest training images."""
        whitened = appearances @ self.whitening
        squares = np.vecdot(whitened, whitened)[:, None] + np.vecdot(self.points, self.points)
        nearest = np.sort(squares - 2 * whitened @ self.points.T, axis=1)[:, :_NEIGHBOURS]
        return np.sqrt(np.maximum(nearest, 0)).mean(axis=1)

    @classmethod
    def _of(cls, appearances: np.ndarray, reach: float = 0) -> Self:
        centred = appearances - appearances.mean(axis=0, dtype=float)
        variances, axes = np.linalg.eigh(centred.T @ centred / len(centred))
        whitening = axes / np.sqrt(variances + _SHRINKAGE * variances.mean() + 1e-6)
        return cls(whitening, appearances @ whitening, np.array([reach]))


def _quantiles(values: np.ndarray, *shares: float) -> np.ndarray:
    return np.sort(values, axis=None)[(np.array(shares) * values.size).astype(int)]
