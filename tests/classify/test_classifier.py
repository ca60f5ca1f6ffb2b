import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.distance import cdist
from sklearn.datasets import load_digits
from sklearn.metrics.pairwise import additive_chi2_kernel
from sklearn.multiclass import OneVsRestClassifier
from sklearn.preprocessing import normalize
from sklearn.svm import SVC, LinearSVC
from sklearn.utils.class_weight import compute_sample_weight

from bossa_core.classify.classifier import C_GRID, Problem, train
from bossa_core.classify.distances import distances
from bossa_core.classify.feature_map import MappedSolver
from bossa_core.classify.kernels import balanced_distances, join_blocks, mean_distance
from bossa_core.classify.registry import KERNELS
from bossa_core.classify.svm import fit_exact

DIGITS, LABELS = load_digits(return_X_y=True)
DIGITS, LABELS = DIGITS[:500].astype(np.float32), LABELS[:500]
FORMULAS = {
    "chi2": lambda x, y: -additive_chi2_kernel(x, y),
    "l1": lambda x, y: cdist(normalize(x, "l1"), normalize(y, "l1"), "cityblock"),
    "hellinger": lambda x, y: cdist(normalize(x, "l1") ** 0.5, normalize(y, "l1") ** 0.5, "sqeuclidean"),
    "euclidean": lambda x, y: cdist(normalize(x), normalize(y), "sqeuclidean"),
}


@given(st.sampled_from(list(FORMULAS)), st.integers(1, 300), st.integers(1, 70), st.sampled_from([1e-4, 1, 1e4]))
def test_distances(metric, n, length, scale):
    rng = np.random.default_rng(n)
    rows = (scale * rng.random((n + 5, length)) * (rng.random((n + 5, length)) < 0.5)).astype(np.float32)
    rows[0] = 0
    expected = FORMULAS[metric](rows.astype(float), rows[:n].astype(float))
    for reference in (n, rows[:n]):
        np.testing.assert_allclose(distances(rows, reference, metric), expected, atol=1e-3 * max(expected.max(), 1e-3))


def problem(kernel, channels=(DIGITS,), n_labelled=300, n_reference=300, labels=LABELS):
    matrices = [distances(rows, n_reference, KERNELS[kernel].metric) for rows in channels]
    return Problem(
        matrices,
        labels[:n_labelled],
        np.arange(n_labelled),
        np.arange(300) % 3,
        labels.max() + 1,
        KERNELS[kernel].exponential,
        n_reference < 300,
    )


def kernel_of_tests(trainer):
    return trainer.problem.kernel(trainer.factors, range(300, 500))


def literal_kernel(name):
    x, y = DIGITS.astype(float), DIGITS[:300].astype(float)
    if name == "linear":
        return normalize(x) @ normalize(y).T
    if name == "intersection":
        return np.minimum(normalize(x, "l1")[:, None], normalize(y, "l1")).sum(axis=2)
    if name == "hellinger":
        return np.sqrt(normalize(x, "l1")) @ np.sqrt(normalize(y, "l1")).T
    gaps = FORMULAS[KERNELS[name].metric](x, y)
    return np.exp(-gaps / gaps[np.triu_indices(300, 1)].mean())


@pytest.mark.parametrize("name", KERNELS)
@pytest.mark.parametrize("c", [0.1, 10, 1000])
def test_each_kernels_svm_scores_as_libsvm_does(name, c):
    kernel = literal_kernel(name)
    reference = OneVsRestClassifier(SVC(C=c, kernel="precomputed", tol=1e-5)).fit(kernel[:300], LABELS[:300])
    classifier, ours = train(problem(name), c)
    np.testing.assert_allclose(
        classifier.scores(kernel_of_tests(ours)), reference.decision_function(kernel[300:]), atol=0.02
    )


def test_unused_rows_and_warm_starts_change_nothing():
    kernel, used, odd = literal_kernel("chi2")[:300], np.arange(300) % 3 > 0, LABELS[:300] % 2
    for c, coefficients, biases, _ in zip(
        C_GRID, *fit_exact(kernel.astype(np.float32), odd, 2, C_GRID, used), strict=True
    ):
        reference = SVC(C=c, kernel="precomputed").fit(kernel[np.ix_(used, used)], odd[used])
        expected = np.outer(reference.decision_function(kernel[:, used]), [-1, 1])
        np.testing.assert_allclose(kernel @ coefficients + biases, expected, atol=0.02)


def test_c_is_the_best_on_the_validation_part():
    accuracies = {}
    for c in C_GRID:
        classifier, trainer = train(problem("linear"), c)
        accuracies[c] = np.mean(classifier.scores(kernel_of_tests(trainer)[:100]).argmax(axis=1) == LABELS[300:400])
    chosen, trainer = train(problem("linear", n_labelled=400), "auto")
    assert (
        trainer.quality(chosen.c, "accuracy")[0]
        == accuracies[chosen.c]
        == max(accuracies.values())
        > min(accuracies.values())
    )


@pytest.mark.parametrize("kernel", ["chi2", "linear"])
def test_the_feature_map_decides_nearly_as_the_exact_kernel(kernel):
    (exact, full), (mapped, narrow) = train(problem(kernel), 10), train(problem(kernel, n_reference=200), 10)
    assert narrow.kernel.shape == (300, 200)
    assert (
        np.mean(
            exact.scores(kernel_of_tests(full)).argmax(axis=1) == mapped.scores(kernel_of_tests(narrow)).argmax(axis=1)
        )
        > 0.95
    )


def test_the_map_solver_tries_no_c_past_the_first_that_gains_nothing():
    chosen, trainer = train(problem("linear", n_reference=200, n_labelled=400), "auto")
    tried = dict(trainer._validations)
    assert 1 < len(tried) < len(C_GRID)
    assert trainer.quality(chosen.c, "accuracy") == max(trainer.quality(c, "accuracy") for c in C_GRID)


def test_learned_weights_turn_down_a_channel_of_noise():
    noise = np.random.default_rng(0).random((500, 4), np.float32)
    _, trainer = train(problem("chi2", (DIGITS, noise)), 10, "learned")
    assert trainer.shares[0] > 0.75


@pytest.mark.parametrize("kernel", KERNELS)
def test_blocks_are_balanced_on_training_rows_and_join_into_one_vector(kernel):
    blocks, metric = [100 * DIGITS[:, :48], DIGITS[:, 48:] + 1], KERNELS[kernel].metric
    total, weights = balanced_distances(blocks, 300, KERNELS[kernel])
    first, second = (
        weight * mean_distance(distances(block[:300], 300, metric))
        for weight, block in zip(weights, blocks, strict=True)
    )
    assert first == pytest.approx(second, rel=1e-4)
    np.testing.assert_allclose(
        distances(join_blocks(blocks, weights, KERNELS[kernel]), 300, metric), total, atol=1e-4 * total.max()
    )


@pytest.mark.parametrize("n_reference", [300, 200], ids=["exact", "map"])
def test_a_solver_says_when_it_stops_at_its_limit(n_reference, monkeypatch):
    assert train(problem("chi2", n_reference=n_reference), 10)[0].converged
    monkeypatch.setattr("bossa_core.classify.svm.STEPS", 3 - 1000 * 300)
    monkeypatch.setattr("bossa_core.classify.feature_map.STEPS", 1)
    assert not train(problem("chi2", n_reference=n_reference), 10)[0].converged


@pytest.mark.parametrize("n_reference", [300, 299], ids=["exact", "map"])
@pytest.mark.parametrize("labels", [(LABELS == 8).astype(int), np.minimum(LABELS, 2)], ids=["two", "three"])
def test_class_weights_are_scikit_learns(n_reference, labels):
    kernel, weights = literal_kernel("chi2"), compute_sample_weight("balanced", labels[:300])
    classifier, trainer = train(problem("chi2", n_reference=n_reference, labels=labels), 0.3)
    ours = classifier.scores(kernel_of_tests(trainer))[:, 1]

    def reference(weights):
        if n_reference == 300:
            svm, rows = SVC(kernel="precomputed", C=0.3), kernel
        else:
            mapped = MappedSolver(trainer.kernel[:300])
            svm, rows = (
                LinearSVC(C=0.3, max_iter=20_000),
                (trainer.problem.kernel(trainer.factors, range(500)) - mapped.centre) @ mapped.projection,
            )
        return svm.fit(rows[:300], labels[:300] == 1, weights).decision_function(rows[300:])

    np.testing.assert_allclose(ours, reference(weights), atol=0.01 if n_reference == 300 else 0.03)
    assert np.abs(ours - reference(None)).max() > 0.3
