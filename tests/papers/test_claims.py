import re
import subprocess
import sys

import numpy as np
import pytest

from bossa_core.analysis.percentages import percent
from bossa_core.datasets.loader import load_dataset
from bossa_core.datasets.spec import DatasetSpec
from bossa_core.evaluation import splits
from bossa_core.experiments.plan import make_plan
from bossa_core.experiments.spec import load_preset, make_spec
from bossa_core.jobs.foreground import run_here
from bossa_core.papers import figures, levels
from bossa_core.papers.catalogue import IMAGES, VIDEO, WAVELET, papers
from bossa_core.papers.claims import check_claims
from bossa_core.papers.differences import differences, videos_on_both_sides
from bossa_core.papers.leads import judge_lead
from bossa_core.papers.runs import command_for, earlier_runs, preset_of, wavelet_spec
from bossa_core.results import store
from bossa_core.results.decision_values import DecisionValues
from bossa_core.storage.files import content_id

FOUR_CLASSES = DatasetSpec(classes=("brick", "cat", "coins", "grass"))
CHEAPEST = {"words": 8, "pooling": "bow", "c": 1}


def run(spec):
    return store.results_of(run_here(make_plan(spec)))


@pytest.fixture
def ladder():
    """Makes results at levels 0 to 5 with the given accuracies. Each level costs `share` of the one above."""
    [real] = run(
        make_spec({"dataset": {"group": "none"}, "protocol": "holdout:0.3", "repeats": 1, "level": 2, **CHEAPEST})
    )
    partition = store.load_partition(real.partition)
    truth = partition.labels[partition.test_rows[1]]

    def make(accuracies, share=0.25, reducing=0.05, *, same_mistakes=False):
        results = []
        for level, accuracy in enumerate(accuracies):
            changes = {
                "id": content_id([level, accuracy, same_mistakes]),
                "config": real.config | {"level": level, "wavelet": "bior2.2" if level else None},
                "folds": [real.folds[0].model_copy(update={"accuracy": accuracy})],
                "seconds": dict.fromkeys(real.seconds, share**level)
                | {"reduce": 3 * share**level * reducing / (1 - reducing) * bool(level)},
                "bytes": real.bytes | {"files": round(64e6 * share**level)},
            }
            results.append(real.model_copy(update=changes))
            seed = 0 if same_mistakes else level
            wrong = np.random.default_rng(seed).permutation(len(truth)) >= accuracy * len(truth)
            store.save_result(results[-1], DecisionValues(np.eye(12, dtype=np.float32)[(truth + wrong) % 12]))
        return results

    return make


def verdicts(preset, results):
    return [claim.holds for claim in check_claims(preset, results)]


def test_figures_like_the_papers_hold(ladder):
    results = ladder([0.99, 0.99, 0.99, 0.85, 0.75, 0.7], same_mistakes=True)
    assert verdicts(WAVELET, results) == [True] * 6 + [None] * 2
    assert [claim.measured for claim in check_claims(WAVELET, results)[1:3]] == [
        "25% as PNG files: 16 MB of 64 MB",
        "5.0%",
    ]


def test_figures_unlike_the_papers_do_not_hold(ladder):
    assert verdicts(WAVELET, ladder([0.99, 0.8, 0.8, 0.8, 0.99, 0.8], share=0.5, reducing=0.1))[:6] == [False] * 6


def test_a_loss_that_chance_could_explain_refutes_nothing(ladder):
    keeps, *_, trade = check_claims(WAVELET, ladder([0.8, 0.77, 0.76, 0.5]))[:5]
    assert keeps.verdict == trade.verdict == "Cannot tell"


def test_falling_under_90_percent_says_nothing_if_no_level_reaches_it(ladder):
    claim = check_claims(WAVELET, ladder([0.7, 0.6, 0.5, 0.4, 0.3, 0.2]))[5]
    assert claim.verdict == "Cannot tell"
    assert claim.measured.endswith("but no shallower level is clearly above 90%")


@pytest.mark.parametrize(
    ("accuracies", "claim"),
    [
        ([0.8, 0.8], 0),  # Equal scores, but a loss of 10 points is not ruled out.
        ([0.8, 0.8, 0.8, 0.5], 4),
        ([0.8, 0.8, 0.8, 0.79], 4),
        ([0.99, 0.99, 0.99, 0.99, 0.89, 0.7], 5),
        ([0.99, 0.99, 0.99, 0.99, 0.91, 0.7], 5),
        ([0.91, 0.91, 0.91, 0.91, 0.7, 0.7], 5),
    ],
)
def test_a_score_within_the_noise_of_a_claims_bound_decides_nothing(ladder, accuracies, claim):
    assert check_claims(WAVELET, ladder(accuracies))[claim].verdict == "Cannot tell"


def test_a_sure_loss_that_may_be_within_the_tolerance_refutes_nothing(ladder):
    keeps = check_claims(WAVELET, ladder([0.99, 0.92], same_mistakes=True))[0]
    assert keeps.verdict == "Cannot tell"
    assert re.search(r"interval −[\d.]+ to −[01]\.\d\)", keeps.measured)


def test_a_row_names_those_of_its_own_configurations_that_could_not_run():
    spec = load_preset(WAVELET).override(dataset=FOUR_CLASSES, level=[2, 4, 5], words=200, limit=[64, 128])
    sweep = run_here(make_plan(spec))
    assert {result.config["level"] for result in store.results_of(sweep)} == {2}
    claims = check_claims(WAVELET, store.results_of(sweep), sweep.entries)
    assert [number for number, claim in enumerate(claims) if "Could not run" in claim.measured] == [4, 5]
    assert re.fullmatch(r"Not measured. Could not run: level 4, [^;]*128[^;]*; level 5, [^;]*", claims[5].measured)
    assert claims[5].verdict == "No result"


def test_the_cheapest_level_follows_the_tolerance(ladder):
    results = ladder([0.96, 0.95, 0.92, 0.86])
    assert levels.trade_sentence(results, 0).startswith("No level deeper than 0 is within 0 points")
    assert levels.trade_sentence(results, 0.01).startswith("Level 1, at 95.0%, is the cheapest within 1 point of")
    assert levels.trade_sentence(results, 0.04).endswith("4 MB instead of 64 MB, which saves 94% of the storage.")
    assert "is the best, and no deeper level is within 2 points" in levels.trade_sentence(ladder([0.8, 0.9, 0.7]), 0.02)


def test_times_from_different_machines_are_not_compared(ladder):
    results = ladder([0.96, 0.96, 0.95, 0.92])
    results[2] = results[2].model_copy(update={"machine": results[2].machine.model_copy(update={"cores": 999})})
    assert check_claims(WAVELET, results)[3].verdict == "Cannot tell"
    assert "processor time" not in levels.trade_sentence(results, 0.02)


@pytest.mark.parametrize("preset", papers())
def test_without_results_every_claim_is_listed_and_none_is_judged(preset):
    assert [claim.verdict for claim in check_claims(preset, [])] == ["No result"] * len(papers()[preset].claims)


def test_other_presets_claim_nothing():
    assert check_claims("fast", []) == []


def test_a_lead_holds_only_beyond_the_noise():
    good, poor = run(make_spec({"words": [128, 2], "level": 1, "pooling": "bow", "c": 10}))
    assert judge_lead(good, poor, "accuracy").holds is True
    assert judge_lead(poor, good, "accuracy").holds is False
    assert judge_lead(good, good, "accuracy").holds is None


@pytest.mark.parametrize(
    ("bossa", "expected"),
    [
        (0.5, ["Does not hold", "Does not hold"]),
        (0.71, ["Cannot tell", "Does not hold"]),
        (0.76, ["Holds", "Cannot tell"]),
        (0.95, ["Holds", "Holds"]),
    ],
)
def test_the_direction_and_the_size_of_a_lead_are_judged_apart(ladder, bossa, expected):
    settings = {"pooling": "bow", "c": 1}, {"pooling": "bossa", "c": 10, "bins": 6}
    bow, bossa = (
        result.model_copy(update={"config": result.config | {"level": 0, "wavelet": None, "words": 512} | own})
        for result, own in zip(ladder([0.7, bossa], same_mistakes=True), settings, strict=True)
    )
    assert [claim.verdict for claim in check_claims(IMAGES, [bow, bossa])[:2]] == expected
    elsewhere = bow.model_copy(update={"config": bow.config | {"level": 1}})
    assert check_claims(IMAGES, [elsewhere, bossa])[0].verdict == "No result"


def test_the_image_claims_compare_the_papers_c_values_and_then_equal_c():
    results = run(load_preset(IMAGES).override(level=1, words=512, bins=[2, 6]))
    accuracy = {(r.config["pooling"], r.config["bins"], r.config["c"]): percent(r.mean("accuracy")) for r in results}
    unequal, _, equal, _, choice = check_claims(IMAGES, results)
    assert accuracy["bow", None, 1] != accuracy["bow", None, 10]
    assert unequal.measured.startswith(f"{accuracy['bossa', 6, 10]} against {accuracy['bow', None, 1]}")
    assert equal.measured.startswith(f"{accuracy['bossa', 6, 10]} against {accuracy['bow', None, 10]}")

    by_bins = [result for result in results if result.config["c"] == "auto" and result.config["bins"]]
    wins = sum(
        (six.validation_accuracy, six.validation_map) > (two.validation_accuracy, two.validation_map)
        for two, six in zip(*(result.folds for result in by_bins), strict=True)
    )
    assert choice.holds == (wins > 2)
    bow, bossa = figures.penalty_figure(results, "accuracy", 512, 6).data
    assert bow.x == ("C = 1", "C = 10", "C by validation")
    assert percent(bossa.y[1]) == accuracy["bossa", 6, 10]


def test_both_wavelet_partitions_have_the_control_beside_the_wavelet():
    spec = wavelet_spec(FOUR_CLASSES, load_dataset(FOUR_CLASSES), control=True, growing=True)
    assert spec.grid["limit"] == [43, 85, 128]
    assert command_for(WAVELET, spec).endswith("brick,cat,coins,grass --wavelet bior2.2,resize --limit 43,85,128")
    results = run(spec.override(level=[0, 1, 2], words=16, step=24, limit=[85, 128]))
    whole = {(r.config["level"], r.config["wavelet"]): r for r in results if r.config["limit"] == 128}
    wavelet, control = figures.levels_figure(results, levels.MEASURES["storage"]).data
    assert control.y == tuple(whole[key].bytes["files"] / 1e6 for key in [(0, None), (1, "resize"), (2, "resize")])
    assert wavelet.y[0] == control.y[0] and wavelet.y[1] == whole[1, "bior2.2"].bytes["files"] / 1e6
    growth = figures.growth_figure(results, levels.MEASURES["vocabulary"]).data
    assert [line.name for line in growth] == ["Level 0", "Level 1", "Level 2", "Level 1, resize", "Level 2, resize"]
    assert growth[1].x == (85, 128)
    seconds = whole[1, "bior2.2"].seconds
    assert growth[1].y[1] == pytest.approx(seconds["reduce"] + seconds["describe"] + seconds["vocabulary"])
    assert check_claims(WAVELET, results)[-1].measured.startswith(
        f"{percent(whole[2, 'bior2.2'].mean('accuracy'))} against"
    )


def test_the_differences_name_this_data_and_any_changed_setting():
    spec = load_preset(VIDEO).override(dataset=FOUR_CLASSES, descriptor="sift", protocol="cv:2")
    plan = make_plan(spec)
    [partition] = plan.partitions.values()
    notes = " ".join(differences(VIDEO, spec, partition))
    assert "128 images of about 192×192 px in 4 classes" in notes
    assert "still images" in notes
    assert "departs from the preset: descriptor = sift; protocol = cv:2." in notes

    assert earlier_runs(VIDEO, FOUR_CLASSES) == []
    sweep = plan.save()
    assert (earlier_runs(VIDEO, FOUR_CLASSES), preset_of(sweep)) == ([sweep], VIDEO)
    assert earlier_runs(VIDEO, DatasetSpec()) == earlier_runs(IMAGES, FOUR_CLASSES) == []


def test_a_video_on_both_sides_would_be_counted():
    [partition] = make_plan(make_spec({"dataset": FOUR_CLASSES})).partitions.values()
    assert videos_on_both_sides(partition) == 0
    train, test = (np.flatnonzero(partition.parts[0] == part)[0] for part in (splits.TRAIN, splits.TEST))
    partition.items[train] = partition.items[test]
    assert videos_on_both_sides(partition) == 1


def test_claims_import_nothing_heavy():
    code = (
        "import sys; from bossa_core.papers import bossa, claims, wavelet; "
        "print([name for name in ('pandas', 'plotly', 'scipy', 'sklearn') if name in sys.modules])"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "[]"
