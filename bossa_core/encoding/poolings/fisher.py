"""Improved Fisher vectors (Perronnin, Sánchez and Mensink 2010)."""

import numpy as np

from bossa_core.encoding.norms import l2, signed_power
from bossa_core.encoding.vocabulary.codebook import Codebook
from bossa_core.encoding.vocabulary.mixture import statistics
from bossa_core.encoding.vocabulary.nearest import Codes


def pool_fisher(
    codes: Codes, region: np.ndarray, n_regions: int, codebook: Codebook, *, power: float
) -> list[np.ndarray]:
    """The gradients for the means, Σγu / √π, and deviations, Σγ(u² − 1) / √(2π), power- and L2-normalised."""
    _, moments = statistics(codes, region, n_regions, codebook)
    moments /= np.sqrt(np.outer(np.array([1, 2], np.float32), codebook.arrays["priors"]))[..., None]
    return [l2(signed_power(moments.reshape(n_regions, -1), power))]
