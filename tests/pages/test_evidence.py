"""Mistakes, Search and How it works show why a class was chosen."""

import re

import numpy as np
import pytest

from bossa_core.datasets.cached_files import clear_cache
from bossa_core.experiments.partition_images import partition_images
from bossa_core.jobs import board
from bossa_core.models import fold_models
from bossa_core.models.files import load_model
from bossa_core.progress import no_progress
from bossa_core.results import store
from tests.support.app import choose, errors, figure, named, opened, press, text, unescaped, work
from tests.support.classroom_pages import imported_sweep, keep_model, run


def captions(app):
    assert not errors(app)
    return "\n".join(unescaped(image.caption) for each in app.get("image") for image in each.proto.imgs)


def with_words(app):
    return captions(named(app.toggle, "The words that weigh most").set_value(True).run())


def test_a_mistake_is_explained_by_its_own_fold_which_a_worker_fits(become):
    sweep = run(level=1, words=32, c=10)
    become("visitor")
    app = opened("mistakes", sweep=sweep.id)
    score = re.search(r"score (\S+)<small", "".join(each.value for each in app.html))
    choose(app, "View", "evidence")
    assert not board.queue("quick") + board.queue("long")
    assert "Evidence for" not in captions(press(app, "Show the evidence"))
    truth, predicted = (named(app.selectbox, label) for label in ("True class", "Predicted class"))
    shown = captions(work(app))
    assert f"Evidence for {predicted.value}, score {score[1]}" in shown
    assert f"Evidence for {truth.value}, score" in shown
    assert "which did not learn from this image" in text(app)
    assert re.search(r"SIFT word \d+: \+", with_words(app))


@pytest.mark.parametrize(
    "settings",
    [
        {"protocol": "holdout:0.3", "repeats": 2, "pooling": "fisher", "solver": "map"},
        {"protocol": "cv:2", "repeats": 2, "pooling": "bossa", "shots": 3},
        {"protocol": "given", "pooling": "bow", "channels": [{}, {"descriptor": "colour"}], "weights": "learned"},
    ],
    ids=str,
)
def test_a_fold_fitted_again_without_the_cache_gives_the_stored_scores(manifest, photographs, settings):
    sweep = run(dataset=manifest() if settings["protocol"] == "given" else photographs, words=8, **settings)
    [result] = store.results_of(sweep)
    partition, scores = store.load_partition(result.partition), store.load_scores(result.id)
    images, (folds, tested) = partition_images(sweep, partition), partition.test_rows
    clear_cache()
    plan = fold_models.plan_fold(sweep, result.id, int(folds[-1]))
    fold_models.fit_fold(plan, no_progress)
    model, learned = load_model(plan.path), fold_models.training_images(plan, images)
    assert len(model.labels) == len(learned)
    for row in np.flatnonzero(folds == folds[-1]):
        assert images[tested[row]] not in learned
        again = fold_models.decision_again(plan, model, images[tested[row]], scores[row])
        assert again.scores == pytest.approx(scores[row], abs=2e-3)
    with pytest.raises(fold_models.InputError, match="other scores than the stored ones"):
        fold_models.decision_again(plan, model, images[tested[-1]], scores[-1] + 0.2)
    clear_cache()
    assert not plan.is_fitted


def test_a_visitors_limits_hold_for_fitting_a_fold(become, monkeypatch):
    sweep = run(level=2, words=8, c=1)
    become("visitor")
    monkeypatch.setattr("bossa_core.serving.allowance.MAX_SECONDS", 0)
    app = press(opened("mistakes", sweep=sweep.id, view="evidence"), "Show the evidence")
    assert "visitors may use 0 s" in errors(app)
    assert not board.queue("quick") + board.queue("long")


def test_a_result_without_its_images_or_of_another_engine_says_that_it_has_no_map(tmp_path, monkeypatch):
    imported = imported_sweep(tmp_path, monkeypatch, images=True)
    assert "no map: it needs the dataset's own images" in text(opened("mistakes", sweep=imported.id, view="evidence"))
    sweep = run(level=2, words=8, c=1)
    store.save_sweep(sweep.model_copy(update={"engine": 1}))
    assert "no map: another release" in errors(opened("mistakes", sweep=sweep.id, view="evidence"))


def test_search_maps_the_predicted_class_or_any_other_and_shows_its_words():
    keep_model()
    app = opened("search")
    assert f"Evidence for {figure(app, 'Predicted class')}, score" in captions(app)
    assert "Evidence for grass, score -" in captions(choose(app, "Evidence for", "grass"))
    assert re.search(r"SIFT word \d+: \+", with_words(app))


def test_how_it_works_decides_on_an_image_that_its_svm_did_not_see():
    app = opened("how_it_works", step="evidence")
    assert "trained on 71 images" in text(app)
    assert "Evidence for grass, score -" in captions(choose(app, "Evidence for", "grass"))
    assert re.search(r"SIFT word \d+: \+", captions(app))
