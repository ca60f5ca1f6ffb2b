"""What a pooling learns from training descriptors."""

import functools
from dataclasses import dataclass

import numpy as np

from bossa_core.encoding.vocabulary import integer_search


@dataclass(frozen=True, eq=False)
class Codebook:
    """A vocabulary as named arrays, which can be stored without pickle. k-means gives `centres` and `sigma`."""

    arrays: dict[str, np.ndarray]

    @property
    def centres(self) -> np.ndarray:
        """Shape (words, length)."""
        return self.arrays["centres"]

    @property
    def sigma(self) -> np.ndarray:
        """σ_m: the root-mean-square distance of each word's training descriptors to its centre."""
        return self.arrays["sigma"]

    @functools.cached_property
    def float_centres(self) -> np.ndarray:
        return self.centres.astype(np.float32)

    @functools.cached_property
    def squared_norms(self) -> np.ndarray:
        return np.einsum("ij,ij->i", self.float_centres, self.float_centres)

    @functools.cached_property
    def squared_gaps(self) -> np.ndarray:
        """Shape (words, words): the squared distance between each two centres."""
        return self.squared_norms[:, None] + self.squared_norms - 2 * self.float_centres @ self.float_centres.T

    @functools.cached_property
    def packed(self) -> integer_search.Packed | None:
        """The centres as the integer search reads them, if it can."""
        return integer_search.pack(self.centres) if integer_search.takes(self.centres) else None
