"""BOSSA pooling: equations 5 and 6 of Avila, Thome, Cord, Valle and Araújo (2011)."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from bossa_core.compiled import compiled
from bossa_core.encoding.pooling import Pooling
from bossa_core.encoding.poolings.bow import count_words
from bossa_core.encoding.vocabulary.codebook import Codebook
from bossa_core.encoding.vocabulary.nearest import Codes, neighbours_parameter
from bossa_core.norms import l1, power_parameter, signed_power
from bossa_core.parameter import Parameter, ranged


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


def _objection(settings: Mapping[str, Any]) -> str | None:
    inner, outer = settings["inner_radius"], settings["radius"]
    return (
        f"The inner radius ({inner:g}) must be below the radius ({outer:g}). Use 0, for example."
        if inner >= outer
        else None
    )


_BINS = Parameter(
    "Bins (B)", "BOSSA's distance bins around each word.", ranged(int, ge=1, le=64), 6, (2, 4, 6, 8, 10), form="B={}"
)
_RADIUS = Parameter(
    "Radius (λ)",
    "How far BOSSA's bins reach, in units of the word's σ.",
    ranged(float, gt=0, le=100),
    2.0,
    (1, 1.5, 2, 3),
    form="λ={}",
)
_INNER_RADIUS = Parameter(
    "Inner radius", "Where BOSSA's bins begin, in units of σ.", ranged(float, ge=0, le=100), 0.0, (0, 0.4)
)
_COUNTS = Parameter(
    "Weight of N_m",
    "BOSSA's counts: balanced against the histograms, raw, frequency, scaled (frequency × M) or in-range.",
    str,
    "balanced",
    choices=lambda: ("balanced", "raw", "frequency", "scaled", "in-range"),
    form="{} counts",
)
BOSSA = Pooling(
    "BOSSA",
    "BoW, plus a histogram of the distances around each word.",
    pool_bossa,
    settings={
        "bins": _BINS,
        "radius": _RADIUS,
        "inner_radius": _INNER_RADIUS,
        "neighbours": neighbours_parameter(1),
        "counts": _COUNTS,
        "power": power_parameter(1.0),
    },
    values_per_word=lambda length, settings: settings["bins"] + 1,
    objection=_objection,
)
