"""Each descriptor's posteriors among the Gaussians of its list. Few are not negligible, and only those are kept."""

import math
from typing import NamedTuple

import numpy as np
from numba.cpython.unsafe.numbers import trailing_zeros

from bossa_core.arithmetic.elementary import exp
from bossa_core.arithmetic.vectors import TILE_COLUMNS, TILE_ROWS, add_tile
from bossa_core.compiled import Scalar, compiled
from bossa_core.encoding.vocabulary.integer_search import aligned

# A Gaussian whose posterior is below this share of the largest is left out, as in Sánchez et al. (2013).
NEGLIGIBLE = 1e-4
_CUTOFF = np.float32(math.log(NEGLIGIBLE))
_ROWS = 4 * TILE_ROWS  # These stay in the L1 cache while they meet one panel after another.


class Gaussians(NamedTuple):
    """Lists of Gaussians, one after another, each padded to whole panels with Gaussians that never count.

    log(prior × density) is a linear function of [x, x²].
    """

    slopes: np.ndarray  # Shape (panels, 2 × length, TILE_COLUMNS).
    intercepts: np.ndarray  # Per place.
    word: np.ndarray  # Per place: the Gaussian's number.
    starts: np.ndarray  # Each list's first place, and the end of the last.


def pack(slopes: np.ndarray, intercepts: np.ndarray, lists: np.ndarray | None) -> Gaussians:
    """`lists` marks the Gaussians of each list, in shape (lists, Gaussians). With None there is one, of them all."""
    members = [np.flatnonzero(marks) for marks in ([np.ones(len(intercepts))] if lists is None else lists)]
    filled = [np.append(each, np.full(-len(each) % TILE_COLUMNS, -1)) for each in members]
    word, starts = np.concatenate(filled), np.cumsum([0, *map(len, filled)])
    panels = aligned(len(word) * len(slopes)).view(np.float32).reshape(-1, len(slopes), TILE_COLUMNS)
    panels[:] = slopes[:, word].reshape(len(slopes), -1, TILE_COLUMNS).swapaxes(0, 1)
    return Gaussians(panels, np.where(word < 0, np.float32(-3e38), intercepts[word]), word.astype(np.uint16), starts)


@compiled
def sparse_posteriors(
    points: np.ndarray,
    bounds: np.ndarray,
    slopes: np.ndarray,
    intercepts: np.ndarray,
    words: np.ndarray,
    starts: np.ndarray,
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """`start`, `word` and `weight`, where point j's lie from `start[j]` to `start[j + 1]`.

    The points from `bounds[i]` to `bounds[i + 1]` meet list i.
    """
    (n, length), widest = points.shape, 0
    for number in range(len(starts) - 1):
        widest = max(widest, starts[number + 1] - starts[number])
    terms, scores = (
        np.zeros((_ROWS, 2 * length), np.float32),
        aligned(_ROWS * widest).view(np.float32).reshape(_ROWS, -1),
    )
    start, room = np.zeros(n + 1, np.int64), 16 * n + _ROWS * widest
    word, weight = np.empty(room, np.uint16), np.empty(room, np.float32)
    for number in range(len(starts) - 1):
        low, high = starts[number], starts[number + 1]
        for first in range(bounds[number], bounds[number + 1], _ROWS):
            count = min(_ROWS, bounds[number + 1] - first)
            _fill_terms(points[first : first + count], terms)
            for place in range(low, high, TILE_COLUMNS):
                for row in range(0, count, TILE_ROWS):
                    add_tile(terms[row:], slopes[place // TILE_COLUMNS], 2 * length, scores, row, place - low, True)
            if start[first] + _ROWS * widest > len(word):
                word, weight = _doubled(word), _doubled(weight)
            _keep_largest(scores[:count], intercepts[low:high], words[low:high], start[first:], word, weight)
    _softmax(start, weight[: start[n]])
    return start, word[: start[n]], weight[: start[n]]


@compiled
def _doubled(values: np.ndarray) -> np.ndarray:
    longer = np.empty(2 * len(values), values.dtype)
    for i in range(len(values)):
        longer[i] = values[i]
    return longer


@compiled
def _fill_terms(points: np.ndarray, terms: np.ndarray) -> None:
    length = points.shape[1]
    for row in range(len(points)):
        for i in range(length):
            terms[row, i], terms[row, np.uint64(length + i)] = points[row, i], points[row, i] * points[row, i]


@compiled
def _keep_largest(
    scores: np.ndarray,
    intercepts: np.ndarray,
    words: np.ndarray,
    start: np.ndarray,
    word: np.ndarray,
    weight: np.ndarray,
) -> None:
    """Append each row's scores that are not negligible, less the row's largest."""
    kept, bits = np.uint64(start[0]), scores.view(np.int32)
    for row in range(len(scores)):
        for m in range(len(words)):
            scores[row, m] += intercepts[m]
        largest = np.int32(-(2**31))
        for m in range(len(words)):  # By way of the floats' bits, since only an integer maximum vectorises.
            largest = max(largest, _ordered(bits[row, m]))
        top = np.int32(_ordered(largest)).view(np.float32)
        for base in range(0, len(words), 64):
            # Few pass the cutoff. Marking them in a word's bits vectorises, where testing each in turn does not.
            marks = np.uint64(0)
            for m in range(min(64, len(words) - base)):
                marks |= np.uint64(scores[row, np.uint64(base + m)] >= top + _CUTOFF) << np.uint64(m)
            while marks:
                at = np.uint64(base) + trailing_zeros(marks)  # type: ignore[call-arg]
                word[kept], weight[kept] = words[at], scores[row, at] - top
                kept, marks = kept + np.uint64(1), marks & (marks - np.uint64(1))
        start[row + 1] = kept


@compiled
def _ordered(bits: Scalar) -> Scalar:
    """A float's bits as an integer that sorts like the float, and back."""
    return np.int32(bits ^ (bits >> 31 & 0x7FFFFFFF))


@compiled
def _softmax(start: np.ndarray, weight: np.ndarray) -> None:
    for at in range(len(weight)):
        weight[at] = exp(weight[at])
    for j in range(len(start) - 1):
        total = np.float32(0)
        for at in range(np.uint64(start[j]), np.uint64(start[j + 1])):
            total += weight[at]
        for at in range(np.uint64(start[j]), np.uint64(start[j + 1])):
            weight[at] /= total
