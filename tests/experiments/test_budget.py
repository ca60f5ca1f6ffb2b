"""A search within a budget: what it plans, that it is honest, and that it stops and continues."""

import logging
import time

import numpy as np
import pytest
from scipy.ndimage import gaussian_filter

from bossa_core import InputError, auto, load_model
from bossa_core.best_search import find_best, shortfall
from bossa_core.classify.classifier import Problem, train
from bossa_core.experiments.plan import make_plan, plan_again
from bossa_core.experiments.spec import make_spec
from bossa_core.export.rerun import rerun_command, shared_spec
from bossa_core.results import store
from bossa_core.storage.places import data_folder


def textures(n, seed=0):
    """Grey 20 px noise that is blurred a little more along one axis or the other, and which axis that is."""
    rng, labels = np.random.default_rng(seed), np.arange(n) % 2
    images = np.array([gaussian_filter(rng.normal(size=(20, 20)), (0.8, 1.0)[:: 1 - 2 * label]) for label in labels])
    return (128 + 90 * images).clip(0, 255).astype(np.uint8), labels


def write_split(path, images, labels):
    parts = {"train": slice(0, 60), "val": slice(60, 80), "test": slice(80, None)}
    arrays = {"images": images, "labels": labels}
    np.savez(path, **{f"{part}_{kind}": each[rows] for part, rows in parts.items() for kind, each in arrays.items()})
    return path


def planned(dataset, budget, **settings):
    return make_plan(make_spec({"dataset": dataset, "budget": budget} | settings))


def results(plan):
    return [entry.result for entry in plan.sweep.entries]


def descriptors(plan):
    return {channel.extractor.descriptor for config in plan.configs.values() for channel in config.channels}


def test_a_larger_budget_extends_the_plan_whatever_the_machine(photographs, monkeypatch):
    short = planned(photographs, 4)
    longer = planned(photographs, short.sweep.next_budget)
    assert results(longer)[: len(results(short))] == results(short) != results(longer)
    assert planned(photographs, 1000).sweep.next_budget is None
    monkeypatch.setenv("BOSSA_THREADS", "7")
    (data_folder() / "pace.json").write_text("9")
    assert results(plan_again(longer.save())) == results(longer)
    assert rerun_command(shared_spec(longer.sweep)).startswith("bossa-lab auto DATASET --budget")


def test_channels_suit_the_images_and_surf_comes_only_on_request(photographs, tmp_path):
    grey = write_split(tmp_path / "grey.npz", *textures(120))
    assert descriptors(planned(grey, 1000)) == {"patch", "colour", "rootsift"}
    assert descriptors(planned(photographs, 1000)) == {"patch", "colour", "rootsift", "opponentsift"}
    assert descriptors(planned(photographs, 1, descriptor="surf")) == {"patch", "surf"}
    with pytest.raises(InputError, match="chooses words itself"):
        planned(photographs, 60, words=8)


def test_a_set_too_large_for_the_budget_is_sampled(tmp_path):
    large = write_split(tmp_path / "large.npz", *textures(1500))
    assert {config.limit for config in planned(large, 4).configs.values()} == {250}
    assert {config.limit for config in planned(large, 600).configs.values()} == {None}


def test_greedy_weights_join_channels_that_help_and_leave_out_noise():
    rng, labels = np.random.default_rng(0), np.arange(200) % 2
    views = [rng.normal(size=(200, 2)) + shift * labels[:, None] for shift in (1, 0, 1)]
    matrices = [((view[:, None] - view) ** 2).sum(axis=2).astype(np.float32) for view in views]
    problem = Problem(matrices, labels, np.arange(200), np.arange(200) % 3, 2, exponential=True)
    assert train(problem, 1, "greedy")[1].shares.tolist() == [0.5, 0, 0.5]


def test_test_labels_have_no_say_and_the_model_is_the_choice(tmp_path):
    images, labels = textures(160)
    flipped = np.r_[labels[:80], 1 - labels[80:]]
    true = auto(write_split(tmp_path / "true.npz", images, labels), budget=600, output=tmp_path / "best.bossa")
    false = auto(write_split(tmp_path / "false.npz", images, flipped), budget=600)
    chosen = true.attrs["chosen"]
    assert chosen["config"] == false.attrs["chosen"]["config"]
    assert chosen["auc"] == pytest.approx(1 - false.attrs["chosen"]["auc"]) and chosen["auc"] > 0.85
    validation = {row.id: row.folds[0]["validation_auc"] for row in true.itertuples()}
    assert (
        validation[chosen["result"]] == max(validation.values()) <= validation[true.attrs["cheapest"]["result"]] + 0.01
    )
    model, [fold] = load_model(tmp_path / "best.bossa"), store.load_result(chosen["result"]).folds
    assert len(model.channels) == (sum(each.weight > 0 for each in fold.channels) or 1)
    assert model.validation_score == pytest.approx(fold.score("validation_auc"), abs=1e-3)


def test_random_labels_give_chance():
    images, labels = textures(300)
    table = auto(images, np.random.default_rng(1).permutation(labels), budget=600, protocol="cv:2")
    low, high = table.attrs["chosen"]["intervals"]["auc"]
    assert low < 0.5 < high


def test_out_of_time_it_answers_from_what_is_done_and_later_repeats_nothing(tmp_path, caplog):
    plan = planned(write_split(tmp_path / "grey.npz", *textures(120)), 600)
    assert find_best(plan, time.monotonic() - 601).chosen.candidates == 1
    assert "Time ran out" in shortfall(plan)[0]
    with caplog.at_level(logging.INFO, "bossa_core"):
        assert find_best(plan, time.monotonic()).chosen.candidates == len(results(plan))
    assert [record.args[0] for record in caplog.records if record.msg == "Computed %s"] == results(plan)[1:]
    assert not shortfall(plan)
