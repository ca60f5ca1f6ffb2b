"""Every release must still open what earlier ones stored. Each folder here holds the samples of one format."""

import json
import shutil
from pathlib import Path

import pytest

from bossa_core.evaluation.metrics.registry import METRICS
from bossa_core.evaluation.predictions import Predictions
from bossa_core.experiments.partition_images import partition_images
from bossa_core.experiments.spec import make_spec
from bossa_core.export.bundles import import_bundle
from bossa_core.export.html import html_report
from bossa_core.export.privacy import shared_partition
from bossa_core.export.thumbnails import stored_thumbnails, thumbnails
from bossa_core.models.files import load_model, save_model
from bossa_core.results import store


@pytest.fixture(params=sorted(Path(__file__).parent.glob("format*")), ids=lambda folder: folder.name)
def samples(request):
    return request.param


def expected(samples):
    return json.loads((samples / "expected.json").read_bytes())


def check_the_stored_sweep(samples):
    (sweep,) = store.list_sweeps()
    results = store.results_of(sweep)
    assert (sweep.name, sweep.notes) == ("Sample", "Level 5 is too deep, and fails.")
    assert len(make_spec(sweep.spec).configs()) == len(sweep.entries) == 4
    assert {result.id: result.mean("accuracy") for result in results} == pytest.approx(expected(samples)["accuracy"])
    assert ["level 5" in reason.lower() for reason in store.failures_of(sweep).values()] == [True] * 2
    partition = store.load_partition(results[0].partition)
    assert (partition.classes, len(partition.names)) == (["brick", "cat", "coffee"], 24)
    folds, images = partition.test_rows
    for result in results:
        for number, fold in enumerate(result.folds):
            own = images[folds == number]
            again = Predictions(
                store.load_scores(result.id)[folds == number], partition.labels[own], partition.items[own]
            )
            assert (
                METRICS["accuracy"].compute(again),
                METRICS["map"].compute(again),
                len(fold.channels),
            ) == pytest.approx((fold.accuracy, fold.map, 2))
    assert "What each channel adds" in html_report(sweep)
    return partition


def test_a_stored_home_opens(samples, home):
    shutil.copytree(samples / "home", home, dirs_exist_ok=True)
    check_the_stored_sweep(samples)


def test_a_stored_bundle_opens(samples):
    assert import_bundle((samples / "bundle.zip").read_bytes()).new_results == 2
    assert len(stored_thumbnails(check_the_stored_sweep(samples).id)) == 24


def test_a_stored_model_gives_the_scores_that_it_gave(samples):
    answer = load_model(samples / "model.bossa").ask((samples / "query.jpg").read_bytes())
    assert answer.scores == pytest.approx(expected(samples)["query"], abs=0.02)  # JPEG decoders differ slightly.
    assert (answer.label, answer.matches[0].path) == ("brick", "brick/quadrant1_view1.jpg")


def test_a_stored_model_can_be_saved_again_without_its_names(samples, tmp_path):
    save_model(model := load_model(samples / "model.bossa"), tmp_path / "again")
    assert b"quadrant" not in (tmp_path / "again").read_bytes()
    again = load_model(tmp_path / "again")
    assert (again.names, again.trained_on) == (model.names, "the whole dataset")


@pytest.mark.parametrize("named", [True, False])
def test_a_stored_partition_finds_its_images_without_drawing_folds(samples, home, monkeypatch, named):
    shutil.copytree(samples / "home", home, dirs_exist_ok=True)
    monkeypatch.delattr("bossa_core.evaluation.splits.deal")
    (sweep,) = store.list_sweeps()
    partition = store.load_partition(sweep.entries[0].partition)
    wanted = shared_partition(partition, names=named)
    assert [image.name for image in partition_images(sweep, wanted)] == partition.names
    assert len(thumbnails(sweep, wanted, range(24))) == 24


def test_format_1_keeps_its_metric_weights_and_repeats_when_it_is_run_again(home):
    first = Path(__file__).parent / "format1"
    shutil.copytree(first / "home", home, dirs_exist_ok=True)
    (sweep,) = store.list_sweeps()
    spec, model = make_spec(sweep.spec), load_model(first / "model.bossa")
    configs = [each.config for each in (*sweep.entries, *store.results_of(sweep))]
    configs += [config.record() for config in (*spec.configs(), model.config)]
    assert {(config["metric"], config["class_weight"]) for config in configs} == {("accuracy", "none")}
    assert model.validation_score == model.validation_accuracy
    assert spec.override(protocol="holdout:0.5").repeat_count() == 1
