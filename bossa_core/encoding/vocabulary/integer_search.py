"""Exact nearest-word search on 7-bit descriptors, with the processor's 8-bit dot-product instructions.

Most of a run is spent here. Each vector lane holds one descriptor, and keeps its own best words so far: no matrix
of distances is ever written. Other processors use `nearest.py`'s float product, which gives the very same answers.
"""

from typing import NamedTuple

import numpy as np

from bossa_core.compiled import compiled
from bossa_core.encoding.vocabulary.tile_search import INSTRUCTIONS, PAIRED, TILE, WORDS, search_tile

LONGEST = 8192  # Values in a descriptor. A key has no room for the distances of longer ones.
_NEVER = 2**31 - 1


class Packed(NamedTuple):
    """A vocabulary laid out for the search.

    For a descriptor x, a word c has the key (|c|² − 2x·c) · 2^bits + its place on a page of 2^bits words.
    So the smallest key names the nearest word, and the first of equals, in one comparison.
    """

    words: np.ndarray  # Four bytes to an int32, and padded with words that never win.
    keys: np.ndarray  # The part that does not depend on x.
    bits: int


def takes(rows: np.ndarray) -> bool:
    """Whether this search can run on this processor, with these descriptors or centres."""
    return bool(INSTRUCTIONS) and rows.dtype == np.uint8 and rows.shape[1] <= LONGEST and rows.max(initial=0) <= 127


def pack(centres: np.ndarray) -> Packed:
    values = _padded(centres).astype(np.int32)
    n_words, length = values.shape
    bits = 31 - (length * 127 * 255).bit_length()
    terms = (values**2).sum(axis=1)
    if PAIRED:
        first, second = np.moveaxis(values.reshape(n_words, -1, 2, 4), 2, 0)
        first -= 128
        terms += 2 * (first * second).sum(axis=(1, 2))
    spare = 0, -n_words % WORDS
    keys = np.pad(terms << bits | np.arange(n_words) % 2**bits, spare, constant_values=_NEVER)
    return Packed(np.pad(values.astype(np.uint8), (spare, (0, 0))).view(np.int32), keys.astype(np.int32), bits)


def search(descriptors: np.ndarray, packed: Packed, word: np.ndarray, distance: np.ndarray) -> None:
    """Fill in each descriptor's nearest words, the first of equals first, and its distances to them."""
    _search(_padded(descriptors).view(np.int32), *packed, word, distance)


def _padded(rows: np.ndarray) -> np.ndarray:
    n, length = rows.shape
    if length % 8 == 0:
        return np.ascontiguousarray(rows)
    padded = np.zeros((n, length + -length % 8), np.uint8)
    padded[:, :length] = rows
    return padded


@compiled
def _search(
    descriptors: np.ndarray, words: np.ndarray, keys: np.ndarray, bits: int, word: np.ndarray, distance: np.ndarray
) -> None:
    (n, depth), neighbours, page = descriptors.shape, word.shape[1], 1 << bits
    # Loads that straddle two cache lines are half as fast, so the buffers start on a multiple of 64 bytes.
    space = np.zeros((depth + neighbours + 1) * TILE + 16, np.int32)
    first = (64 - np.int64(space.ctypes.data) % 64) // 4
    rows = space[first : first + (depth + neighbours + 1) * TILE].reshape(-1, TILE)
    tile, on_page, own_terms = rows[:depth], rows[depth:-1], rows[-1:]
    best, arriving = np.empty((neighbours, TILE), np.int64), np.empty(TILE, np.int64)  # Squared distance, then word.
    for start in range(0, n, TILE):
        count = min(TILE, n - start)
        for lane in range(count):
            source = descriptors[start + lane]
            for k in range(depth):
                tile[k, lane] = source[k]
        best[:] = 2**62
        for top in range(0, len(words), page):
            on_page[:] = _NEVER
            search_tile(tile, words[top : top + page], keys[top:], bits, on_page, own_terms)  # type: ignore[call-arg]
            for rank in range(neighbours):
                for lane in range(TILE):
                    key = np.int64(on_page[rank, lane])
                    arriving[lane] = ((key >> bits) + own_terms[0, lane]) << 16 | (top + (key & (page - 1)))
                for holder in best[rank:]:
                    for lane in range(TILE):
                        pair = holder[lane], arriving[lane]
                        holder[lane], arriving[lane] = min(pair), max(pair)
        words_out, distances_out = word[start:], distance[start:]
        for rank in range(neighbours):
            for lane in range(count):
                words_out[lane, rank] = best[rank, lane] & 0xFFFF
                distances_out[lane, rank] = np.sqrt(np.float32(best[rank, lane] >> 16))
