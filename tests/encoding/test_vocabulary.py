from contextlib import closing

import numpy as np
import pytest
from hypothesis import example, given
from hypothesis import strategies as st
from scipy.spatial.distance import cdist
from skimage import data
from sklearn.cluster import KMeans
from sklearn.mixture import GaussianMixture

from bossa_core.encoding.vocabulary import sampling
from bossa_core.encoding.vocabulary.codebook import Codebook
from bossa_core.encoding.vocabulary.kmeans import learn_words
from bossa_core.encoding.vocabulary.mixture import learn_mixture
from bossa_core.encoding.vocabulary.nearest import assign
from bossa_core.errors import InputError
from bossa_core.storage.shelf import Shelf
from tests.support.engine import describe


@given(st.integers(0, 150), st.integers(1, 40), st.sampled_from([1, 7, 54, 128, 165, 384]), st.sampled_from([2, 128]))
def test_nearest_word_is_exact_and_takes_the_first_of_equals(n, words, length, levels):
    points = np.random.default_rng(n).integers(levels, size=(n + words, length), dtype=np.uint8) * (127 // (levels - 1))
    expected = cdist(points[words:], points[:words])
    for kind in (np.uint8, np.float32):
        codes = assign(points[words:].astype(kind), Codebook({"centres": points[:words]}))
        np.testing.assert_array_equal(codes["word"][:, 0], expected.argmin(axis=1))
        np.testing.assert_allclose(codes["distance"][:, 0], expected.min(axis=1), rtol=1e-6)


@pytest.mark.parametrize(("length", "words"), [(128, 513), (128, 1030), (384, 300), (8192, 21)])
@pytest.mark.parametrize("neighbours", [1, 5])
def test_nearest_words_are_exact_at_the_extremes(length, words, neighbours):
    rng = np.random.default_rng(length)
    striped = np.arange(length) // 4 % 2
    extremes = 127 * np.array([0 * striped, striped, 1 - striped, 0 * striped + 1])
    points = np.vstack([extremes, rng.integers(128, size=(70, length))]).astype(np.uint8)
    for centres in (rng.integers(128, size=(words, length)), *(np.tile(each, (words, 1)) for each in extremes)):
        expected = cdist(points, centres)
        codes = assign(points, Codebook({"centres": centres.astype(np.uint8)}), neighbours=neighbours)
        np.testing.assert_allclose(codes["distance"], np.sort(expected)[:, :neighbours], rtol=1e-6)
        np.testing.assert_array_equal(codes["word"], expected.argsort(kind="stable")[:, :neighbours])


@pytest.mark.parametrize("value", range(30, 35))
def test_sums_at_the_edge_of_16_bits_are_exact(value):
    # Half of such a descriptor's product with itself is 64 × value², which is 2¹⁶ at 32.
    halves = np.array([np.arange(128) // 2 % 2 == half for half in (0, 1)])
    centres = np.vstack([value * halves, 20 * halves]).astype(np.uint8)
    codes = assign(centres, Codebook({"centres": centres}), neighbours=4)
    np.testing.assert_allclose(codes["distance"], np.sort(cdist(centres, centres)), rtol=1e-6)


@pytest.mark.parametrize("neighbours", [3, 20, "all"])
def test_several_neighbours(neighbours):
    points = np.random.default_rng(0).normal(size=(60, 8)).astype(np.float32)
    expected, codes = (
        cdist(points[20:], points[:20]),
        assign(points[20:], Codebook({"centres": points[:20]}), neighbours=neighbours),
    )
    np.testing.assert_array_equal(codes["word"][:, 0], expected.argmin(axis=1))
    np.testing.assert_array_equal(np.sort(codes["word"]), np.sort(expected.argsort()[:, : codes["word"].shape[1]]))
    np.testing.assert_allclose(codes["distance"], np.take_along_axis(expected, codes["word"], 1), atol=1e-4)


@example(9, 9, 2)
@given(st.integers(2, 9), st.integers(9, 40), st.sampled_from([2, 128]))
def test_several_neighbours_of_bytes_come_in_order_also_with_ties(neighbours, words, levels):
    points = np.random.default_rng(words).integers(levels, size=(100 + words, 6), dtype=np.uint8)
    expected = cdist(points[words:], points[:words])
    codes = assign(points[words:], Codebook({"centres": points[:words]}), neighbours=neighbours)
    np.testing.assert_array_equal(codes["word"], expected.argsort(kind="stable")[:, :neighbours])
    np.testing.assert_allclose(codes["distance"], np.sort(expected)[:, :neighbours], rtol=1e-6)


def test_k_means_is_as_tight_as_scikit_learns_and_sigma_is_the_rms_distance():
    points = describe(data.camera(), "sift").values
    codebook = learn_words(np.array_split(points, 5), 0, words=32)
    gaps = cdist(points, codebook.centres)
    reference = KMeans(32, init="random", n_init=1, max_iter=15, random_state=0).fit(points.astype(float))
    assert (gaps.min(axis=1) ** 2).sum() < 1.03 * reference.inertia_
    rms = [np.sqrt(np.mean(gaps[gaps.argmin(axis=1) == m, m] ** 2)) for m in range(32)]
    np.testing.assert_allclose(codebook.sigma, rms, rtol=1e-5)


def test_many_equal_descriptors_do_not_waste_words():
    points = np.vstack([np.zeros((300, 128), np.uint8), describe(data.coins(), "sift").values[:300]])
    assert len(np.unique(learn_words([points], 0, words=24).centres, axis=0)) == 24


def test_bytes_above_127_find_their_nearest_words():
    points = np.random.default_rng(0).integers(256, size=(300, 32), dtype=np.uint8)
    for descriptors, centres in ((points[20:], points[:20] // 2), (points[20:] // 2, points[:20])):
        found = assign(descriptors, Codebook({"centres": centres}))["word"][:, 0]
        np.testing.assert_array_equal(found, cdist(descriptors, centres).argmin(axis=1))


def test_sparse_binary_bytes_are_clustered_as_their_floats_are():
    points = (np.random.default_rng(0).random((4000, 64)) < 0.1).astype(np.uint8)
    as_bytes, as_floats = (learn_words([each], 0, words=16) for each in (points, points.astype(np.float32)))
    assert np.bincount(assign(points, as_bytes)["word"][:, 0]).max() < 0.2 * len(points)
    assert as_bytes.sigma.mean() == pytest.approx(as_floats.sigma.mean(), rel=0.02)


def test_more_words_than_descriptors_names_a_number_that_works():
    with pytest.raises(InputError, match="at most 9 words"):
        learn_words([np.eye(9, dtype=np.uint8)], 0, words=10)


def test_the_mixture_fits_as_well_as_scikit_learns():
    points = describe(data.camera(), "rootsift").values
    arrays = learn_mixture(np.array_split(points, 3), 0, words=8, pca=12).arrays
    projected = (points @ arrays["axes"] - arrays["shift"]).astype(float)
    np.testing.assert_allclose(np.corrcoef(projected.T), np.eye(12), atol=0.02)  # The axes are rounded to bytes.
    reference = GaussianMixture(8, covariance_type="diag", random_state=0).fit(projected)
    theirs = reference.score(projected)
    reference.weights_, reference.means_, reference.precisions_cholesky_ = (
        arrays[name] for name in ("priors", "centres", "precision")
    )
    assert reference.score(projected) > theirs - 0.01 * abs(theirs)


def test_a_sample_past_the_memory_budget_reads_back_the_same(monkeypatch):
    monkeypatch.setattr(sampling, "_SMALL_SAMPLE_BYTES", 50_000)
    draws = np.random.default_rng(0).integers(128, size=(40, 9000, 2), dtype=np.uint8)
    with closing(Shelf(50_000)) as shelf:
        for image, draw in enumerate(draws):
            shelf[image] = draw
        blocks = sampling.Blocks(shelf.__getitem__, dict.fromkeys(range(40), 8000))
        np.testing.assert_array_equal(np.concatenate(list(blocks)), draws[:, :8000].reshape(-1, 2))
