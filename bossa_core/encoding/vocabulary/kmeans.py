"""The visual vocabulary: Lloyd's k-means, streamed over blocks of sampled descriptors."""

from collections.abc import Sequence

import numpy as np

from bossa_core.compiled import compiled
from bossa_core.encoding.vocabulary.codebook import Codebook
from bossa_core.encoding.vocabulary.nearest import assign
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


def learn_words(sample: Sequence[np.ndarray], seed: int, *, words: int, iterations: int = ITERATIONS) -> Codebook:
    """The `centres` and `sigma` of k-means. `sample` is read block by block, once per iteration.

    Centres of uint8 descriptors are rounded for the integer search, unless the values are so few or so close, as
    binary ones are, that rounding would move them.
    """
    ends = np.cumsum([len(block) for block in sample])
    total = int(ends[-1]) if len(ends) else 0
    if total < words:
        raise InputError(
            f"There are {words} words but only {total} training descriptors to learn them from. "
            f"Use at most {total} words, a lower level, a smaller step or a larger sample."
        )
    rng = np.random.default_rng(seed)

    def draw(count: int) -> np.ndarray:
        chosen = np.sort(rng.choice(total, count, replace=False))
        owners = np.searchsorted(ends, chosen, side="right")
        return np.concatenate([sample[owner][chosen[owners == owner] - ends[owner]] for owner in np.unique(owners)])

    centres = draw(words)
    rounded = centres.dtype == np.uint8 and draw(min(total, 256)).var(axis=0).mean() > _ROUNDABLE_VARIANCE
    for _ in range(iterations):
        sums, members, _ = _cluster_totals(sample, centres)
        means = sums / np.maximum(members, 1)[:, None]
        centres = np.rint(means).astype(np.uint8) if rounded else means.astype(np.float32)
        # Flat regions give many equal descriptors, and so equal centres. All but one of those start afresh.
        if (empty := members == 0).any():
            centres[empty] = draw(int(empty.sum()))
    _, members, squares = _cluster_totals(sample, centres)
    return Codebook({"centres": centres, "sigma": np.sqrt(squares / np.maximum(members, 1)).astype(np.float32)})


def _cluster_totals(sample: Sequence[np.ndarray], centres: np.ndarray) -> list[np.ndarray]:
    """Per word: the sum of its descriptors, their number, and the sum of their squared distances."""
    codebook, n_shares = Codebook({"centres": centres}), min(_SHARES, -(-len(sample) // 2))

    def total_share(share: int) -> tuple[np.ndarray, ...]:
        totals = np.zeros(centres.shape), np.zeros(len(centres), np.int64), np.zeros(len(centres))
        for index in range(share, len(sample), n_shares):
            block = sample[index]
            codes = assign(block, codebook)
            _add_members(block, codes["word"], codes["distance"], *totals)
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
        total, descriptor = sums[m], block[row]
        for i in range(len(descriptor)):
            total[i] += descriptor[i]
        members[m] += 1
        squares[m] += distance[row, 0] ** 2
