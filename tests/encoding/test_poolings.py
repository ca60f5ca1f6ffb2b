"""Each pooling against its formula, written out, and against VLFeat or scikit-image where they have it."""

import numpy as np
import pytest
from scipy.spatial.distance import cdist
from skimage import data
from skimage.feature import fisher_vector
from sklearn.mixture import GaussianMixture

from bossa_core.channel import Channel, FittedChannel
from bossa_core.encoding.registry import POOLINGS
from bossa_core.encoding.vocabulary.codebook import Codebook
from bossa_core.features.local import LocalFeatures
from tests.support.engine import describe

M = 12
TRAINING = describe(data.camera(), "sift").values
X, POSITIONS = describe(data.coins()[:120, :150].copy(), "sift")


def encode(descriptors=X, positions=POSITIONS, **settings):
    fitted = Channel.of(words=M, **settings).learn([TRAINING], 0)
    return [block[0] for block in fitted.encode(LocalFeatures(descriptors, positions))], fitted.codebook


def improved(vector):
    return np.sign(vector) * np.sqrt(np.abs(vector) / np.abs(vector).sum())


def test_bow():
    [found], codebook = encode(pooling="bow")
    np.testing.assert_allclose(
        found, np.bincount(cdist(X, codebook.centres).argmin(axis=1), minlength=M) / len(X), rtol=1e-6
    )


@pytest.mark.parametrize("neighbours", [1, 3, "all"])
@pytest.mark.parametrize(("bins", "inner", "radius", "power"), [(6, 0, 2, 1), (3, 0.8, 1.37, 0.5)])
def test_bossa_is_equation_five(neighbours, bins, inner, radius, power):
    settings = {"bins": bins, "inner_radius": inner, "radius": radius, "power": power, "neighbours": neighbours}
    (histograms, counts), codebook = encode(pooling="bossa", **settings)
    alpha, z = cdist(X, codebook.centres), np.zeros((M, bins))
    member = alpha.argsort(kind="stable").argsort() < (M if neighbours == "all" else neighbours)
    for m, k in np.ndindex(M, bins):
        low, high = (codebook.sigma[m] * (inner + (radius - inner) * edge / bins) for edge in (k, k + 1))
        z[m, k] = np.sum(member[:, m] & (low <= alpha[:, m]) & (alpha[:, m] < high))
    np.testing.assert_allclose(
        histograms, (z / np.maximum(z.sum(axis=1, keepdims=True), 1)).ravel() ** power, rtol=1e-5
    )
    np.testing.assert_allclose(counts, encode(pooling="bow")[0][0] ** power, rtol=1e-5)


def test_the_other_readings_of_the_counts():
    [frequencies], codebook = encode(pooling="bow")
    alpha = cdist(X, codebook.centres)
    in_range = np.bincount(alpha.argmin(axis=1), alpha.min(axis=1) < codebook.sigma[alpha.argmin(axis=1)], M)
    readings = {"raw": frequencies * len(X), "frequency": frequencies, "scaled": frequencies * M, "in-range": in_range}
    for reading, expected in readings.items():
        [signature], _ = encode(pooling="bossa", counts=reading, radius=1)
        assert len(signature) == M * 7
        np.testing.assert_allclose(signature[-M:], expected, rtol=1e-5)


def test_a_word_without_spread_takes_only_its_copies():
    codebook = Codebook({"centres": np.array([[0], [100]], np.uint8), "sigma": np.zeros(2, np.float32)})
    image = LocalFeatures(np.array([[0], [99]], np.uint8), np.zeros((2, 2)))
    histograms, counts = FittedChannel(Channel.of(bins=2), codebook).encode(image)
    assert histograms.tolist() == [[1, 0, 0, 0]]
    assert counts.tolist() == [[0.5, 0.5]]


@pytest.mark.parametrize(("pooling", "gather"), [("soft", np.mean), ("soft-max", np.max)])
def test_soft_assignment(pooling, gather):
    [found], codebook = encode(pooling=pooling)
    squared = cdist(X, codebook.centres, "sqeuclidean")
    shares = np.exp(-squared / (0.25 * np.mean(codebook.sigma**2))) * (squared.argsort(kind="stable").argsort() < 5)
    np.testing.assert_allclose(found, gather(shares / shares.sum(axis=1, keepdims=True), axis=0), atol=1e-5)


def test_llc():
    [found], codebook = encode(pooling="llc")
    codes = np.zeros((len(X), M))
    for code, x, near in zip(codes, X, cdist(X, codebook.centres).argsort(kind="stable")[:, :5], strict=True):
        offsets = codebook.centres[near].astype(float) - x
        gram = offsets @ offsets.T
        weights = np.linalg.solve(gram + 1e-4 * np.trace(gram) * np.eye(5), np.ones(5))
        code[near] = weights / weights.sum()
    np.testing.assert_allclose(found, codes.max(axis=0), atol=1e-4)


def test_vlad():
    [found], codebook = encode(pooling="vlad")
    nearest = cdist(X, codebook.centres).argmin(axis=1)
    residuals = [(X[nearest == m] - codebook.float_centres[m]).sum(axis=0) for m in range(M)]
    np.testing.assert_allclose(found, improved(np.ravel(residuals)), atol=1e-6)


def test_vlad_and_fisher_agree_with_vlfeat(vlfeat):
    [found], codebook = encode(pooling="vlad")
    np.testing.assert_allclose(found, vlfeat.vlad(X.astype(np.float32), codebook.float_centres), atol=1e-4)
    [found], codebook = encode(pooling="fisher", pca=16)
    arrays = codebook.arrays
    theirs = vlfeat.fisher(
        X @ arrays["axes"] - arrays["shift"], codebook.centres, arrays["precision"] ** -2, arrays["priors"]
    )
    assert found @ theirs > 0.9995


def test_fisher_agrees_with_its_formula_and_scikit_image():
    [found], codebook = encode(pooling="fisher", pca=16)
    arrays, mixture = (
        {name: array.astype(float) for name, array in codebook.arrays.items()},
        GaussianMixture(M, covariance_type="diag"),
    )
    mixture.weights_, mixture.means_, mixture.precisions_cholesky_ = (
        arrays["priors"],
        arrays["centres"],
        arrays["precision"],
    )
    mixture.covariances_, points = arrays["precision"] ** -2, X @ arrays["axes"] - arrays["shift"]
    posterior, standard = (
        mixture.predict_proba(points)[..., None],
        (points[:, None] - mixture.means_) * arrays["precision"],
    )
    means = (posterior * standard).sum(axis=0) / np.sqrt(arrays["priors"])[:, None]
    deviations = (posterior * (standard**2 - 1)).sum(axis=0) / np.sqrt(2 * arrays["priors"])[:, None]
    assert found @ improved(np.ravel([means, deviations])) > 0.9995
    # scikit-image also has the priors' gradient, and the deviations' with the opposite sign.
    assert found @ improved(fisher_vector(points, mixture)[M:] * np.repeat([1, -1], M * 16)) > 0.9995


@pytest.mark.parametrize("pooling", POOLINGS)
def test_a_pyramids_region_is_the_pooling_of_the_descriptors_in_it(pooling):
    blocks, _ = encode(pooling=pooling, pyramid=2)
    assert sum(map(len, blocks)) == Channel.of(words=M, pooling=pooling, pyramid=2).signature_length()
    for level, row, column in [(0, 0, 0), (1, 1, 0), (2, 1, 2)]:
        inside = ((POSITIONS * 2**level).astype(int) == (row, column)).all(axis=1)
        for number, expected in enumerate(encode(X[inside], POSITIONS[inside], pooling=pooling)[0]):
            regions = blocks[level * len(blocks) // 3 + number].reshape(2**level, 2**level, -1)
            np.testing.assert_allclose(regions[row, column], expected, atol=1e-4, rtol=1e-4)


@pytest.mark.parametrize("pooling", POOLINGS)
def test_no_descriptors_give_a_zero_signature(pooling):
    signature = np.concatenate(encode(X[:0], POSITIONS[:0], pooling=pooling, pyramid=1)[0])
    assert len(signature) == Channel.of(words=M, pooling=pooling, pyramid=1).signature_length()
    assert (signature == 0).all()
