"""What a pooling learns from training descriptors."""

import functools
from dataclasses import dataclass

import numpy as np

from bossa_core.arithmetic import products
from bossa_core.encoding.vocabulary import integer_search, posteriors


@dataclass(frozen=True, eq=False)
class Codebook:
    """A vocabulary as named arrays, which can be stored without pickle. k-means gives `centres` and `sigma`.

    One with `cells` and `shortlists` is searched through them: see `shortlists.py`.
    """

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
    def float_columns(self) -> np.ndarray:
        """Shape (length, words)."""
        return np.ascontiguousarray(self.centres.T, np.float32)

    @functools.cached_property
    def squared_norms(self) -> np.ndarray:
        return products.squared_norms(self.float_centres)

    @functools.cached_property
    def squared_gaps(self) -> np.ndarray:
        """Shape (words, words): the squared distance between each two centres."""
        return self.squared_norms[:, None] + self.squared_norms - 2 * products.matmul(self.centres, self.centres.T)

    @functools.cached_property
    def packed(self) -> integer_search.Packed | None:
        """The centres as the integer search reads them, if it can."""
        return integer_search.pack(self.centres) if integer_search.takes(self.centres) else None

    @functools.cached_property
    def packed_cells(self) -> integer_search.Packed:
        return integer_search.pack(self.arrays["cells"])

    @functools.cached_property
    def packed_shortlists(self) -> integer_search.Packed:
        return integer_search.pack(self.centres, self.arrays["shortlists"])

    @functools.cached_property
    def packed_axes(self) -> integer_search.Packed:
        """A mixture's principal axes, as whole numbers of their steps."""
        return integer_search.pack(np.rint(self.arrays["axes"] / self.arrays["axis_steps"]).T.astype(np.int8))

    @functools.cached_property
    def gaussians(self) -> posteriors.Gaussians:
        return posteriors.pack(self.arrays["slopes"], self.arrays["intercepts"], None)

    @functools.cached_property
    def listed_gaussians(self) -> posteriors.Gaussians:
        return posteriors.pack(self.arrays["slopes"], self.arrays["intercepts"], self.arrays["shortlists"])
