"""BOSSA pooling: equations 5 and 6 of Avila, Thome, Cord, Valle and Araújo (2011)."""

import numpy as np

from bossa_core.compiled import compiled
from bossa_core.encoding.norms import l1, signed_power
from bossa_core.encoding.poolings.bow import count_words
from bossa_core.encoding.vocabulary.codebook import Codebook
from bossa_core.encoding.vocabulary.nearest import Codes


def pool_bossa(
    codes: Codes,
    region: np.ndarray,
    n_regions: int,
    codebook: Codebook,
    *,
    bins: int,
    radius: float,
    inner_radius: float = 0.0,
    counts: str = "balanced",
    power: float = 1.0,
) -> list[np.ndarray]:
    """Equation 6: Z = [[z_{m,k}], N_m], with each word's histogram z_m L1-normalised (section 3.2.2).

    The paper leaves N_m's weight open. "balanced" returns two blocks, which the kernel weighs equally;
    the other readings return one block with the weight fixed.
    """
    n_words = len(codebook.centres)
    sigma = np.maximum(codebook.sigma, np.float32(1e-6))  # A word of σ = 0 takes only its exact copies.
    histograms, in_range = distance_histograms(
        codes["word"], codes["distance"], region, n_regions, inner_radius * sigma, radius * sigma, bins
    )
    nearest = count_words(codes["word"], region, n_regions, n_words)
    weighted = {"raw": nearest, "in-range": in_range, "scaled": l1(nearest) * n_words}.get(counts, l1(nearest))
    blocks = [signed_power(histograms.reshape(n_regions, -1), power), signed_power(weighted, power)]
    return blocks if counts == "balanced" else [np.hstack(blocks)]


@compiled
def distance_histograms(
    word: np.ndarray,
    distance: np.ndarray,
    region: np.ndarray,
    n_regions: int,
    low: np.ndarray,
    high: np.ndarray,
    bins: int,
) -> tuple[np.ndarray, np.ndarray]:
    """Equation 5: z_{m,k} = card{x_j : α_{m,j} ∈ α_m^max · [k/B, (k+1)/B)}, where α_m^max = λσ_m is `high`.

    Returns z_m / ‖z_m‖₁, of shape (regions, words, bins), and ‖z_m‖₁. An empty histogram stays zero.
    """
    n_words = len(low)
    per_distance = np.float32(bins) / (high - low)
    counted = np.zeros((n_regions, n_words, bins + 1), np.int32)  # The spare bin takes what is out of range.
    for neighbour in range(word.shape[1]):
        for j in range(len(word)):
            m = word[j, neighbour]
            place = (distance[j, neighbour] - low[m]) * per_distance[m]
            counted[region[j], m, np.uint32(min(place, np.float32(bins)) if place >= 0 else np.float32(bins))] += 1
    histograms, totals = np.empty((n_regions, n_words, bins), np.float32), np.empty((n_regions, n_words), np.float32)
    for r in range(n_regions):
        for m in range(n_words):
            total = 0
            for k in range(bins):
                total += counted[r, m, k]
            totals[r, m], share = total, np.float32(1) / np.float32(max(total, 1))
            for k in range(bins):
                histograms[r, m, k] = np.float32(counted[r, m, k]) * share
    return histograms, totals
