"""Mean pooling, which needs no vocabulary. It passes a whole-image embedding through as it is."""

import numpy as np

from bossa_core.arithmetic.products import matmul
from bossa_core.encoding.pooling import Pooling
from bossa_core.encoding.vocabulary.codebook import Codebook
from bossa_core.encoding.vocabulary.nearest import Codes


def keep(descriptors: np.ndarray, codebook: Codebook) -> Codes:
    return {"descriptors": descriptors}


def pool_mean(codes: Codes, region: np.ndarray, n_regions: int, codebook: Codebook) -> list[np.ndarray]:
    members = (region == np.arange(n_regions)[:, None]).astype(np.float32)
    return [matmul(members, codes["descriptors"]) / np.maximum(members.sum(axis=1, keepdims=True), 1)]


MEAN = Pooling(
    "Mean",
    "The mean descriptor, with no vocabulary.",
    pool_mean,
    keep,
    None,
    kernel="linear",
    signed=True,
    values_per_word=lambda length, settings: length,
)
