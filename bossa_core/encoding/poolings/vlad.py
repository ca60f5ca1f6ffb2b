"""VLAD (Jégou, Douze, Schmid and Pérez 2010)."""

import numpy as np

from bossa_core.compiled import compiled
from bossa_core.encoding.pooling import Pooling
from bossa_core.encoding.vocabulary.codebook import Codebook
from bossa_core.encoding.vocabulary.nearest import Codes, assign
from bossa_core.norms import power_l2, power_parameter


def code_vlad(descriptors: np.ndarray, codebook: Codebook) -> Codes:
    return {"word": assign(descriptors, codebook)["word"], "descriptors": descriptors}


def pool_vlad(
    codes: Codes, region: np.ndarray, n_regions: int, codebook: Codebook, *, power: float
) -> list[np.ndarray]:
    """v_m = Σ (x_j − c_m) over the descriptors nearest to word m, then power- and L2-normalised."""
    return [power_l2(_residuals(codes, region, n_regions, codebook), power=power)]


def _residuals(codes: Codes, region: np.ndarray, n_regions: int, codebook: Codebook) -> np.ndarray:
    sums = _sum_residuals(codes["descriptors"], codes["word"], region, n_regions, codebook.float_centres)
    return sums.reshape(n_regions, -1)


@compiled
def _sum_residuals(
    descriptors: np.ndarray, word: np.ndarray, region: np.ndarray, n_regions: int, centres: np.ndarray
) -> np.ndarray:
    sums = np.zeros((n_regions, *centres.shape), np.float32)
    for j in range(len(word)):
        r, m = region[j], word[j, 0]
        for i in range(centres.shape[1]):
            sums[r, m, i] += np.float32(descriptors[j, i]) - centres[m, i]
    return sums


VLAD = Pooling(
    "VLAD",
    "The summed offsets of descriptors from their nearest words.",
    pool_vlad,
    code_vlad,
    settings={"power": power_parameter(0.5)},
    kernel="linear",
    signed=True,
    words=128,
    values_per_word=lambda length, settings: length,
    sums=(_residuals, power_l2),
)
