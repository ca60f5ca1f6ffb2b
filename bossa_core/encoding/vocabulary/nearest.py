"""Coding: each descriptor's nearest words and its distances to them (equation 3 of the BOSSA paper)."""

from typing import Literal

import numpy as np

from bossa_core.arithmetic.products import matmul, squared_norms
from bossa_core.compiled import Scalar, compiled
from bossa_core.encoding.vocabulary import integer_search
from bossa_core.encoding.vocabulary.codebook import Codebook
from bossa_core.parameter import Parameter, ranged

Codes = dict[str, np.ndarray]
_FEW = 32
_BLOCK_VALUES = 131_072  # A block of products stays in the L2 cache.


def neighbours_parameter(default: int) -> Parameter:
    """The parameter `neighbours` of `assign`, with this default."""
    explanation, kind = "How many nearest words a descriptor counts for: 1, k or all.", ranged(int, ge=1, le=65_535)
    return Parameter("Neighbours", explanation, kind | Literal["all"], default, (1, 5, 10, "all"))


def assign(descriptors: np.ndarray, codebook: Codebook, *, neighbours: int | str = 1) -> Codes:
    """Each descriptor's nearest words, nearest first: `word` and `distance`, of shape (n_descriptors, neighbours).

    A codebook's shortlists are made for the nearest word alone, so several neighbours are sought among all the words.
    """
    n_words = len(codebook.centres)
    k = n_words if neighbours == "all" else min(int(neighbours), n_words)
    if k == 1 and "shortlists" in codebook.arrays and integer_search.takes(descriptors):
        word, distance = integer_search.search_shortlists(
            descriptors, codebook.packed_cells, codebook.packed_shortlists
        )
    elif k <= _FEW and codebook.packed and integer_search.takes(descriptors):
        word, distance = integer_search.search(descriptors, codebook.packed, k)
    else:
        word, distance = _search_floats(descriptors, codebook, k)
    return {"word": word, "distance": distance}


def _search_floats(descriptors: np.ndarray, codebook: Codebook, k: int) -> tuple[np.ndarray, np.ndarray]:
    word, distance = np.empty((len(descriptors), k), np.uint16), np.empty((len(descriptors), k), np.float32)
    rows = max(64, _BLOCK_VALUES // len(codebook.centres))
    for start in range(0, len(descriptors), rows):
        # For 7-bit values every sum here stays below 2²⁴, so float32 is exact.
        block, part = descriptors[start : start + rows].astype(np.float32), slice(start, start + rows)
        products = matmul(block, codebook.float_columns)
        _keep_nearest(products, squared_norms(block), codebook.squared_norms, word[part], distance[part])
    return word, distance


@compiled
def _keep_nearest(
    products: np.ndarray, squares: np.ndarray, norms: np.ndarray, word: np.ndarray, distance: np.ndarray
) -> None:
    n_words, k = len(norms), word.shape[1]
    squared = np.empty(n_words, np.float32)
    bits = squared.view(np.int32)  # Non-negative floats sort like their bits, and integer minima vectorise.
    for row in range(len(products)):
        product, square = products[row], squares[row]
        for m in range(n_words):
            squared[m] = max(square + norms[m] - np.float32(2) * product[m], np.float32(0))
        if k == n_words:
            # Every word is kept, so only the nearest needs its place.
            nearest = _first_smallest(bits)
            for m in range(n_words):
                word[row, m], distance[row, m] = m, np.sqrt(squared[m])
            word[row, nearest], distance[row, nearest] = 0, distance[row, 0]
            word[row, 0], distance[row, 0] = nearest, np.sqrt(squared[nearest])
        else:
            for rank in range(k):
                nearest = _first_smallest(bits)
                word[row, rank], distance[row, rank] = nearest, np.sqrt(squared[nearest])
                squared[nearest] = np.float32(3e38)


@compiled
def _first_smallest(bits: np.ndarray) -> Scalar:
    smallest = np.int64(2**62)
    for m in range(len(bits)):
        smallest = min(smallest, np.int64(bits[m]) << 16 | m)
    return smallest & 0xFFFF
