"""Soft assignment (van Gemert et al. 2010), limited to the nearest words (Liu, Wang and Liu 2011)."""

import numpy as np

from bossa_core.arithmetic.elementary import exponentials
from bossa_core.compiled import compiled
from bossa_core.encoding.pooling import Pooling
from bossa_core.encoding.vocabulary.codebook import Codebook
from bossa_core.encoding.vocabulary.nearest import Codes, neighbours_parameter
from bossa_core.norms import l1
from bossa_core.parameter import Parameter, ranged


def pool_sum(
    codes: Codes, region: np.ndarray, n_regions: int, codebook: Codebook, *, softness: float
) -> list[np.ndarray]:
    shares = _shares(codes, codebook, softness)
    return [l1(gather(codes["word"], shares, region, n_regions, len(codebook.centres), False))]


def pool_max(
    codes: Codes, region: np.ndarray, n_regions: int, codebook: Codebook, *, softness: float
) -> list[np.ndarray]:
    return [gather(codes["word"], _shares(codes, codebook, softness), region, n_regions, len(codebook.centres), True)]


def _shares(codes: Codes, codebook: Codebook, softness: float) -> np.ndarray:
    """α_{m,j} ∝ exp(−d² / (softness · mean σ²)), summing to 1 over each descriptor's neighbours."""
    squared = np.square(codes["distance"].T, order="C")  # With neighbours first, NumPy's loops are the long ones.
    width = np.float32(max(softness * float(np.mean(codebook.sigma**2)), 1e-12))
    weights = exponentials(np.maximum((squared[0] - squared) / width, -50), overwrite=True)
    return (weights / weights.sum(axis=0)).T


@compiled
def gather(
    word: np.ndarray, weight: np.ndarray, region: np.ndarray, n_regions: int, n_words: int, largest: bool
) -> np.ndarray:
    """Per region and word, the sum of the weights, or the largest of them and zero."""
    pooled = np.zeros((n_regions, n_words), np.float32)
    for j in range(len(word)):
        for neighbour in range(word.shape[1]):
            r, m, value = region[j], word[j, neighbour], weight[j, neighbour]
            pooled[r, m] = max(pooled[r, m], value) if largest else pooled[r, m] + value
    return pooled


_SOFTNESS = Parameter("Softness", "Soft assignment's width in σ².", ranged(float, gt=0, le=100), 0.25, (0.1, 0.25, 1))
_SETTINGS = {"neighbours": neighbours_parameter(5), "softness": _SOFTNESS}
SOFT_SUM = Pooling("Soft, sum", "Each descriptor is shared among its nearest words.", pool_sum, settings=_SETTINGS)
SOFT_MAX = Pooling(
    "Soft, max", "Each word's largest share of any descriptor.", pool_max, settings=_SETTINGS, kernel="linear"
)
