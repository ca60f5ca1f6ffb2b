import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn import metrics

from bossa_core.evaluation import splits
from bossa_core.evaluation.metrics.registry import METRICS
from bossa_core.evaluation.predictions import Predictions, decide
from bossa_core.evaluation.retrieval import retrieval_scores


@given(st.integers(0, 999), st.integers(2, 6), st.integers(0, 3))
def test_metrics_are_scikit_learns_also_with_ties(seed, n_classes, decimals):
    rng = np.random.default_rng(seed)
    labels = np.append(np.arange(n_classes), rng.integers(n_classes, size=40))
    scores = (rng.normal(size=(len(labels), n_classes)) + np.eye(n_classes)[labels]).round(decimals)
    found, predicted = Predictions(scores, labels, np.arange(len(labels))), scores.argmax(axis=1)
    precisions = metrics.average_precision_score(np.eye(n_classes)[labels], scores, average=None)
    assert METRICS["accuracy"].compute(found) == pytest.approx(metrics.accuracy_score(labels, predicted))
    assert METRICS["balanced_accuracy"].compute(found) == pytest.approx(
        metrics.balanced_accuracy_score(labels, predicted)
    )
    assert METRICS["map"].compute(found) == pytest.approx(precisions.mean())
    np.testing.assert_allclose(found.average_precisions, precisions)
    np.testing.assert_array_equal(found.confusion, metrics.confusion_matrix(labels, predicted))


def test_a_class_without_test_images_does_not_count():
    found = Predictions(np.eye(3)[:2], np.array([0, 1]), np.arange(2))
    assert (METRICS["balanced_accuracy"].compute(found), METRICS["map"].compute(found)) == (1, 1)


def test_key_frames_vote_and_mean_score_settles_a_tie():
    scores = np.array([[0.1, 0], [0.1, 0], [0, 9], [0.2, 0], [0, 0.3]])
    first, predicted = decide(scores, np.array([4, 4, 4, 7, 7]))
    assert (first.tolist(), predicted.tolist()) == ([0, 3], [0, 1])


def test_retrieval_scores():
    rng = np.random.default_rng(0)
    gaps, queries, labels = rng.random((600, 50), np.float32), rng.integers(3, size=600), np.arange(50) % 3
    mean_precision = np.mean(
        [metrics.average_precision_score(labels == q, -row) for q, row in zip(queries, gaps, strict=True)]
    )
    at_ten = np.mean(labels[gaps.argsort()[:, :10]] == queries[:, None])
    assert retrieval_scores(gaps, queries, labels) == pytest.approx((mean_precision, at_ten))


@given(st.integers(0, 999), st.integers(2, 5), st.lists(st.integers(5, 30), min_size=2, max_size=5))
def test_folds_keep_groups_whole_and_every_class_on_both_sides(seed, folds, groups_per_class):
    sizes = np.random.default_rng(seed).integers(1, 6, sum(groups_per_class))
    groups = np.repeat(np.arange(len(sizes)), sizes)
    labels = np.repeat(np.arange(len(groups_per_class)), groups_per_class)[groups]
    crossed = splits.cross_validation(labels, groups, folds, [seed])
    assert ((crossed == splits.TEST).sum(axis=0) == 1).all()
    for parts in (*crossed, *splits.holdout(labels, groups, 0.05, [seed])):
        test = parts == splits.TEST
        assert not set(groups[test]) & set(groups[~test])
        assert set(labels[test]) == set(labels[~test]) == set(labels)


def test_splits_are_stratified_and_seeded():
    labels, groups = np.repeat([0, 1, 2], [400, 173, 87]), np.arange(660)
    [parts] = splits.holdout(labels, groups, 0.3, [0])
    assert np.bincount(labels[parts == splits.TRAIN]).tolist() == [120, 52, 26]
    assert (parts == splits.holdout(labels, groups, 0.3, [0])).all()
    assert (parts != splits.holdout(labels, groups, 0.3, [1])).any()


def test_inner_folds_never_hold_out_a_classs_only_group():
    labels, groups = np.array([0, 0, 1, 1, 1, 1]), np.array([0, 0, 1, 2, 3, 3])
    folds = splits.inner_folds(labels, groups, [0])
    assert folds[:2].tolist() == [-1, -1]
    assert sorted(folds[2:5]) == [0, 1, 2]


def test_a_limit_keeps_proportions_and_spreads_over_groups():
    labels = np.repeat([0, 1], [60, 30])
    drawn = splits.drawing_order(labels, np.arange(90) // 10, [0])[:9]
    assert np.bincount(labels[drawn]).tolist() == [6, 3]
    assert len(set(drawn // 10)) == 9
