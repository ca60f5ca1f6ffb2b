"""The Fisher vector's codebook: PCA, then a mixture of Gaussians with diagonal covariances."""

from collections.abc import Sequence

import numpy as np

from bossa_core.arithmetic.eigen import eigh
from bossa_core.arithmetic.elementary import logarithms
from bossa_core.arithmetic.products import matmul
from bossa_core.arithmetic.vectors import add_moments
from bossa_core.compiled import compiled
from bossa_core.encoding.vocabulary import integer_search
from bossa_core.encoding.vocabulary.codebook import Codebook
from bossa_core.encoding.vocabulary.integer_search import aligned
from bossa_core.encoding.vocabulary.kmeans import learn_cells, learn_words
from bossa_core.encoding.vocabulary.nearest import Codes
from bossa_core.encoding.vocabulary.posteriors import sparse_posteriors
from bossa_core.encoding.vocabulary.sampling import summed
from bossa_core.encoding.vocabulary.shortlists import Cells
from bossa_core.threads import parallel_map

EM_ITERATIONS = 15
# No variance falls below this share of the mean variance: flat regions would shrink a Gaussian to a point.
VARIANCE_FLOOR = 1e-2
_FEWEST_LISTED = 128  # Fewer Gaussians are scored as quickly without shortlists.
_LISTING_ITERATIONS, _LEARNING_VOTERS = (0, 3), 4  # The Gaussians start wide, and soon need shorter lists.
_LISTED_SHARE = 0.97  # Of the posteriors in a cell. The rest is spread thinly over a quarter more Gaussians.
_LONGEST_OWN_EIGH = 1024  # Only networks give longer descriptors, whose last bits depend on the processor anyway.
Arrays = dict[str, np.ndarray]


def learn_mixture(sample: Sequence[np.ndarray], seed: int, *, words: int, pca: int, search: str = "exact") -> Codebook:
    """Start from k-means, then run expectation–maximisation in the first `pca` principal components."""
    centres = learn_words(sample, seed, words=words, iterations=5).centres
    projection, spreads = _principal_axes(sample, pca)
    floor = VARIANCE_FLOOR * spreads.mean()
    means = matmul(centres, projection["axes"]) - projection["shift"]
    variances = np.tile(np.maximum(spreads / 2, floor), (words, 1))
    mixture, lists = projection | _gaussians(np.full(words, 1 / words), means, variances), {}
    cells = learn_cells(sample, seed, words) if search == "shortlist" and words >= _FEWEST_LISTED else None
    for iteration in range(EM_ITERATIONS):
        if cells and iteration in _LISTING_ITERATIONS:
            lists = _shortlists(sample, cells, Codebook(mixture), _LEARNING_VOTERS)
        mass, first, second = _expectations(sample, Codebook(mixture | lists))
        shift = first / mass[:, None]
        means = means + shift * np.sqrt(variances)
        variances = np.maximum(variances * (second / mass[:, None] + 1 - shift**2), floor)
        mixture = projection | _gaussians(mass / mass.sum(), means, variances)
    return Codebook(mixture | (_shortlists(sample, cells, Codebook(mixture), 1) if cells else {}))


def posteriors(descriptors: np.ndarray, codebook: Codebook) -> Codes:
    """The descriptors in the `order` of their cells: `projected`, and the jth's posteriors from `start[j]` onwards."""
    arrays, n = codebook.arrays, len(descriptors)
    order, bounds, gaussians = np.arange(n), np.array([0, n]), codebook.gaussians
    if "axis_steps" in arrays and integer_search.takes(descriptors):
        descriptors = integer_search.padded(descriptors)
        if "shortlists" in arrays:
            cell = integer_search.nearest(descriptors, codebook.packed_cells)
            (order, bounds), gaussians = integer_search.by_cell(cell, len(arrays["cells"])), codebook.listed_gaussians
        points = integer_search.project(descriptors, order, codebook.packed_axes, arrays["axis_steps"], arrays["shift"])
    else:
        points = matmul(descriptors, arrays["axes"]) - arrays["shift"]
    start, word, weight = sparse_posteriors(points, bounds, *gaussians)
    return {"order": order, "projected": points, "start": start, "word": word, "weight": weight}


def statistics(codes: Codes, region: np.ndarray, n_regions: int, codebook: Codebook) -> tuple[np.ndarray, np.ndarray]:
    """Per region and Gaussian: Σγ, and Σγu with Σγ(u² − 1), where u = (x − μ)/σ and γ is the posterior."""
    sparse, precision = (codes["start"], codes["word"], codes["weight"]), codebook.arrays["precision"]
    points, means = (np.ascontiguousarray(each, np.float32) for each in (codes["projected"], codebook.centres))
    return _accumulate(points, *sparse, region[codes["order"]], n_regions, means, precision)


def _principal_axes(sample: Sequence[np.ndarray], count: int) -> tuple[Arrays, np.ndarray]:
    """The projection x @ `axes` − `shift`, and the variance along each axis.

    For 7-bit descriptors each axis is rounded to 255 multiples of its `axis_steps`, so that projecting takes integers.
    """

    def scatter(index: int) -> np.ndarray:
        centred = sample[index] - origin.astype(np.float32)
        return matmul(centred.T, centred).astype(np.float64)

    total = sum(len(block) for block in sample)
    origin = np.sum([block.sum(axis=0, dtype=np.float64) for block in sample], axis=0) / total
    covariance = summed(scatter, len(sample)) / total
    spreads, axes = eigh(covariance) if len(origin) <= _LONGEST_OWN_EIGH else np.linalg.eigh(covariance)
    spreads, axes, arrays = np.maximum(spreads[::-1][:count], 1e-12), axes[:, ::-1][:, :count], {}
    if all(map(integer_search.takes, sample)):
        arrays["axis_steps"] = steps = np.abs(axes).max(axis=0) / 127
        axes = np.rint(axes / steps) * steps
    return _as_floats(arrays | {"axes": axes, "shift": (origin[:, None] * axes).sum(axis=0)}), spreads


def _gaussians(priors: np.ndarray, means: np.ndarray, variances: np.ndarray) -> Arrays:
    """Besides the parameters, keep log(prior × density) as a linear function of [x, x²]."""
    return _as_floats(
        {
            "priors": priors,
            "centres": means,
            "precision": 1 / np.sqrt(variances),
            "slopes": np.hstack([means / variances, -0.5 / variances]).T,
            "intercepts": logarithms(priors) - 0.5 * (logarithms(variances) + means**2 / variances).sum(axis=1),
        }
    )


def _as_floats(arrays: Arrays) -> Arrays:
    return {name: np.ascontiguousarray(array, np.float32) for name, array in arrays.items()}


def _shortlists(sample: Sequence[np.ndarray], cells: Cells, codebook: Codebook, every: int) -> Arrays:
    def ballot(block: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        codes = posteriors(block, codebook)
        return codes["order"].repeat(np.diff(codes["start"])), codes["word"], codes["weight"]

    lists = cells.shortlists(sample, ballot, len(codebook.centres), _LISTED_SHARE, every)
    return {"cells": cells.centres, "shortlists": lists}


def _expectations(sample: Sequence[np.ndarray], codebook: Codebook) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    def of_block(index: int) -> tuple[np.ndarray, np.ndarray]:
        block = sample[index]
        return statistics(posteriors(block, codebook), np.zeros(len(block), np.uint32), 1, codebook)

    parts = parallel_map(of_block, range(len(sample)))
    mass, moments = (np.concatenate(part).sum(axis=0, dtype=np.float64) for part in zip(*parts, strict=True))
    return mass + 1e-3, moments[0], moments[1]


@compiled
def _accumulate(
    projected: np.ndarray,
    start: np.ndarray,
    word: np.ndarray,
    weight: np.ndarray,
    region: np.ndarray,
    n_regions: int,
    means: np.ndarray,
    precision: np.ndarray,
) -> tuple[np.ndarray, np.ndarray]:
    n_words, length = means.shape
    mass, moments = np.zeros((n_regions, n_words), np.float32), np.empty((n_regions, 2, n_words, length), np.float32)
    sums = aligned(moments.size).view(np.float32).reshape(-1, length)
    for j in range(len(projected)):
        for at in range(np.uint64(start[j]), np.uint64(start[j + 1])):
            r, m = int(region[j]), int(word[at])
            mass[r, m] += weight[at]
            add_moments(projected, j, means, m, weight[at], sums, r * n_words + m)
    for r in range(n_regions):
        for m in range(n_words):
            once, twice, scale = sums[2 * (r * n_words + m)], sums[2 * (r * n_words + m) + 1], precision[m]
            for i in range(length):
                moments[r, 0, m, i] = once[i] * scale[i]
                moments[r, 1, m, i] = twice[i] * scale[i] * scale[i] - mass[r, m]
    return mass, moments
