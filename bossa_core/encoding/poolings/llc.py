"""Locality-constrained linear coding (Wang et al. 2010), in its approximated form."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from bossa_core.compiled import compiled
from bossa_core.encoding.pooling import Pooling
from bossa_core.encoding.poolings.soft import gather
from bossa_core.encoding.vocabulary.codebook import Codebook
from bossa_core.encoding.vocabulary.nearest import Codes, neighbours_parameter

REGULARISATION = 1e-4


def pool_llc(codes: Codes, region: np.ndarray, n_regions: int, codebook: Codebook) -> list[np.ndarray]:
    """Each word's largest weight in the best reconstruction of any descriptor from its nearest words."""
    weights = _reconstruction_weights(codes["word"], codes["distance"], codebook.squared_gaps)
    return [gather(codes["word"], weights, region, n_regions, len(codebook.centres), True)]


@compiled
def _reconstruction_weights(word: np.ndarray, distance: np.ndarray, squared_gaps: np.ndarray) -> np.ndarray:
    """Solve (G + 10⁻⁴·tr(G)·I) w = 1 and scale w to sum 1, where G_ab = (c_a − x)·(c_b − x).

    By the law of cosines G_ab = (d_a² + d_b² − ‖c_a − c_b‖²) / 2, so the descriptor itself is not needed.
    """
    n, k = word.shape
    weights, gram, solution = np.empty((n, k), np.float32), np.empty((k, k)), np.empty(k)
    for j in range(n):
        trace = 1e-8
        for a in range(k):
            trace += distance[j, a] ** 2
        for a in range(k):
            for b in range(a, k):
                gram[a, b] = (distance[j, a] ** 2 + distance[j, b] ** 2 - squared_gaps[word[j, a], word[j, b]]) / 2
            gram[a, a] += REGULARISATION * trace
            solution[a] = 1
        for a in range(k):  # Gaussian elimination on the upper triangle; G is positive definite.
            gram[a, a] = 1 / gram[a, a]
            for b in range(a + 1, k):
                factor = gram[a, b] * gram[a, a]
                solution[b] -= factor * solution[a]
                for c in range(b, k):
                    gram[b, c] -= factor * gram[a, c]
        total = 0.0
        for a in range(k - 1, -1, -1):
            for b in range(a + 1, k):
                solution[a] -= gram[a, b] * solution[b]
            solution[a] *= gram[a, a]
            total += solution[a]
        for a in range(k):
            weights[j, a] = solution[a] / total
    return weights


def _objection(settings: Mapping[str, Any]) -> str | None:
    too_many = settings["neighbours"] == "all" or settings["neighbours"] > 32
    return (
        "LLC solves a system of equations per descriptor, so it takes at most 32 neighbours. Use 5."
        if too_many
        else None
    )


LLC = Pooling(
    "LLC",
    "Locality-constrained linear coding, with max pooling.",
    pool_llc,
    settings={"neighbours": neighbours_parameter(5)},
    kernel="linear",
    objection=_objection,
)
