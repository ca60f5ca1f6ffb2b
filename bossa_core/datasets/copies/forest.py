"""Random projection trees, which find near vectors in n log n time. Each further tree finds pairs that others split."""

from collections.abc import Iterator

import numpy as np

LEAF = 512
_BATCH = 8192


def leaves(vectors: np.ndarray, seed: int) -> Iterator[np.ndarray]:
    """The row numbers in each leaf of one tree. A node is halved along the line between two of its members."""
    random, nodes = np.random.default_rng(seed), [np.arange(len(vectors))]
    while nodes:
        members = nodes.pop()
        if len(members) <= LEAF:
            yield members
            continue
        first, second = vectors[random.choice(members, 2, replace=False)].astype(np.float32)
        batches = np.array_split(members, len(members) // _BATCH + 1)
        along = np.concatenate([vectors[batch] @ (first - second) for batch in batches])
        nodes += np.array_split(members[np.argsort(along, kind="stable")], 2)
