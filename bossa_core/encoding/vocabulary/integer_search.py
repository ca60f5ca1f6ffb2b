"""Dot products and nearest words of 7-bit descriptors, in integers, so that every processor gives the same answers.

Most of a run is spent here. A few descriptors at a time meet a list of words, and no matrix of distances is written.
"""

from typing import NamedTuple

import numpy as np

from bossa_core.compiled import compiled
from bossa_core.encoding.vocabulary.tile_search import BLOCK, ROWS, first_smallest, multiply_tile

LONGEST = 8192  # Values in a descriptor. The squared distances of longer ones would come near `_FAR`.
_FAR = 2**29


class Packed(NamedTuple):
    """Lists of words, one after another, each padded to whole blocks with words that never win."""

    blocks: np.ndarray  # Shape (blocks, length / 4, BLOCK), with four bytes to an int32.
    narrow_below: np.ndarray  # Per block: descriptors of a smaller squared norm can be multiplied in 16 bits.
    starts: np.ndarray  # Each list's first place, and the end of the last.
    word: np.ndarray  # Per place: the word's number.
    norms: np.ndarray  # Per place: the word's squared norm.


def takes(rows: np.ndarray) -> bool:
    """Whether this search can run with these descriptors or centres."""
    return bool(rows.dtype == np.uint8 and rows.shape[1] <= LONGEST and rows.max(initial=0) <= 127)


def pack(centres: np.ndarray, lists: np.ndarray | None = None) -> Packed:
    """`lists` marks the words of each list, in shape (lists, words). By default there is one, of all the words."""
    lists = np.ones((1, len(centres)), bool) if lists is None else lists
    starts = np.append(0, np.cumsum(-(-lists.sum(axis=1) // BLOCK) * BLOCK))
    return Packed(*_pack(_quads(centres), lists, starts))


def search(
    descriptors: np.ndarray, packed: Packed, k: int = 1, cell: np.ndarray | None = None
) -> tuple[np.ndarray, np.ndarray]:
    """Each descriptor's k nearest words in the list that `cell` names, the first of equals first, and the distances."""
    quads, cell = _quads(descriptors), np.zeros(len(descriptors), np.uint16) if cell is None else cell
    return _search(quads, _squared_norms(quads), cell, *packed, k)


def search_shortlists(descriptors: np.ndarray, cells: Packed, lists: Packed) -> tuple[np.ndarray, np.ndarray]:
    """As `search` for one word, in the list of each descriptor's nearest cell."""
    squares = _squared_norms(quads := _quads(descriptors))
    cell, _ = _search(quads, squares, np.zeros(len(quads), np.uint16), *cells, 1)
    return _search(quads, squares, cell.ravel(), *lists, 1)


def nearest(descriptors: np.ndarray, packed: Packed) -> np.ndarray:
    return search(descriptors, packed)[0].ravel()


def project(
    descriptors: np.ndarray, order: np.ndarray, axes: Packed, scale: np.ndarray, shift: np.ndarray
) -> np.ndarray:
    """`descriptors[order] @ axes × scale − shift`, in float32. The axes are packed as int8 words."""
    return _project(_quads(descriptors), order, axes.blocks, axes.narrow_below, scale, shift)


def padded(rows: np.ndarray) -> np.ndarray:
    """The rows with zeros up to a multiple of four values."""
    n, length = rows.shape
    if length % 4 == 0:
        return np.ascontiguousarray(rows)
    longer = np.zeros((n, length + -length % 4), rows.dtype)
    longer[:, :length] = rows
    return longer


def _quads(rows: np.ndarray) -> np.ndarray:
    return padded(rows).view(np.int32)


@compiled
def aligned(size: int) -> np.ndarray:
    """Zeros that start on a multiple of 64 bytes. Loads that straddle two cache lines are half as fast."""
    space = np.zeros(size + 16, np.int32)
    first = (64 - np.int64(space.ctypes.data) % 64) // 4
    return space[first : first + size]


@compiled
def _pack(centres: np.ndarray, lists: np.ndarray, starts: np.ndarray) -> tuple[np.ndarray, ...]:
    (n_words, depth), size, values = centres.shape, starts[-1], centres.view(np.int8)
    halves = np.zeros((n_words, 2), np.int64)
    for m in range(n_words):
        for i in range(4 * depth):
            halves[m, i // 2 % 2] += np.int64(values[m, i]) ** 2
    blocks, narrow_below = aligned(size * depth).reshape(-1, depth, BLOCK), np.full(size // BLOCK, 2**32)
    word, norms = np.zeros(size, np.uint16), np.full(size, _FAR, np.int32)
    for number in range(len(lists)):
        place = starts[number]
        for m in range(n_words):
            if lists[number, m]:
                block, lane = divmod(place, BLOCK)
                for k in range(depth):
                    blocks[block, k, lane] = centres[m, k]
                # By Cauchy and Schwarz, half of a product is at most |x| times the norm of that half of the word.
                narrow_below[block] = min(narrow_below[block], 2**32 // max(halves[m, 0], halves[m, 1], 1))
                word[place], norms[place] = m, halves[m, 0] + halves[m, 1]
                place += 1
    return blocks, narrow_below, starts, word, norms


@compiled
def by_cell(cell: np.ndarray, n_cells: int) -> tuple[np.ndarray, np.ndarray]:
    """A stable counting sort: the descriptors' numbers by cell, and where each cell's begin and the last one's end."""
    bounds, order = np.zeros(n_cells + 2, np.int64), np.empty(len(cell), np.int64)
    for j in range(len(cell)):
        bounds[cell[j] + 2] += 1
    for number in range(2, len(bounds)):
        bounds[number] += bounds[number - 1]
    for j in range(len(cell)):
        order[bounds[cell[j] + 1]] = j
        bounds[cell[j] + 1] += 1
    return order, bounds[:-1]


@compiled
def _search(
    descriptors: np.ndarray,
    squares: np.ndarray,
    cell: np.ndarray,
    blocks: np.ndarray,
    narrow_below: np.ndarray,
    starts: np.ndarray,
    words: np.ndarray,
    norms: np.ndarray,
    k: int,
) -> tuple[np.ndarray, np.ndarray]:
    word, distance = np.empty((len(cell), k), np.uint16), np.empty((len(cell), k), np.float32)
    order, bounds = by_cell(cell, len(starts) - 1)
    widest = 0
    for number in range(len(starts) - 1):
        widest = max(widest, starts[number + 1] - starts[number])
    tile, picks = aligned(ROWS * widest).reshape(ROWS, -1), np.empty(2 * ROWS, np.uint64)
    for number in range(len(starts) - 1):
        start, stop, end = starts[number], starts[number + 1], bounds[number + 1]
        for first in range(bounds[number], end, ROWS):
            largest = 0
            _pick(order, first, picks)
            for row in range(ROWS):
                largest = max(largest, squares[picks[row]])
            multiply_tile(descriptors, picks, blocks, start // BLOCK, stop // BLOCK, narrow_below, largest, tile)  # type: ignore[call-arg]
            for rank in range(k):
                for row in range(min(ROWS, end - first)):
                    j, (place, value) = picks[row], first_smallest(tile, row, norms, start, stop - start)
                    word[j, rank] = words[np.uint64(start + place)]
                    distance[j, rank] = np.sqrt(np.float32(value + squares[j]))
                    tile[row, np.uint32(place)] = -_FAR
    return word, distance


@compiled
def _squared_norms(descriptors: np.ndarray) -> np.ndarray:
    values, squares = descriptors.view(np.uint8), np.empty(len(descriptors), np.int32)
    for j in range(len(values)):
        total = np.int32(0)
        for i in range(values.shape[1]):
            total = np.int32(total + np.int32(values[j, i]) * np.int32(values[j, i]))
        squares[j] = total
    return squares


@compiled
def _project(
    descriptors: np.ndarray,
    order: np.ndarray,
    blocks: np.ndarray,
    narrow_below: np.ndarray,
    scale: np.ndarray,
    shift: np.ndarray,
) -> np.ndarray:
    n, picks = len(order), np.empty(2 * ROWS, np.uint64)
    tile, out = aligned(ROWS * len(blocks) * BLOCK).reshape(ROWS, -1), np.empty((n, len(scale)), np.float32)
    for first in range(0, n, ROWS):
        _pick(order, first, picks)
        multiply_tile(descriptors, picks, blocks, 0, len(blocks), narrow_below, 2**32, tile)  # type: ignore[call-arg]
        for row in range(min(ROWS, n - first)):
            for i in range(len(scale)):
                out[np.uint64(first + row), i] = np.float32(tile[row, i]) * scale[i] - shift[i]
    return out


@compiled
def _pick(order: np.ndarray, first: int, picks: np.ndarray) -> None:
    """The descriptors of this tile and the next. The last one fills what is left."""
    for row in range(2 * ROWS):
        picks[row] = order[np.uint64(min(first + row, len(order) - 1))]
