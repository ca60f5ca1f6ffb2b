"""Labels, the choice on validation data, and the sentences."""

import subprocess
import sys

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from bossa_core.analysis.comparisons import compare, equal_length_matches
from bossa_core.analysis.conclusions import cautions, conclusion, findings, state_difference
from bossa_core.analysis.labels import format_bytes, format_seconds, labels_for
from bossa_core.analysis.percentages import percent
from bossa_core.analysis.selection import by_method, select
from bossa_core.errors import InputError
from bossa_core.evaluation.statistics import Difference
from bossa_core.experiments.spec import make_spec
from bossa_core.results import store
from bossa_core.results.decision_values import DecisionValues


def labels(**fields):
    return labels_for(config.record() for config in make_spec(fields).configs())


def with_folds(result, **changes):
    return result.model_copy(update={"folds": [fold.model_copy(update=changes) for fold in result.folds]})


def test_labels_name_only_what_differs():
    assert labels() == ["BoW", "BOSSA"]
    assert labels(pooling="bow") == ["BoW"]
    assert labels(bins=[2, 4]) == ["BoW", "BOSSA, B=2", "BOSSA, B=4"]
    assert labels(pooling=["bow", "llc"], words=64) == ["BoW", "LLC"]  # Their kernels differ, but only by default.
    assert labels(pooling="bow", level=[0, 1], wavelet=["haar", "resize"]) == [
        "level 0",
        "level 1, haar",
        "level 1, resize",
    ]
    assert labels(channels=[{}, {"pooling": "fisher"}]) == ["BoW + Fisher", "BOSSA + Fisher"]


_VALUES = {
    "pooling": ["bow", "bossa", "soft", "vlad", "fisher"],
    "descriptor": ["sift", "surf", "colour"],
    "level": [0, 1],
    "step": [4, 6, 8],
    "kernel": ["chi2", "linear"],
    "neighbours": [1, 5, "all"],
    "power": [0.5, 1],
    "c": [1, "auto"],
}


@given(
    st.fixed_dictionaries({}, optional={k: st.lists(st.sampled_from(v), min_size=1) for k, v in _VALUES.items()}),
    st.sampled_from([[], [{}, {"descriptor": "colour"}], [{"pooling": "bow"}, {"level": 1}]]),
)
def test_no_two_configurations_share_a_label(grid, channels):
    found = labels(grid=grid, channels=channels)
    assert len(set(found)) == len(found)


def test_amounts_are_short():
    assert [format_seconds(each) for each in (0.0123, 1.26, 95, 600, 9000)] == [
        "12 ms",
        "1.3 s",
        "95 s",
        "10 min",
        "2.5 h",
    ]
    assert [format_bytes(each) for each in (12, 999_999, 2.5e9)] == ["12 B", "1 MB", "2.5 GB"]


def test_each_fold_takes_its_best_validation_score_and_reports_the_test_score(results):
    overall, bow, bossa = select(results)
    assert [(each.pooling, each.candidates) for each in (overall, bow, bossa)] == [(None, 12), ("bow", 4), ("bossa", 8)]
    for number, chosen in enumerate(overall.chosen):
        assert chosen.folds[number].validation_accuracy == max(r.folds[number].validation_accuracy for r in results)
    assert overall.summary()["accuracy"] == np.mean([r.folds[n].accuracy for n, r in enumerate(overall.chosen)]).item()
    difference = compare(bossa, bow, "accuracy").difference
    assert (difference.first, difference.second) == pytest.approx((bossa.mean("accuracy"), bow.mean("accuracy")))


def test_a_lucky_test_score_cannot_enter_the_conclusion(results):
    lucky = with_folds(by_method(results)["bossa"][0], validation_accuracy=0.0)
    results = [lucky if result.id == lucky.id else result for result in results]
    before, partition = conclusion(results), store.load_partition(lucky.partition)
    perfect = with_folds(lucky, accuracy=1.0, map=1.0)
    store.save_result(perfect, DecisionValues(np.eye(3, dtype=np.float32)[partition.labels[partition.test_rows[1]]]))
    assert conclusion([perfect if result.id == lucky.id else result for result in results]) == before
    assert "chosen on validation data" in before
    assert "best test score of 12 configurations is optimistic" in cautions(results)[0]


def test_methods_meet_only_at_settings_that_both_have_run(results):
    def some(pooling, level):
        return [each for each in by_method(results)[pooling] if each.config["level"] == level]

    at_level_1 = some("bow", 1) + some("bossa", 1)
    assert conclusion(at_level_1 + some("bossa", 0)) == conclusion(at_level_1)
    assert "cannot be compared fairly" in conclusion(some("bow", 1) + some("bossa", 0))


def test_without_validation_scores_nothing_is_chosen(results):
    bare = [with_folds(result, validation_accuracy=None, validation_map=None) for result in results]
    assert select(bare) == []
    assert percent(results[0].mean("accuracy")) in conclusion(bare)
    assert "first settings that both share" in conclusion(bare)


def test_other_poolings_lead_the_sentence_but_bow_against_bossa_is_still_told(results):
    third = with_folds(results[3], validation_accuracy=1.1)
    third = third.model_copy(update={"config": third.config | {"pooling": "fisher"}})
    first, second = findings([*results[:2], third])
    assert first.startswith("Of 3 poolings")
    assert "Fisher" in first
    assert second == conclusion(results[:2])


def test_the_sentence_says_so_when_bossa_loses():
    assert state_difference(Difference(0.6, 0.7, (-0.15, -0.05), 99), "BOSSA", "BoW", "map") == (
        "BoW is ahead of BOSSA by 10.0 points of MAP (70.0% against 60.0%; 95% interval +5.0 to +15.0), "
        "which is more than chance would explain."
    )
    assert "cannot tell" in state_difference(Difference(0.6, 0.7, (-0.25, 0.05), 99), "BOSSA", "BoW", "map")
    assert "there are 5" in state_difference(Difference(0.6, 0.7, None, 5), "BOSSA", "BoW", "map")


def test_equal_length_pairs_bow_with_a_bossa_of_fewer_words(results):
    (match,) = equal_length_matches(results, "accuracy")
    assert {(r.config["words"], r.config["bins"], r.signature_length) for r in match.first.chosen} == {(8, 3, 32)}
    assert {(r.config["words"], r.config["pooling"]) for r in match.second.chosen} == {(32, "bow")}


def test_results_on_other_folds_are_not_paired(results):
    with pytest.raises(InputError, match="different images or folds"):
        compare(results[0], results[1].model_copy(update={"partition": "0" * 20}), "accuracy")


def test_the_command_line_gets_conclusions_without_heavy_imports():
    heavy = "{'pandas', 'plotly', 'scipy', 'sklearn', 'streamlit'}"
    code = f"import sys, bossa_core.analysis.conclusions; print({heavy} & sys.modules.keys())"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"
