"""Random projection trees, which find near vectors in n log n time. Each further tree finds pairs that others split."""

from collections.abc import Iterator

import numpy as np

LEAF = 512
# A larger set has leaves of about this size, so that the cost per vector does not depend on how its count halves.
_USUAL_LEAF = 350
_BATCH = 512  # Rows that are gathered at once stay in the processor's cache.


def leaves(vectors: np.ndarray, seed: int) -> Iterator[np.ndarray]:
    """The row numbers in each leaf of one tree. A node is split along the line between two of its members."""
    random, nodes = np.random.default_rng(seed), [(np.arange(len(vectors)), -(-len(vectors) // _USUAL_LEAF))]
    while nodes:
        members, count = nodes.pop()
        if len(members) <= LEAF:
            yield members
            continue
        first, second = vectors[random.choice(members, 2, replace=False)].astype(np.float32)
        batches = np.array_split(members, len(members) // _BATCH + 1)
        along = np.concatenate([vectors[batch] @ (first - second) for batch in batches])
        members, half = members[np.argsort(along, kind="stable")], count // 2
        cut = -(-len(members) * half // count)
        nodes += [(members[:cut], half), (members[cut:], count - half)]
