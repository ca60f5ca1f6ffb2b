import numpy as np
import pytest
from scipy.spatial.distance import cdist
from scipy.special import softmax
from skimage import color, data

from bossa_core.encoding.vocabulary.codebook import Codebook
from bossa_core.encoding.vocabulary.kmeans import learn_words
from bossa_core.encoding.vocabulary.mixture import learn_mixture, posteriors
from bossa_core.encoding.vocabulary.nearest import assign
from bossa_core.encoding.vocabulary.shortlists import covering
from bossa_core.features.sift import dense_sift


@pytest.fixture(scope="module")
def descriptors():
    """Blocks of training descriptors, and others from the same photographs."""
    photographs = data.camera(), data.coins(), (255 * color.rgb2gray(data.astronaut())).astype(np.uint8)
    points = np.random.default_rng(0).permutation(np.vstack([dense_sift(each, 4).values for each in photographs]))
    return np.array_split(points[2000:], 3), points[:2000]


def allowed(points, codebook):
    """Shape (points, words): whether the word is on the list of the point's cell."""
    return codebook.arrays["shortlists"][cdist(points, codebook.arrays["cells"]).argmin(axis=1)]


def test_a_shortlist_gives_its_nearest_word_which_is_nearly_always_the_nearest_of_all(descriptors):
    sample, unseen = descriptors
    listed, exact = (learn_words(sample, 0, words=256, search=search) for search in ("shortlist", "exact"))
    gaps, codes = cdist(unseen, listed.centres), assign(unseen, listed)
    within = np.where(allowed(unseen, listed), gaps, np.inf)
    np.testing.assert_array_equal(codes["word"][:, 0], within.argmin(axis=1))
    np.testing.assert_allclose(codes["distance"][:, 0], within.min(axis=1), rtol=1e-6)
    assert allowed(unseen, listed).mean() < 0.5
    assert np.mean(codes["word"][:, 0] == gaps.argmin(axis=1)) > 0.98
    np.testing.assert_array_equal(listed.centres, exact.centres)
    assert "shortlists" not in exact.arrays
    np.testing.assert_array_equal(assign(unseen, listed, neighbours=3)["word"], gaps.argsort(kind="stable")[:, :3])


@pytest.mark.parametrize(
    ("words", "rows", "kind"), [(128, None, np.uint8), (256, 5000, np.uint8), (256, None, np.float32)]
)
def test_few_words_a_thin_sample_and_floats_are_searched_exactly(descriptors, words, rows, kind):
    sample = [block[:rows].astype(kind) for block in descriptors[0]]
    listed, exact = (learn_words(sample, 0, words=words, search=each, iterations=1) for each in ("shortlist", "exact"))
    np.testing.assert_equal(listed.arrays, exact.arrays)


def test_a_list_holds_the_commonest_words_and_a_cell_without_votes_holds_all():
    votes = np.vstack([np.arange(100) >= 60, np.zeros(100)]).astype(float)
    most, whole = covering(votes, 0.8), covering(votes, 1)
    assert np.flatnonzero(most[0]).tolist() == [*range(60, 92)]
    assert whole[0, 60:].all() and whole[0].sum() == 64
    assert most[1].all()


def test_posteriors_follow_the_formula_among_all_gaussians_or_the_listed_ones(descriptors):
    sample, unseen = descriptors
    listed = learn_mixture(sample, 0, words=128, pca=16, search="shortlist")
    arrays, marks = listed.arrays, allowed(unseen, listed)
    standard = ((unseen @ arrays["axes"].astype(float) - arrays["shift"])[:, None] - listed.centres) * arrays[
        "precision"
    ]
    logs = np.log(arrays["priors"]) + np.log(arrays["precision"]).sum(axis=1) - (standard**2).sum(axis=2) / 2
    assert marks.mean() < 0.6 and (softmax(logs, axis=1) * marks).sum(axis=1).mean() > 0.98

    def without(*names):
        return Codebook({name: array for name, array in arrays.items() if name not in names})

    for codebook, kept in ((listed, marks), (without("shortlists"), True), (without("shortlists", "axis_steps"), True)):
        codes, found = posteriors(unseen, codebook), np.zeros(logs.shape)
        found[codes["order"].repeat(np.diff(codes["start"])), codes["word"]] = codes["weight"]
        np.testing.assert_allclose(found, softmax(np.where(kept, logs, -np.inf), axis=1), atol=2e-3)
    assert len(posteriors(unseen[:0], listed)["weight"]) == 0


def test_a_large_vocabulary_is_learned_with_lists_nearly_as_well(descriptors, monkeypatch):
    monkeypatch.setattr("bossa_core.encoding.vocabulary.kmeans._MOST_LEARNED_EXACTLY", 255)
    sample, unseen = descriptors
    listed, exact = (learn_words(sample, 0, words=256, search=search) for search in ("shortlist", "exact"))
    assert (listed.centres != exact.centres).any()
    assert np.mean(assign(unseen, listed)["distance"] ** 2) < 1.02 * np.mean(assign(unseen, exact)["distance"] ** 2)
