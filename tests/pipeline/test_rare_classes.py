"""Unequal classes are weighed, and balanced accuracy leads, in every interface."""

import csv
import json

import cv2
import numpy as np
import pytest
from skimage import data
from sklearn.pipeline import make_pipeline

from bossa_core import InputError, KernelSVM, LocalDescriptors, Pooler, compare, train
from bossa_core.analysis.comparisons import compare as paired
from bossa_core.analysis.conclusions import cautions, conclusion
from bossa_core.cli import main
from bossa_core.experiments.plan import make_plan
from bossa_core.experiments.spec import load_preset, make_spec
from bossa_core.export.html import html_report
from bossa_core.export.latex import latex_table
from bossa_core.export.rerun import rerun_command
from bossa_core.papers.catalogue import WAVELET, papers
from bossa_core.plots import figures, sweep_figures
from bossa_core.results import store

pytestmark = pytest.mark.filterwarnings("ignore:.*(unequal|Tiny).*")
CHEAP = {"pooling": "bow", "words": 8}


@pytest.fixture
def rare(tmp_path):
    """Makes a manifest of 240 crops of grass, of which every tenth has a faint scratch. Half are for testing."""
    rng, rows = np.random.default_rng(0), []
    for number in range(240):
        top, left = rng.integers(460, size=2)
        crop = data.grass()[top : top + 48, left : left + 48].copy()
        if number % 10 == 0:
            crop[20:23] //= 2
        cv2.imwrite(str(tmp_path / f"{number}.png"), crop)
        rows.append((f"{number}.png", "sound" if number % 10 else "scratched", "train" if number < 120 else "test"))

    def write(change=lambda *row: row):
        with (tmp_path / "rare.csv").open("w", newline="") as file:
            csv.writer(file).writerows([("path", "label", "split"), *(change(*row) for row in rows)])
        return tmp_path / "rare.csv"

    return write


def objectives(spec):
    return [(entry.config["metric"], entry.config["class_weight"]) for entry in make_plan(spec).sweep.entries]


def results_of(table):
    return store.results_of(store.load_sweep(table.attrs["sweep"]))


def test_auto_follows_the_training_labels_alone(rare):
    def flipped(part):
        return lambda path, label, split: (
            path,
            "ab"[int(path[:-4]) % 2] if split == part else "ab"[label < "so"],
            split,
        )

    assert objectives(make_spec({"dataset": rare(flipped("test")), **CHEAP})) == [("balanced_accuracy", "balanced")]
    assert objectives(make_spec({"dataset": rare(flipped("train")), **CHEAP})) == [("accuracy", "none")]


def test_options_and_the_papers_presets_override_auto(rare):
    spec = make_spec({"dataset": rare(), "metric": "map", "class_weight": "auto,balanced,none", **CHEAP})
    assert objectives(spec) == [("map", "balanced"), ("map", "none")]
    for preset in papers():
        assert set(objectives(load_preset(preset).override(dataset=str(rare())))) == {("accuracy", "none")}
    with pytest.raises(InputError, match="metric takes one value"):
        make_spec({"metric": "accuracy,map"})


def test_weights_find_the_rare_class_and_a_result_that_misses_it_is_named(rare):
    table = compare(rare(), c=0.1, class_weight=["auto", "none"], **CHEAP)
    weighed, plain = results = results_of(table)
    assert weighed.mean("balanced_accuracy") > 0.6
    assert (plain.mean("accuracy"), plain.mean("balanced_accuracy")) == (0.9, 0.5)
    assert (table.attrs["metric"], table.attrs["majority"]) == ("balanced_accuracy", 0.5)
    assert conclusion([plain]) == (
        "BoW reaches 50.0% balanced accuracy. BoW does not beat always answering sound, which scores 50.0%."
    )
    assert conclusion([plain], "accuracy").endswith("always answering sound, which scores 90.0%.")
    assert "No better than always answering sound (50.0% balanced accuracy): class weight none." in cautions(results)


def test_the_metric_leads_the_terminal_the_json_and_the_exports(rare, capsys):
    command = ["run", str(rare()), "--words", "8,16"]
    main([*command, "--json"])
    found = json.loads(capsys.readouterr().out)
    assert (found["metric"], found["majority"]) == ("balanced_accuracy", 0.5)
    assert "balanced accuracy" in found["conclusion"]
    for choice in found["choices"]:
        own = [each["folds"][0] for each in found["results"] if each["config"]["pooling"] == choice["pooling"]]
        assert choice["folds"][0]["validation_balanced_accuracy"] == max(f["validation_balanced_accuracy"] for f in own)
    main(command)
    text, sweep = capsys.readouterr().out, store.load_sweep(found["sweep"])
    assert "Balanced accuracy" in text.splitlines()[0]
    assert "Majority baseline" in text
    assert "Balanced accuracy against time" in html_report(sweep)
    assert "Configuration & Balanced accuracy" in latex_table(store.results_of(sweep), "")


@pytest.mark.parametrize("settings", [{}, {"metric": "accuracy", "class_weight": "none"}])
def test_the_estimator_and_a_model_agree_with_the_runner(rare, tmp_path, settings):
    [result] = results_of(compare(rare(), **CHEAP, **settings))
    paths, labels = (
        [tmp_path / f"{n}.png" for n in range(240)],
        ["sound" if n % 10 else "scratched" for n in range(240)],
    )
    order = [int(name[:-4]) for name in store.load_partition(result.partition).names]
    learned, tested = ([n for n in order if (n < 120) == side] for side in (True, False))
    pipeline = make_pipeline(LocalDescriptors(), Pooler("bow", words=8), KernelSVM(**settings))
    pipeline.fit([paths[n] for n in learned], [labels[n] for n in learned])
    model = train(rare(), **CHEAP, **settings)
    assert pipeline[-1].c_ == model.classifier.c == result.folds[0].c
    assert pipeline[-1].class_weight_ == model.config.class_weight == result.config["class_weight"]
    assert model.validation_score == result.mean(f"validation_{result.config['metric']}")
    values = pipeline.decision_function([paths[n] for n in tested])
    np.testing.assert_allclose(values, store.load_scores(result.id)[:, 1], atol=1e-3)


def test_every_score_chart_has_the_baseline_and_a_least_span(rare):
    real = results_of(compare(rare(), words=[8, 16], c=1))
    close = [
        each.model_copy(update={"folds": [each.folds[0].model_copy(update={"accuracy": 0.9 + number / 3000})]})
        for number, each in enumerate(real)
    ]
    drawn = [(figures.scores_figure(close, "accuracy"), "x"), (figures.cost_figure(close, "accuracy"), "y")]
    drawn += [(make(close, "accuracy"), "y") for make in (sweep_figures.effects_figure, sweep_figures.length_figure)]
    for figure, letter in drawn:
        assert np.ptp(figure.layout[f"{letter}axis"].range) >= 0.05
        assert figure.layout.shapes[-1][f"{letter}0"] == pytest.approx(0.9)
        assert figure.layout.annotations[-1].text == "Majority 90.0%"
    [cells] = sweep_figures.heat_map_figure(close, "accuracy", "words", "pooling").data
    assert cells.zmax - cells.zmin == pytest.approx(0.05)


def test_a_holdout_of_very_many_items_repeats_less_unless_told_otherwise():
    assert [make_spec({"protocol": "holdout:0.8"}).repeat_count(n) for n in (49_999, 50_000)] == [5, 2]
    assert make_spec({"protocol": "holdout:0.8", "repeats": 5}).repeat_count(50_000) == 5


def test_a_holdout_repeats_unless_told_otherwise():
    def folds(spec):
        return [len(partition.parts) for partition in make_plan(spec).partitions.values()]

    once = make_spec({"protocol": "holdout:0.5", "repeats": 1})
    assert folds(make_spec({"protocol": "holdout:0.5"})) == folds(load_preset(WAVELET)) == [5]
    assert (folds(once), folds(make_spec({"protocol": "cv:3"}))) == ([1], [3])
    assert "--repeats 1" in rerun_command(once)
    assert "repeats = 1" in once.to_toml()


@pytest.mark.parametrize(("metric", "baseline"), [("auc", 0.5), ("f1", 0)])
def test_a_verdict_compares_the_scores_that_the_results_show(rare, metric, baseline):
    table = compare(rare(), words=8, metric=metric)
    difference = paired(*results_of(table), metric).difference
    assert [difference.first, difference.second] == pytest.approx(table[metric].tolist())
    assert (table.attrs["metric"], table.attrs["majority"]) == (metric, baseline)
