"""Nothing learned sees a test image, and the same seed gives the same scores."""

import csv
import shutil

import cv2
import numpy as np
import pytest
from skimage import data

from bossa_core.analysis.selection import select
from bossa_core.experiments.spec import load_preset
from bossa_core.results import store
from bossa_core.storage import cache

JOINED = {
    "channels": [{"pooling": "fisher", "words": 4}, {"descriptor": "colour"}],
    "pooling": "bossa",
    "weights": "learned",
}


def scores(results):
    return [store.load_scores(result.id) for result in results]


def test_random_labels_score_at_chance_even_with_every_file_twice(run, tmp_path):
    rng = np.random.default_rng(0)
    for number in range(160):
        top, left = rng.integers(450, size=2)
        (folder := tmp_path / "random" / "abcd"[number % 4]).mkdir(parents=True, exist_ok=True)
        cv2.imwrite(str(folder / f"{number}.png"), data.camera()[top : top + 60, left : left + 60])
        shutil.copy(folder / f"{number}.png", folder / f"{number} copy.png")
    results = run(tmp_path / "random", words=64, c=1000, repeats=2)
    assert [0.15 < result.mean("accuracy") < 0.35 for result in results] == [True, True]


@pytest.mark.parametrize("settings", [{"kernel": "chi2,linear"}, {"solver": "map"}, JOINED])
def test_replacing_test_images_changes_no_other_test_images_score(run, manifest, photographs, settings):
    before = scores(run(manifest(), **settings))
    for number in ("03", "07", "11"):
        cv2.imwrite(str(photographs / "astronaut" / f"{number}.png"), data.camera()[int(number) :, :300])
    for old, new in zip(before, scores(run(manifest(), **settings)), strict=True):
        np.testing.assert_array_equal(old[3:], new[3:])
        assert (old[:3] != new[:3]).any()


def choices(results):
    chosen = [[result.config for result in selection.chosen] for selection in select(results)]
    return chosen, [(fold.c, fold.validation_accuracy) for result in results for fold in result.folds]


def test_test_labels_change_no_chosen_parameter(run, manifest):
    grid = {"words": "8,16", "bins": "2,4", "select": True}
    honest = run(manifest(), **grid)
    swap = {"astronaut": "rocket", "rocket": "astronaut", "chelsea": "coffee", "coffee": "chelsea"}
    relabelled = run(
        manifest(lambda path, label, split: (path, swap[label] if split == "test" else label, split)), **grid
    )
    assert choices(honest) == choices(relabelled)
    assert honest[0].mean("accuracy") > relabelled[0].mean("accuracy")


@pytest.mark.slow
def test_flowers_test_labels_change_no_chosen_parameter(run, real_data, tmp_path):
    with (real_data / "flowers17_split1.csv").open() as file:
        rows = [[real_data / row["path"], row["label"], row["split"]] for row in csv.DictReader(file)]
    tested = [row for row in rows if row[2] == "test"]
    for row, label in zip(tested, [row[1] for row in reversed(tested)], strict=True):
        row[1] = label
    with (tmp_path / "shuffled.csv").open("w", newline="") as file:
        csv.writer(file).writerows([["path", "label", "split"], *rows])
    grid = load_preset("bossa-2011-images").grid | {"level": 2, "c": "auto"}
    honest, shuffled = (run(path, **grid) for path in (real_data / "flowers17_split1.csv", tmp_path / "shuffled.csv"))
    assert choices(honest) == choices(shuffled)
    assert select(honest)[0].mean("accuracy") > 0.55 > 0.15 > select(shuffled)[0].mean("accuracy")


@pytest.mark.parametrize("settings", [{"pooling": "bow,bossa,soft,vlad", "level": "0,1"}, JOINED])
def test_scores_depend_on_neither_threads_nor_the_cache(run, photographs, home, monkeypatch, settings):
    monkeypatch.setenv("BOSSA_THREADS", "1")
    first = scores(run(photographs, **settings))
    shutil.rmtree(home / "results")
    cached = scores(run(photographs, **settings))
    shutil.rmtree(home / "results")
    cache.clear()
    monkeypatch.setenv("BOSSA_THREADS", "5")
    np.testing.assert_array_equal(first, cached)
    np.testing.assert_array_equal(first, scores(run(photographs, **settings)))
    assert (first[0] != scores(run(photographs, seed=1, **settings))[0]).any()


def test_a_configuration_scores_the_same_alone_as_in_a_sweep(run, home):
    # At this step a draw for 4 words comes from a band of each image, and one for 300 from the whole.
    settings = {"limit": 96, "step": 3, "protocol": "cv:2", "pooling": "bow", "c": 10, "sample": 50}
    together = scores(run("tiles", words="4,300", **settings))
    for words, expected in zip((4, 300), together, strict=True):
        shutil.rmtree(home / "results")
        cache.clear()
        np.testing.assert_array_equal(scores(run("tiles", words=words, **settings))[0], expected)
