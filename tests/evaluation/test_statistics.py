"""The paired bootstrap, against its definition and in seeded simulations."""

import dataclasses

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.metrics import average_precision_score

from bossa_core.evaluation.metrics.registry import METRICS
from bossa_core.evaluation.predictions import Predictions
from bossa_core.evaluation.statistics import ScoreRows, paired_difference

TRIALS = 600


def rows_for(groups, *, classes=2, folds=4, repeats=1):
    """Whole groups share a class and a fold."""
    groups = np.asarray(groups)
    fold = np.concatenate([(groups // classes) % folds + folds * repeat for repeat in range(repeats)])
    return ScoreRows(fold, *(np.tile(array, repeats) for array in (groups % classes, np.arange(len(groups)), groups)))


def scores_for(right, rows):
    return np.eye(2)[np.where(right, rows.labels, 1 - rows.labels)]


def verdicts(make_pair, rows, metric="accuracy", trials=TRIALS):
    generator = np.random.default_rng(5)
    return np.array([paired_difference(*make_pair(generator), rows, metric).verdict for _ in range(trials)])


def disagreeing(rows, only_first, only_second):
    def make_pair(generator):
        kind = generator.choice(3, len(rows.labels), p=[only_first, only_second, 1 - only_first - only_second])
        return scores_for(kind != 1, rows), scores_for(kind != 0, rows)

    return make_pair


def test_equal_methods_are_called_different_in_at_most_7_percent_of_trials():
    rows = rows_for(np.arange(1360))
    assert 0.02 <= np.mean(verdicts(disagreeing(rows, 0.1, 0.1), rows, trials=1000) != "cannot tell") <= 0.07


def test_a_4_point_gap_on_1360_items_is_found_in_at_least_80_percent_of_trials():
    rows = rows_for(np.arange(1360))
    found = verdicts(disagreeing(rows, 0.12, 0.08), rows)
    assert np.mean(found == "better") >= 0.8
    assert "worse" not in found


@pytest.mark.parametrize(
    "sizes", [[8] * 48, [20] * 8, [1] * 30, [2, 3, 5, 8, 13, 21, 34, 55] * 2], ids=["48", "8", "30 items", "unequal"]
)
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


def test_repeating_the_same_predictions_narrows_nothing():
    once, often = (rows_for(np.arange(300), repeats=repeats) for repeats in (1, 10))
    pair = disagreeing(once, 0.12, 0.08)(np.random.default_rng(0))
    repeated = paired_difference(*(np.tile(scores, (10, 1)) for scores in pair), often)
    assert repeated.interval == pytest.approx(paired_difference(*pair, once).interval)


def test_the_interval_agrees_with_literally_resampling_groups():
    rows, generator = rows_for(np.repeat(np.arange(400), 3)), np.random.default_rng(1)
    first, second = (generator.random(1200) < generator.beta(3, 1, 400)[rows.groups] for _ in range(2))
    by_group = (first.astype(int) - second).reshape(400, 3).mean(axis=1)
    literal = np.quantile([generator.choice(by_group, 400).mean() for _ in range(5000)], [0.025, 0.975])
    found = paired_difference(scores_for(first, rows), scores_for(second, rows), rows)
    assert found.interval == pytest.approx(literal, abs=0.003)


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
    found, reverse = paired_difference(*pair, rows, metric), paired_difference(*pair[::-1], rows, metric)
    assert [found.first, found.second] == pytest.approx(means)
    assert found.interval[0] < found.value < found.interval[1]
    assert reverse.value == -found.value


def test_a_handful_of_lucky_items_or_of_groups_proves_nothing():
    rows = rows_for(np.arange(1000))
    perfect = scores_for(np.ones(1000, bool), rows)
    for wrong in range(5):
        found = paired_difference(perfect, scores_for(np.arange(1000) >= wrong, rows), rows)
        assert found.verdict == "cannot tell"
        assert 0 < found.interval[1] < 0.02
    few = paired_difference(perfect, 1 - perfect, rows._replace(groups=rows.groups % 7))
    assert (few.value, few.interval, few.verdict) == (pytest.approx(1), None, "cannot tell")
