"""Intervals of single scores, in simulations whose truth is known."""

import dataclasses
from collections import Counter

import numpy as np
import pytest

from bossa_core.classify.calibration import Calibration
from bossa_core.evaluation.intervals import intervals, mean_scores
from bossa_core.evaluation.predictions import Predictions


def patients(generator, count, separation=1.8, prevalence=0.05):
    """Patients with one to five images each, which share the label and half of the score's variance."""
    groups = np.repeat(np.arange(count), generator.integers(1, 6, count))
    labels = (generator.random(count) < prevalence).astype(int)[groups]
    noise = (generator.normal(size=count)[groups] + generator.normal(size=len(groups))) / np.sqrt(2)
    margins = noise + separation * (labels - 0.6)
    scores = np.column_stack([-margins, margins])
    calibration = Calibration(separation / 2, np.array([0, np.log(prevalence / (1 - prevalence))]))
    return Predictions(scores, labels, np.arange(len(groups)), 1, calibration.probabilities(scores)), groups


def coverage(count, n_folds, trials, **population):
    generator, covered = np.random.default_rng(0), Counter()
    truth = mean_scores([patients(generator, 200_000, **population)[0]])
    for _ in range(trials):
        sample, groups = patients(generator, count, **population)
        in_turn = np.argsort(np.argsort(sample.labels[np.unique(groups, return_index=True)[1]], kind="stable"))
        rows = [in_turn[groups] % n_folds == fold for fold in range(n_folds)]
        found = intervals([sample.subset(own) for own in rows], [groups[own] for own in rows])
        covered.update(name for name, ends in found.items() if ends and ends[0] <= truth[name] <= ends[1])
    return {name: covered[name] / trials for name in truth}


@pytest.mark.parametrize(("count", "n_folds"), [(300, 1), (600, 4)])
def test_intervals_cover_the_truth_with_groups_and_rare_positives(count, n_folds):
    found = coverage(count, n_folds, 500)
    assert len(found) == 10
    assert {name: share for name, share in found.items() if not 0.92 <= share <= 0.98} == {}


def test_copies_of_a_patients_images_do_not_narrow_an_interval():
    sample, groups = patients(np.random.default_rng(1), 200)
    rows = np.tile(np.arange(len(groups)), 5)
    copies = dataclasses.replace(sample.subset(rows), items=np.arange(len(rows)))
    for name, ends in intervals([sample], [groups]).items():
        assert intervals([copies], [groups[rows]])[name] == pytest.approx(ends)


def test_a_perfect_score_has_a_width_and_few_groups_give_no_interval():
    sample, groups = patients(np.random.default_rng(1), 200, separation=40)
    low, high = intervals([sample], [groups])["sensitivity"]
    assert 0.5 < low < 0.85
    assert high == 1
    assert set(intervals([sample], [groups % 7]).values()) == {None}
