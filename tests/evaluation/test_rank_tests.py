"""Rank tests and Holm's correction, against worked examples."""

import numpy as np
import pytest

from bossa_core.analysis.dataset_table import DatasetTable
from bossa_core.analysis.ranks import ranking
from bossa_core.evaluation.rank_tests import holm, rank_test
from bossa_core.experiments.config import Config


def table(scores):
    scores = np.array(scores, float)
    datasets, labels = (
        [f"{kind}{n}" for n in range(size)] for kind, size in zip("dm", scores.shape[::-1], strict=True)
    )
    return DatasetTable("accuracy", datasets, labels, [Config.of({}).record()] * len(labels), scores)


def test_holm_steps_down_and_keeps_the_order():
    assert holm([0.04, 0.01, 0.03, 0.9]) == pytest.approx([0.09, 0.04, 0.09, 0.9])
    assert holm([0.6, 0.7]) == [1, 1]
    assert holm([]) == []


def test_the_critical_difference_is_nemenyis():
    scores = np.random.default_rng(0).random((4, 14))
    assert rank_test(scores).critical_difference == pytest.approx(1.25, abs=0.005)  # Demšar's example of this size.


def test_two_methods_get_the_sign_test_and_ties_find_nothing():
    assert rank_test(np.array([[0.9] * 6, [0.8] * 6])).p == pytest.approx(2 / 2**6)
    assert rank_test(np.ones((3, 4))).p == 1


def test_cliques_are_the_longest_runs_within_the_critical_difference():
    ranked = ranking(table([[0.1 * method] * 10 for method in range(4)]))
    assert ranked.labels == ["m3", "m2", "m1", "m0"]
    assert ranked.cliques() == [(0, 1), (1, 2), (2, 3)]
    assert "too few" not in ranked.sentence()


def test_an_incomplete_row_is_not_ranked_and_two_datasets_get_no_test():
    ranked = ranking(table([[0.5, 0.6], [0.9, np.nan], [0.5, 0.4]]))
    assert ranked.by_row() == [1.25, None, 1.75]
    assert ranked.p is None
    assert "too few datasets" in ranked.sentence()
    assert ranked.notes()


def test_scores_are_written_with_the_decimals_that_tell_them_apart():
    assert table([[0.81231, 0.5], [0.81244, 0.5]]).cells() == [["81.23", "50.0"], ["81.24", "50.0"]]
