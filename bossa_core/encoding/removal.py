"""The signatures that an image would have without some of its descriptors, from the codes that it already has."""

from collections.abc import Callable, Iterator

import numpy as np

from bossa_core.encoding.encoder import Encoder, pyramid_regions
from bossa_core.encoding.vocabulary.codebook import Codebook
from bossa_core.encoding.vocabulary.nearest import Codes

_BATCH_VALUES = 4_000_000
_CACHED_VALUES = 100_000  # So many sums stay in the processor's cache through the steps of normalising.
_Pool = Callable[[range], list[np.ndarray]]  # From some groups to one pyramid level's blocks, with a row for each.


def signatures_without(
    encoder: Encoder, codebook: Codebook, codes: Codes, groups: np.ndarray, length: int
) -> Iterator[list[np.ndarray]]:
    """The image's signature without group 0, without group 1 and so on, as blocks for a batch of groups at a time.

    `groups` numbers each descriptor's group, or is −1 for one that always stays. `length` is the signature's.
    """
    way = _by_subtraction if encoder.method.sums else _by_pooling_again
    levels = [
        way(encoder, codebook, codes, groups, pyramid_regions(codes["cell"], level).astype(np.uint32), 4**level)
        for level in range(encoder.pyramid + 1)
    ]
    count, size = int(groups.max()) + 1, max(1, _BATCH_VALUES // length)
    for start in range(0, count, size):
        batch = range(start, min(start + size, count))
        yield [np.asarray(block, np.float32).reshape(len(batch), -1) for level in levels for block in level(batch)]


def _by_pooling_again(
    encoder: Encoder, codebook: Codebook, codes: Codes, groups: np.ndarray, region: np.ndarray, n_regions: int
) -> _Pool:
    """For any pooling: the group is moved to a spare region, so the form of the codes need not be known."""
    pool, settings = encoder.method.pool, encoder.keywords(encoder.method.pool)

    def without(group: int) -> list[np.ndarray]:
        moved = np.where(groups == group, np.uint32(n_regions), region)
        return [block[:n_regions] for block in pool(codes, moved, n_regions + 1, codebook, **settings)]

    return lambda batch: [np.stack(rows) for rows in zip(*map(without, batch), strict=True)]


def _by_subtraction(
    encoder: Encoder, codebook: Codebook, codes: Codes, groups: np.ndarray, region: np.ndarray, n_regions: int
) -> _Pool:
    """The same signatures, for a pooling that declares its `sums`. The descriptors are gone through only once."""
    assert encoder.method.sums
    add, normalise = encoder.method.sums
    settings = encoder.keywords(normalise)
    pairs, pair = np.unique(groups * n_regions + region, return_inverse=True)
    (pair_group, pair_region), parts = (
        np.divmod(pairs, n_regions),
        add(codes, pair.astype(np.uint32), len(pairs), codebook),
    )
    totals = np.zeros((n_regions, parts.shape[1]), np.float32)
    for at, part in zip(pair_region, parts, strict=True):
        totals[at] += part
    whole, step = normalise(totals, **settings), max(1, _CACHED_VALUES // parts.shape[1])

    def without(batch: range) -> list[np.ndarray]:
        block = np.tile(whole, (len(batch), 1, 1))
        first, last = pair_group.searchsorted([batch.start, batch.stop])
        for start in range(first, last, step):
            own = slice(start, min(start + step, last))
            left = normalise(totals[pair_region[own]] - parts[own], **settings)
            block[pair_group[own] - batch.start, pair_region[own]] = left
        return [block]

    return without
