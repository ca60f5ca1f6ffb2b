"""The visual vocabulary: Lloyd's k-means, streamed over blocks of sampled descriptors."""

import functools
import operator
from collections.abc import Callable, Sequence

import numpy as np

from bossa_core.compiled import compiled
from bossa_core.encoding.vocabulary import integer_search
from bossa_core.encoding.vocabulary.codebook import Codebook
from bossa_core.encoding.vocabulary.nearest import assign
from bossa_core.encoding.vocabulary.shortlists import Ballot, Cells, cell_count
from bossa_core.errors import InputError
from bossa_core.parameter import Parameter, ranged
from bossa_core.threads import parallel_map

WORDS = Parameter(
    "Words (M)",
    "The vocabulary's size.",
    ranged(int, ge=1, le=65_535),
    512,
    (16, 32, 64, 128, 256, 512, 1024, 2048),
    form="M={}",
)
ITERATIONS = 15
# Rounding adds a variance of 1/12 to each value of a centre. Above this variance of the descriptors, that is under 1%.
_ROUNDABLE_VARIANCE = 10
_SHARES = 8  # Partial sums are taken over fixed shares of the blocks, so the thread count cannot change them.
_FEWEST_LISTED = 256  # Fewer words are searched as quickly without shortlists.
# Lloyd's iterations need shorter lists than coding does. They are renewed as the words move, or would hold them back.
_LISTING_ITERATIONS, _LEARNING_SHARE, _LEARNING_VOTERS = (0, 2, 5, 9), 0.97, 16
_CODING_SHARE = 0.995  # Of a cell's votes, which its list must hold.
_RANK_VOTES = np.array([6, 3, 2])  # The second and third nearest words may be the nearest of descriptors yet unseen.
# Lists cost a vocabulary about a tenth of a point, so only larger ones than this are learned with them: k-means costs
# the square of the words. Each of their first iterations also takes a quarter of the sample, and half of it votes.
_MOST_LEARNED_EXACTLY, _WHOLE_ITERATIONS = 1024, 3
# From descriptors, with their block's number and their rows in it, to their words and distances.
_Search = Callable[[np.ndarray, int, slice], tuple[np.ndarray, np.ndarray]]


def learn_words(
    sample: Sequence[np.ndarray], seed: int, *, words: int, search: str = "exact", iterations: int = ITERATIONS
) -> Codebook:
    """The `centres` and `sigma` of k-means. `sample` is read block by block, once per iteration.

    Centres of uint8 descriptors are rounded for the integer search, unless the values are so few or so close, as
    binary ones are, that rounding would move them. Only rounded centres can have shortlists.
    """
    ends = np.cumsum([len(block) for block in sample])
    total = int(ends[-1]) if len(ends) else 0
    if total < words:
        raise InputError(
            f"There are {words} words but only {total} training descriptors to learn them from. "
            f"Use at most {total} words, a lower level, a smaller step or a larger sample."
        )
    draw = functools.partial(_draw, sample, ends, np.random.default_rng(seed))
    centres = draw(words)
    rounded = centres.dtype == np.uint8 and draw(min(total, 256)).var(axis=0).mean() > _ROUNDABLE_VARIANCE
    is_listed = search == "shortlist" and rounded and words >= _FEWEST_LISTED
    cells = learn_cells(sample, seed, words) if is_listed else None
    kind = np.uint32 if rounded and total < 2**24 else np.float64  # Both sum bytes exactly.
    for iteration in range(iterations):
        if cells and words > _MOST_LEARNED_EXACTLY:
            if iteration in _LISTING_ITERATIONS:
                lists = cells.shortlists(sample, _ballot(centres), words, _LEARNING_SHARE, _LEARNING_VOTERS)
            rows = slice(iteration % 4, None, 4) if iteration < iterations - _WHOLE_ITERATIONS else slice(None)
            find = _in_shortlists(centres, cells, _with_own_cells(lists, centres, cells))
        else:
            rows, find = slice(None), _in_all(centres)
        sums, members, _ = _cluster_totals(sample, rows, centres, find, kind)
        means = sums / np.maximum(members, 1)[:, None]
        centres = np.rint(means).astype(np.uint8) if rounded else means.astype(np.float32)
        # Flat regions give many equal descriptors, and so equal centres. All but one of those start afresh.
        if (empty := members == 0).any():
            centres[empty] = draw(int(empty.sum()))
    arrays = {"centres": centres}
    if cells:
        lists = cells.shortlists(sample, _ballot(centres), words, _CODING_SHARE, 1 + (words > _MOST_LEARNED_EXACTLY))
        arrays |= {"cells": cells.centres, "shortlists": lists}
    find = _in_shortlists(centres, cells, lists) if cells else _in_all(centres)
    _, members, squares = _cluster_totals(sample, slice(None), centres, find, kind)
    return Codebook(arrays | {"sigma": np.sqrt(squares / np.maximum(members, 1)).astype(np.float32)})


def learn_cells(sample: Sequence[np.ndarray], seed: int, words: int) -> Cells | None:
    """Coarse cells for a vocabulary of this size, by a short k-means. None unless the integer search can use them."""
    ends = np.cumsum([len(block) for block in sample])
    if not (count := cell_count(words, ends[-1])) or not all(map(integer_search.takes, sample)):
        return None
    few = _draw(sample, ends, np.random.default_rng([seed, 1]), min(200 * count, ends[-1]))
    if not (packed := (coarse := learn_words([few], seed, words=count, iterations=8)).packed):
        return None
    return Cells(
        coarse.centres, parallel_map(lambda at: integer_search.nearest(sample[at], packed), range(len(sample)))
    )


def _draw(sample: Sequence[np.ndarray], ends: np.ndarray, rng: np.random.Generator, count: int) -> np.ndarray:
    chosen = np.sort(rng.choice(ends[-1], count, replace=False))
    owners = np.searchsorted(ends, chosen, side="right")
    return np.concatenate([sample[owner][chosen[owners == owner] - ends[owner]] for owner in np.unique(owners)])


def _ballot(centres: np.ndarray) -> Ballot:
    packed, ranks = integer_search.pack(centres), len(_RANK_VOTES)

    def votes(block: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        word, _ = integer_search.search(block, packed, ranks)
        return np.arange(len(block)).repeat(ranks), word.ravel(), np.tile(_RANK_VOTES, len(block))

    return votes


def _in_all(centres: np.ndarray) -> _Search:
    codebook = Codebook({"centres": centres})
    return lambda block, index, rows: operator.itemgetter("word", "distance")(assign(block, codebook))


def _with_own_cells(lists: np.ndarray, centres: np.ndarray, cells: Cells) -> np.ndarray:
    """A word that has moved or started afresh must be found at least from the cell that it now lies in."""
    own = integer_search.nearest(centres, integer_search.pack(cells.centres))
    return lists | (own == np.arange(len(lists))[:, None])


def _in_shortlists(centres: np.ndarray, cells: Cells, lists: np.ndarray) -> _Search:
    packed = integer_search.pack(centres, lists)
    return lambda block, index, rows: integer_search.search(block, packed, 1, cells.of_block[index][rows].copy())


def _cluster_totals(
    sample: Sequence[np.ndarray], rows: slice, centres: np.ndarray, find: _Search, kind: type
) -> list[np.ndarray]:
    """Per word, over these rows of each block: its descriptors' sum as `kind`, their number and squared distances."""
    words, n_shares = len(centres), min(_SHARES, -(-len(sample) // 2))

    def total_share(share: int) -> list[np.ndarray]:
        totals: list[np.ndarray] = [np.zeros(centres.shape, kind), np.zeros(words, np.int64), np.zeros(words)]
        for index in range(share, len(sample), n_shares):
            block = np.ascontiguousarray(sample[index][rows])
            _add_members(block, *find(block, index, rows), *totals)
        return totals

    return [sum(parts[1:], parts[0]) for parts in zip(*parallel_map(total_share, range(n_shares)), strict=True)]


@compiled
def _add_members(
    block: np.ndarray,
    word: np.ndarray,
    distance: np.ndarray,
    sums: np.ndarray,
    members: np.ndarray,
    squares: np.ndarray,
) -> None:
    for row in range(len(block)):
        m = word[row, 0]
        for i in range(block.shape[1]):
            sums[m, i] += block[row, i]
        members[m] += 1
        squares[m] += distance[row, 0] ** 2
