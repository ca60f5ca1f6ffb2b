"""The type that every descriptor returns, and helpers to build it."""

from typing import NamedTuple

import numpy as np

# Hand-made descriptors are rounded to 0..127, where distances are exact integers and several times faster.
LARGEST_VALUE = 127


class LocalFeatures(NamedTuple):
    """One image's local descriptors.

    Attributes
    ----------
    values : ndarray of shape (n_descriptors, length)
        The built-in hand-made descriptors are uint8, and the others float32.
    positions : ndarray of shape (n_descriptors, 2)
        Each centre's row and column, as fractions of the image's sides.

    Examples
    --------
    >>> import numpy as np
    >>> from bossa_core import LocalFeatures, Pooler
    >>> rng = np.random.default_rng(0)
    >>> image = LocalFeatures(rng.normal(size=(50, 8)), rng.random((50, 2)))
    >>> Pooler("bow", words=4, pyramid=1).fit_transform([image]).shape
    (1, 20)
    """

    values: np.ndarray
    positions: np.ndarray


def grid_positions(rows: np.ndarray, columns: np.ndarray, shape: tuple[int, ...]) -> np.ndarray:
    """The positions of a grid, row by row, given its centres in pixels."""
    positions = np.empty((len(rows), len(columns), 2), np.float32)
    positions[..., 0] = (rows[:, None] + 0.5) / shape[0]
    positions[..., 1] = (columns + 0.5) / shape[1]
    return positions.reshape(-1, 2)


def quantise(values: np.ndarray) -> np.ndarray:
    """Round to uint8, saturating at `LARGEST_VALUE`."""
    return np.clip(values + np.float32(0.5), 0, LARGEST_VALUE).astype(np.uint8)
