"""From a signature's blocks to one distance, and from distances to the SVM's kernel."""

from collections.abc import Sequence

import numpy as np

from bossa_core.arithmetic.elementary import exponentials
from bossa_core.classify.distances import distances
from bossa_core.classify.registry import Kernel
from bossa_core.norms import l1, l2


def mean_distance(matrix: np.ndarray) -> float:
    """The mean over pairs of different reference images, which lead the rows. 1 if they are all alike."""
    n = matrix.shape[1]
    mean = float(matrix[:n].sum(axis=1).sum(dtype=np.float64)) / max(n * (n - 1), 1)
    return mean if mean > 1e-5 else 1.0


def balanced_distances(blocks: Sequence[np.ndarray], n_reference: int, kernel: Kernel) -> tuple[np.ndarray, np.ndarray]:
    """The distances from every row to the first `n_reference`, and the blocks' weights.

    The weights sum to 1, and give each block the same mean distance among the reference rows of `_spread`.
    """
    weights: list[float] = []
    for block in blocks:
        matrix = distances(block, n_reference, kernel.metric)
        weights.append(1 / mean_distance(matrix[_spread(n_reference), _spread(n_reference)]))
        matrix *= weights[-1]
        if len(weights) == 1:
            total = matrix
        else:
            total += matrix
    total /= sum(weights)
    return total, np.array(weights) / sum(weights)


def block_weights(blocks: Sequence[np.ndarray], kernel: Kernel) -> np.ndarray:
    """The weights of `balanced_distances` for these reference rows, without the whole matrix."""
    rows = [np.ascontiguousarray(block[_spread(len(block))]) for block in blocks]
    return balanced_distances(rows, len(rows[0]), kernel)[1] if len(blocks) > 1 else np.ones(1)


def _spread(n_rows: int) -> slice:
    """Up to a thousand evenly spread rows."""
    return slice(0, n_rows, -(-n_rows // 1000))


def join_blocks(blocks: Sequence[np.ndarray], weights: np.ndarray, kernel: Kernel) -> np.ndarray:
    """One vector per image, scaled so that the kernel's distance between two is the weighted sum over their blocks."""
    metric = kernel.metric
    if metric == "euclidean":
        return np.hstack([l2(block) * np.float32(weight**0.5) for block, weight in zip(blocks, weights, strict=True)])
    units = blocks if metric == "chi2" else map(l1, blocks)
    return np.hstack([block * np.float32(weight) for block, weight in zip(units, weights, strict=True)])


def weighted_sum(matrices: Sequence[np.ndarray], weights: Sequence[float] | np.ndarray) -> np.ndarray:
    total = matrices[0] * np.float32(weights[0])
    for matrix, weight in zip(matrices[1:], weights[1:], strict=True):
        total += matrix * np.float32(weight)
    return total


def similarity(matrix: np.ndarray, exponential: bool) -> np.ndarray:
    """Turn distances d into the kernel exp(−d) or 1 − d/2, in place."""
    if exponential:
        return exponentials(np.negative(matrix, out=matrix), overwrite=True)
    matrix *= np.float32(-0.5)
    matrix += 1
    return matrix
