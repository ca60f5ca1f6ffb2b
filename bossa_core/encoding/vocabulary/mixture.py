"""The Fisher vector's codebook: PCA, then a mixture of Gaussians with diagonal covariances."""

import math
from collections.abc import Sequence

import numpy as np
from numba.cpython.unsafe.numbers import trailing_zeros

from bossa_core.compiled import Scalar, compiled
from bossa_core.encoding.vocabulary.codebook import Codebook
from bossa_core.encoding.vocabulary.kmeans import learn_words
from bossa_core.encoding.vocabulary.nearest import Codes
from bossa_core.threads import parallel_map

EM_ITERATIONS = 15
# A Gaussian whose posterior is below this share of the largest is left out, as in Sánchez et al. (2013).
NEGLIGIBLE = 1e-4
# No variance falls below this share of the mean variance: flat regions would shrink a Gaussian to a point.
VARIANCE_FLOOR = 1e-2
_BLOCK_ROWS = 512


def learn_mixture(sample: Sequence[np.ndarray], seed: int, *, words: int, pca: int) -> Codebook:
    """Start from k-means, then run expectation–maximisation in the first `pca` principal components."""
    centres = learn_words(sample, seed, words=words, iterations=5).float_centres
    total = sum(len(block) for block in sample)
    origin = np.sum([block.sum(axis=0, dtype=np.float64) for block in sample], axis=0) / total
    spreads, axes = np.linalg.eigh(sum((block - origin).T @ (block - origin) for block in sample) / total)
    spreads, axes = np.maximum(spreads[::-1][:pca], 1e-12), axes[:, ::-1][:, :pca]
    floor = VARIANCE_FLOOR * spreads.mean()
    means, variances = (centres - origin) @ axes, np.tile(np.maximum(spreads / 2, floor), (words, 1))
    codebook = mixture_codebook(origin, axes, np.full(words, 1 / words), means, variances)
    for _ in range(EM_ITERATIONS):
        mass, first, second = _expectations(sample, codebook)
        shift = first / mass[:, None]
        means = means + shift * np.sqrt(variances)
        variances = np.maximum(variances * (second / mass[:, None] + 1 - shift**2), floor)
        codebook = mixture_codebook(origin, axes, mass / mass.sum(), means, variances)
    return codebook


def mixture_codebook(
    origin: np.ndarray, axes: np.ndarray, priors: np.ndarray, means: np.ndarray, variances: np.ndarray
) -> Codebook:
    """Besides the parameters, keep log(prior × density) as a linear function of [x, x²]."""
    arrays = {
        "shift": origin @ axes,
        "axes": axes,
        "priors": priors,
        "centres": means,
        "precision": variances**-0.5,
        "slopes": np.hstack([means / variances, -0.5 / variances]).T,
        "intercepts": np.log(priors) - 0.5 * (np.log(variances) + means**2 / variances).sum(axis=1),
    }
    return Codebook({name: np.ascontiguousarray(array, np.float32) for name, array in arrays.items()})


def posteriors(descriptors: np.ndarray, codebook: Codebook) -> Codes:
    """The projected descriptors, and their posteriors: descriptor j's lie between `start[j]` and `start[j + 1]`."""
    arrays, n = codebook.arrays, len(descriptors)
    n_words, length = codebook.centres.shape
    projected, start = np.empty((n, length), np.float32), np.zeros(n + 1, np.int64)
    terms = np.empty((_BLOCK_ROWS, 2 * length), np.float32)
    word, weight = np.empty(_BLOCK_ROWS * n_words, np.uint16), np.empty(_BLOCK_ROWS * n_words, np.float32)
    words, weights = [word[:0]], [weight[:0]]
    for first in range(0, n, _BLOCK_ROWS):
        part = slice(first, first + _BLOCK_ROWS)
        block = np.matmul(descriptors[part].astype(np.float32, copy=False), arrays["axes"], out=projected[part])
        _centre_and_square(block, arrays["shift"], terms)
        kept = _sparse_softmax(
            terms[: len(block)] @ arrays["slopes"], arrays["intercepts"], start[first:], word, weight
        )
        words.append(word[:kept].copy())
        weights.append(weight[:kept].copy())
    return {"projected": projected, "start": start, "word": np.concatenate(words), "weight": np.concatenate(weights)}


def statistics(codes: Codes, region: np.ndarray, n_regions: int, codebook: Codebook) -> tuple[np.ndarray, np.ndarray]:
    """Per region and Gaussian: Σγ, and Σγu with Σγ(u² − 1), where u = (x − μ)/σ and γ is the posterior."""
    sparse = codes["start"], codes["word"], codes["weight"]
    return _accumulate(codes["projected"], *sparse, region, n_regions, codebook.centres, codebook.arrays["precision"])


def _expectations(sample: Sequence[np.ndarray], codebook: Codebook) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    def of_block(index: int) -> tuple[np.ndarray, np.ndarray]:
        block = sample[index]
        return statistics(posteriors(block, codebook), np.zeros(len(block), np.uint32), 1, codebook)

    parts = parallel_map(of_block, range(len(sample)))
    mass, moments = (np.concatenate(part).sum(axis=0, dtype=np.float64) for part in zip(*parts, strict=True))
    return mass + 1e-3, moments[0], moments[1]


@compiled
def _centre_and_square(block: np.ndarray, shift: np.ndarray, terms: np.ndarray) -> None:
    for row in range(len(block)):
        values, plain, squared = block[row], terms[row], terms[row, len(shift) :]
        for i in range(len(shift)):
            values[i] -= shift[i]
        for i in range(len(shift)):
            plain[i], squared[i] = values[i], values[i] * values[i]


@compiled
def _sparse_softmax(
    scores: np.ndarray, intercepts: np.ndarray, start: np.ndarray, word: np.ndarray, weight: np.ndarray
) -> Scalar:
    kept = np.uint64(0)
    for row in range(len(scores)):
        score, first = scores[row], kept
        for m in range(len(score)):
            score[m] += intercepts[m]
        top = _largest(score)
        cutoff, total = top + np.float32(math.log(NEGLIGIBLE)), np.float32(0)
        for base in range(0, len(score), 64):
            # Few pass the cutoff. Marking them in a word's bits vectorises, where testing each in turn does not.
            part, marks = score[base : base + 64], np.uint64(0)
            for m in range(len(part)):
                marks |= np.uint64(part[m] >= cutoff) << np.uint64(m)
            while marks:
                m = trailing_zeros(marks)  # type: ignore[call-arg]
                word[kept], weight[kept] = base + np.int64(m), np.exp(part[m] - top)
                total += weight[kept]
                kept, marks = kept + np.uint64(1), marks & (marks - np.uint64(1))
        for at in range(first, kept):
            weight[at] /= total
        start[row + 1] = start[row] + np.int64(kept - first)
    return np.int64(kept)


@compiled
def _largest(values: np.ndarray) -> Scalar:
    """By way of the floats' bits, since only an integer maximum vectorises."""
    bits, top = values.view(np.int32), np.int32(-(2**31))
    for i in range(len(bits)):
        top = max(top, np.int32(bits[i] ^ (bits[i] >> 31 & 0x7FFFFFFF)))
    return np.int32(top ^ (top >> 31 & 0x7FFFFFFF)).view(np.float32)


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
    mass, moments = np.zeros((n_regions, len(means)), np.float32), np.zeros((n_regions, 2, *means.shape), np.float32)
    for j in range(len(projected)):
        for at in range(start[j], start[j + 1]):
            r, m, posterior = region[j], word[at], weight[at]
            mass[r, m] += posterior
            for i in range(means.shape[1]):
                standard = (projected[j, i] - means[m, i]) * precision[m, i]
                moments[r, 0, m, i] += posterior * standard
                moments[r, 1, m, i] += posterior * (standard * standard - np.float32(1))
    return mass, moments
