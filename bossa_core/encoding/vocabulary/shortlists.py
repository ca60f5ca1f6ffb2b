"""Shortlists: a descriptor finds the nearest of a few coarse cells, and then meets only the words of that cell's list.

The descriptors of a vocabulary's sample vote for the words on their cells' lists.
"""

import math
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from bossa_core.encoding.vocabulary.sampling import summed
from bossa_core.parameter import Parameter

SEARCH = Parameter(
    "Search",
    "How a descriptor finds its word: in a shortlist that holds the nearest about 99% of the time, or exact.",
    str,
    "shortlist",
    choices=lambda: ("shortlist", "exact"),
    form="{} search",
)
_FEWEST_PER_WORD = 100  # A thinner sample leaves too many words without the votes that they deserve.
_UNIT = 32  # Words are multiplied this many at a time on the widest processors, so lists are filled up to that.
# From a block's descriptors: for each vote, which descriptor casts it, for which word, and its weight.
Ballot = Callable[[np.ndarray], tuple[np.ndarray, np.ndarray, np.ndarray]]


def cell_count(words: int, n_sampled: int) -> int:
    """How many cells suit a vocabulary, or 0 if its sample is too thin for shortlists."""
    return _UNIT * max(1, round(math.sqrt(words / 1024))) if n_sampled >= _FEWEST_PER_WORD * words else 0


class Cells(NamedTuple):
    """The coarse cells of a sample."""

    centres: np.ndarray
    of_block: list[np.ndarray]  # For each of the sample's blocks, its descriptors' cells.

    def shortlists(
        self, sample: Sequence[np.ndarray], ballot: Ballot, words: int, share: float, every: int = 1
    ) -> np.ndarray:
        """Shape (cells, words): the words with most votes, up to `share` of them. One descriptor in `every` votes."""

        def count(index: int) -> np.ndarray:
            voter, word, weight = ballot(sample[index][::every])
            return np.bincount(self.of_block[index][::every][voter].astype(int) * words + word, weight, size)

        size = len(self.centres) * words
        return covering(summed(count, len(sample)).reshape(-1, words), share)


def covering(votes: np.ndarray, share: float) -> np.ndarray:
    """Mark each row's largest votes, until they hold `share` of its total. A row without votes is marked whole."""
    order = np.argsort(-votes, axis=1, kind="stable")
    held = np.take_along_axis(votes, order, axis=1).cumsum(axis=1)
    needed = np.where(held[:, -1] > 0, (held < share * held[:, -1:]).sum(axis=1) + 1, votes.shape[1])
    marks = np.empty(votes.shape, bool)
    np.put_along_axis(marks, order, np.arange(votes.shape[1]) < needed[:, None] + -needed[:, None] % _UNIT, axis=1)
    return marks
