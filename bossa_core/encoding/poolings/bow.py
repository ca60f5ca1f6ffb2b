"""Bag-of-Words: equations 3 and 4 of the BOSSA paper."""

import numpy as np

from bossa_core.compiled import compiled
from bossa_core.encoding.pooling import Pooling
from bossa_core.encoding.vocabulary.codebook import Codebook
from bossa_core.encoding.vocabulary.nearest import Codes
from bossa_core.norms import l1


def pool_bow(codes: Codes, region: np.ndarray, n_regions: int, codebook: Codebook) -> list[np.ndarray]:
    """z_m: the share of a region's descriptors whose nearest word is m."""
    return [l1(count_words(codes["word"], region, n_regions, len(codebook.centres)))]


@compiled
def count_words(word: np.ndarray, region: np.ndarray, n_regions: int, n_words: int) -> np.ndarray:
    counts = np.zeros((n_regions, n_words), np.int32)
    for j in range(len(word)):
        counts[region[j], word[j, 0]] += 1
    return counts.astype(np.float32)


BOW = Pooling("BoW", "How often each word is the nearest.", pool_bow)
