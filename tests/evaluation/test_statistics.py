"""The paired bootstrap, against its definition and in seeded simulations."""

import dataclasses
from collections import namedtuple

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.metrics import average_precision_score

from bossa_core.evaluation import splits
from bossa_core.evaluation.metrics.registry import METRICS
from bossa_core.evaluation.predictions import Predictions
from bossa_core.evaluation.statistics import paired_difference

TRIALS = 600
ScoreRows = namedtuple("ScoreRows", "folds labels items groups")


def difference_of(first, second, rows, metric="accuracy"):
    """Each fold trains on the images of the others. A single fold trains on as many images as it tests."""
    own = [rows.folds == fold for fold in np.unique(rows.folds)]
    sides = [[Predictions(scores[o], rows.labels[o], rows.items[o]) for o in own] for scores in (first, second)]
    parts, groups = np.where(own, splits.TEST, splits.TRAIN), rows.groups
    if len(own) == 1:
        parts, groups = np.hstack([parts, np.full_like(parts, splits.TRAIN)]), np.append(groups, -1 - groups)
    return paired_difference(*sides, parts, groups, metric)


def rows_for(groups, *, classes=2, folds=4, repeats=1):
    """Whole groups share a class and a fold."""
    groups = np.asarray(groups)
    fold = np.concatenate([(groups // classes) % folds + folds * repeat for repeat in range(repeats)])
    return ScoreRows(fold, *(np.tile(array, repeats) for array in (groups % classes, np.arange(len(groups)), groups)))


def scores_for(right, rows):
    return np.eye(2)[np.where(right, rows.labels, 1 - rows.labels)]


def verdicts(make_pair, rows, metric="accuracy", trials=TRIALS):
    generator = np.random.default_rng(5)
    return np.array([difference_of(*make_pair(generator), rows, metric).verdict for _ in range(trials)])


def disagreeing(rows, only_first, only_second):
    def make_pair(generator):
        kind = generator.choice(3, len(rows.labels), p=[only_first, only_second, 1 - only_first - only_second])
        return scores_for(kind != 1, rows), scores_for(kind != 0, rows)

    return make_pair


@pytest.mark.slow
def test_equal_methods_are_called_different_in_at_most_7_percent_of_trials():
    rows = rows_for(np.arange(1360))
    assert 0.01 <= np.mean(verdicts(disagreeing(rows, 0.1, 0.1), rows, trials=1000) != "cannot tell") <= 0.07


@pytest.mark.parametrize(
    ("folds", "repeats", "luck"), [(1, 1, 0.02), (4, 1, 0.025), (4, 3, 0.06)], ids=["one split", "folds", "repeats"]
)
@pytest.mark.slow
def test_the_luck_of_a_training_run_is_not_taken_for_a_better_method(folds, repeats, luck):
    rows, generator = rows_for(np.arange(600), folds=folds, repeats=repeats), np.random.default_rng(6)

    def one():
        accuracies = 0.7 + generator.normal(0, luck * 0.8, folds * repeats)
        return scores_for(generator.random(len(rows.folds)) < accuracies[rows.folds], rows)

    found = [difference_of(one(), one(), rows) for _ in range(400)]
    alone = np.mean([not each.test_interval[0] <= 0 <= each.test_interval[1] for each in found])
    assert np.mean([each.verdict != "cannot tell" for each in found]) <= 0.07 < alone


@pytest.mark.slow
def test_a_4_point_gap_on_1360_items_is_found_in_at_least_80_percent_of_trials():
    rows = rows_for(np.arange(1360))
    found = verdicts(disagreeing(rows, 0.12, 0.08), rows)
    assert np.mean(found == "better") >= 0.8
    assert "worse" not in found


@pytest.mark.parametrize(
    "sizes", [[8] * 48, [20] * 8, [1] * 30, [2, 3, 5, 8, 13, 21, 34, 55] * 2], ids=["48", "8", "30 items", "unequal"]
)
@pytest.mark.slow
def test_few_groups_whose_items_fail_together_give_no_more_false_claims(sizes):
    rows = rows_for(np.repeat(np.arange(len(sizes)), sizes))

    def one(generator):
        return scores_for(generator.random(sum(sizes)) < generator.beta(2, 1, len(sizes))[rows.groups], rows)

    assert np.mean(verdicts(lambda generator: (one(generator), one(generator)), rows) != "cannot tell") <= 0.07


@pytest.mark.parametrize(("groups", "size", "classes", "skill"), [(48, 8, 12, 3), (16, 8, 2, 1), (400, 1, 4, 1.5)])
def test_map_is_as_honest_and_still_finds_a_gap(groups, size, classes, skill):
    rows = rows_for(np.repeat(np.arange(groups), size), classes=classes)

    def one(generator, skill=skill):
        noise = generator.normal(size=(groups, classes))[rows.groups] + generator.normal(size=(groups * size, classes))
        return skill * np.eye(classes)[rows.labels] + 0.7 * noise

    assert np.mean(verdicts(lambda draw: (one(draw), one(draw)), rows, "map", 200) != "cannot tell") <= 0.07
    assert np.mean(verdicts(lambda draw: (one(draw, 3), one(draw, 0)), rows, "map", 20) == "better") >= 0.8


def test_repeating_the_same_predictions_adds_no_test_items():
    once, often = (rows_for(np.arange(300), repeats=repeats) for repeats in (1, 10))
    pair = disagreeing(once, 0.12, 0.08)(np.random.default_rng(0))
    repeated = difference_of(*(np.tile(scores, (10, 1)) for scores in pair), often)
    assert repeated.test_interval == pytest.approx(difference_of(*pair, once).test_interval)
    assert repeated.interval[0] < repeated.test_interval[0]


def test_the_interval_agrees_with_literally_resampling_groups():
    rows, generator = rows_for(np.repeat(np.arange(400), 3)), np.random.default_rng(1)
    first, second = (generator.random(1200) < generator.beta(3, 1, 400)[rows.groups] for _ in range(2))
    by_group = (first.astype(int) - second).reshape(400, 3).mean(axis=1)
    literal = np.quantile([generator.choice(by_group, 400).mean() for _ in range(5000)], [0.025, 0.975])
    found = difference_of(scores_for(first, rows), scores_for(second, rows), rows)
    assert found.test_interval == pytest.approx(literal, abs=0.003)


def test_map_without_each_group_equals_leaving_it_out():
    generator = np.random.default_rng(2)
    labels, groups = np.append(np.arange(30) % 3, 3), generator.integers(0, 9, 31)  # Class 3 has one image.
    scores = np.round(generator.normal(size=(31, 4)) + np.eye(4)[labels], 1)  # With ties.
    literal = [
        np.mean([average_precision_score(labels[kept] == k, scores[kept, k]) for k in set(labels[kept])])
        for kept in (groups != group for group in range(9))
    ]
    assert METRICS["map"].without_each(Predictions(scores, labels, np.arange(31)), groups, 9) == pytest.approx(literal)


@pytest.mark.parametrize("metric", METRICS)
def test_a_metrics_own_jackknife_equals_the_plain_one(metric):
    generator = np.random.default_rng(3)
    items = np.repeat(np.arange(30), 2)
    predictions = Predictions(generator.normal(size=(60, 3)), generator.integers(3, size=30)[items], items)
    plain = dataclasses.replace(METRICS[metric], jackknife=None).without_each(predictions, items % 9, 10)
    assert METRICS[metric].without_each(predictions, items % 9, 10) == pytest.approx(plain, nan_ok=True)


@given(st.integers(0, 2**32 - 1), st.sampled_from(["accuracy", "balanced_accuracy", "map"]), st.booleans())
def test_the_two_scores_are_the_means_of_the_folds_also_when_videos_vote(seed, metric, videos):
    generator = np.random.default_rng(seed)
    groups = np.repeat(np.arange(40), generator.integers(1, 6, 40))
    rows = rows_for(groups, classes=3)
    rows = rows._replace(items=groups) if videos else rows
    pair = generator.normal(size=(2, len(groups), 3))
    own = [rows.folds == fold for fold in range(4)]
    means = [
        np.mean([METRICS[metric].compute(Predictions(s[o], rows.labels[o], rows.items[o])) for o in own]) for s in pair
    ]
    found, reverse = difference_of(*pair, rows, metric), difference_of(*pair[::-1], rows, metric)
    assert [found.first, found.second] == pytest.approx(means)
    assert found.interval[0] < found.value < found.interval[1]
    assert reverse.value == -found.value


def test_a_handful_of_lucky_items_or_of_groups_proves_nothing():
    rows = rows_for(np.arange(1000))
    perfect = scores_for(np.ones(1000, bool), rows)
    for wrong in range(5):
        found = difference_of(perfect, scores_for(np.arange(1000) >= wrong, rows), rows)
        assert found.verdict == "cannot tell"
        assert 0 < found.interval[1] < 0.02
    few = difference_of(perfect, 1 - perfect, rows._replace(groups=rows.groups % 7))
    assert (few.value, few.interval, few.verdict) == (pytest.approx(1), None, "cannot tell")
