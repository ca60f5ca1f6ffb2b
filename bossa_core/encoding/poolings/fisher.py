"""Improved Fisher vectors (Perronnin, Sánchez and Mensink 2010)."""

import numpy as np

from bossa_core.encoding.pooling import Pooling
from bossa_core.encoding.vocabulary.codebook import Codebook
from bossa_core.encoding.vocabulary.mixture import learn_mixture, posteriors, statistics
from bossa_core.encoding.vocabulary.nearest import Codes
from bossa_core.norms import power_l2, power_parameter
from bossa_core.parameter import Parameter, ranged


def pool_fisher(
    codes: Codes, region: np.ndarray, n_regions: int, codebook: Codebook, *, power: float
) -> list[np.ndarray]:
    """The gradients for the means, Σγu / √π, and deviations, Σγ(u² − 1) / √(2π), power- and L2-normalised."""
    return [power_l2(_moments(codes, region, n_regions, codebook), power=power)]


def _moments(codes: Codes, region: np.ndarray, n_regions: int, codebook: Codebook) -> np.ndarray:
    _, moments = statistics(codes, region, n_regions, codebook)
    moments /= np.sqrt(np.outer(np.array([1, 2], np.float32), codebook.arrays["priors"]))[..., None]
    return moments.reshape(n_regions, -1)


_PCA = Parameter("PCA", "Principal components to keep.", ranged(int, ge=1, le=4096), 64, (32, 64, 80), form="PCA {}")
FISHER = Pooling(
    "Fisher",
    "Improved Fisher vectors of a Gaussian mixture, after PCA.",
    pool_fisher,
    posteriors,
    learn_mixture,
    settings={"pca": _PCA, "power": power_parameter(0.5)},
    kernel="linear",
    signed=True,
    words=128,
    values_per_word=lambda length, settings: 2 * min(length, settings["pca"]),
    sums=(_moments, power_l2),
)
