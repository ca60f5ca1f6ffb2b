"""Each image's likeliest copies, and how near its look-alikes are."""

import numpy as np

from bossa_core.datasets.copies.forest import LEAF, leaves
from bossa_core.threads import parallel_map

_TREES = 10
NEAREST = 3
# An image's spacing is its geometric mean distance to its neighbours of these ranks. Its copies fill the low ones.
_RANKS = (8, 32, 128)
# The spacing of unrelated pictures, which is assumed where there are too few to measure it.
_UNRELATED = 0.5


def neighbours(keys: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Candidate pairs (pairs, 2), and each image's spacing: a distance that is small among look-alikes."""

    def search(seed: int) -> tuple[np.ndarray, np.ndarray]:
        pairs, spacing = [], np.full(len(keys), _UNRELATED)
        for leaf in leaves(keys, seed):
            own = keys[leaf]
            distances = 1 - own @ own.T
            np.fill_diagonal(distances, np.inf)
            ranked = np.sort(distances)
            if len(leaf) > _RANKS[0]:
                at_ranks = ranked[:, np.minimum(_RANKS, len(leaf) - 1) - 1]
                spacing[leaf] = at_ranks.clip(1e-4).prod(1) ** (1 / len(_RANKS))
            reach = np.minimum(ranked[:, min(NEAREST, len(leaf)) - 1], 0.9 * spacing[leaf])
            pairs.append(leaf[np.argwhere(distances <= reach[:, None])])
        return np.sort(np.vstack(pairs)) @ [len(keys), 1], spacing

    codes, spacings = zip(*parallel_map(search, range(_TREES if len(keys) > LEAF else 1)), strict=True)
    return np.column_stack(np.divmod(np.unique(np.concatenate(codes)), len(keys))), np.min(spacings, 0)


def invariant_keys(spectra: np.ndarray) -> np.ndarray:
    """Unit vectors that flips and turns do not change: a flip only changes signs, and a turn also transposes."""
    rows, columns = np.triu_indices(spectra.shape[1])
    upper, lower = np.abs(spectra[:, rows, columns]), np.abs(spectra[:, columns, rows])
    halves = np.maximum(upper, lower), np.minimum(upper, lower)
    keys = np.hstack([half - half.mean(1, keepdims=True) for half in halves])
    keys /= np.maximum(np.linalg.norm(keys, axis=1, keepdims=True), 1e-6)
    return keys
