"""Probabilities and thresholds that are fitted on validation data."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_curve

from bossa_core.classify.calibration import calibrate
from bossa_core.errors import InputError
from bossa_core.evaluation.predictions import Predictions
from bossa_core.evaluation.thresholds import OperatingPoint


def two_classes(margins, labels, positive=1):
    return Predictions(np.column_stack([-margins, margins]), labels, np.arange(len(labels)), positive)


def test_two_classes_get_the_logistic_regression_on_platts_targets_and_keep_their_prevalence():
    generator = np.random.default_rng(0)
    labels = (generator.random(2000) < 0.05).astype(int)
    margins = generator.normal(size=2000) + 2 * labels - 1  # Centred between the classes, as class weights leave it.
    validation = two_classes(margins, labels)
    calibration = calibrate(validation)
    found = calibration.probabilities(validation.scores)[:, 1]
    targets = np.where(labels, (labels.sum() + 1) / (labels.sum() + 2), 1 / (np.sum(1 - labels) + 2))
    model = LogisticRegression(alpha=1e-9, tol=1e-9).fit(
        np.tile(margins, 2)[:, None], np.repeat([1, 0], 2000), np.append(targets, 1 - targets)
    )
    assert found == pytest.approx(model.predict_proba(margins[:, None])[:, 1], abs=1e-4)
    assert found.mean() == pytest.approx(labels.mean(), abs=1e-3)
    for positive in (0, 1):
        assert calibration.probability_at(calibration.margin_at(0.3, positive), positive) == pytest.approx(0.3)


def test_many_classes_recover_the_probabilities_that_drew_their_labels():
    generator = np.random.default_rng(1)
    scores = generator.normal(size=(20_000, 4))
    true = np.exp(2 * scores + [0, 1, -1, 0.5])
    true /= true.sum(axis=1, keepdims=True)
    labels = generator.multinomial(1, true).argmax(axis=1)
    found = calibrate(Predictions(scores, labels, np.arange(len(labels)))).probabilities(scores)
    assert found == pytest.approx(true, abs=0.03)


@pytest.mark.parametrize("gap", [5, -5, 0])
def test_separated_reversed_or_constant_scores_give_probabilities_that_keep_the_ranking(gap):
    labels = np.arange(40) // 30
    low, high = calibrate(two_classes(gap * (labels - 0.5), labels)).probabilities(np.array([[1, -1], [-1, 1]]))[:, 1]
    assert 0.001 < low < high < 0.999


@given(st.integers(0, 2**32 - 1), st.sampled_from([0.1, 0.7, 0.9, 0.95, 1]), st.integers(0, 1))
def test_a_threshold_meets_its_target_with_the_best_of_the_other_rate(seed, target, positive):
    labels = np.arange(50) // 40
    validation = two_classes(np.round(np.random.default_rng(seed).normal(size=50) + labels, 1), labels, positive)
    own = labels == positive
    false, true, _ = roc_curve(own, validation.margins, drop_intermediate=False)
    called = validation.margins > OperatingPoint(at_specificity=target).threshold(validation)
    assert np.mean(~called[~own]) >= target
    assert np.mean(called[own]) == pytest.approx(true[1 - false >= target - 1e-9].max())
    called = validation.margins > OperatingPoint(at_sensitivity=target).threshold(validation)
    assert np.mean(called[own]) >= target
    assert np.mean(called[~own]) == pytest.approx(false[true >= target - 1e-9].min())


def test_one_class_gives_no_calibration_and_no_threshold():
    validation = two_classes(np.arange(5.0), np.zeros(5, int))
    assert calibrate(validation) is None
    with pytest.raises(InputError, match="none of both classes"):
        OperatingPoint(at_specificity=0.9).threshold(validation)
