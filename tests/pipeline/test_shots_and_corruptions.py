import shutil

import cv2
import numpy as np
import pytest

from bossa_core.analysis.comparisons import compare
from bossa_core.analysis.conclusions import conclusion
from bossa_core.analysis.selection import select
from bossa_core.datasets.loader import load_dataset
from bossa_core.datasets.spec import DatasetSpec
from bossa_core.errors import InputError
from bossa_core.experiments.plan import make_plan
from bossa_core.experiments.spec import make_spec
from bossa_core.features.corruption import corrupt
from bossa_core.pipeline import scores
from bossa_core.results import store
from bossa_core.storage.files import content_id


def test_more_shots_add_training_items_and_keep_the_test_items(manifest):
    [partition] = make_plan(make_spec({"dataset": manifest()})).partitions.values()
    [fold] = partition.folds
    few, more = (partition.folds_with(shots)[0] for shots in (2, 5))
    assert np.bincount(partition.labels[few.train]).tolist() == [2] * 4
    assert {*few.train} < {*more.train} < {*fold.train}
    assert few.test.tolist() == more.test.tolist() == fold.test.tolist()
    assert len(fold.validation) > len(few.validation) == 0


def test_few_shots_score_as_a_dataset_of_only_those_items(run, manifest):
    few, whole = run(manifest(), shots=[3, "all"], pooling="bossa")
    assert [few.config["shots"], whole.config["shots"]] == [3, None]
    assert compare(whole, few, "accuracy").difference.groups == 12
    partition = store.load_partition(few.partition)
    drawn = {partition.names[index] for index in partition.folds_with(3)[0].train}
    listed = manifest(lambda path, label, split: (path, label, split) if path in drawn or split == "test" else ())
    [alone] = run(listed, pooling="bossa")
    np.testing.assert_allclose(store.load_scores(few.id), store.load_scores(alone.id), atol=1e-4)


def test_more_shots_than_a_class_has_are_refused(photographs):
    with pytest.raises(InputError, match="only 9 training items, too few for 10 shots"):
        make_plan(make_spec({"dataset": photographs, "shots": 10}))


@pytest.mark.parametrize(
    ("corruption", "settings"),
    [
        ("noise:30", {"level": 1, "pooling": "bossa"}),
        ("blur:2", {"max_side": 60, "pooling": "vlad", "solver": "map"}),
        ("jpeg:5", {"pooling": "bow", "channels": [{}, {"level": 1}]}),
    ],
)
def test_a_corruption_scores_as_test_files_that_were_corrupted(run, two_datasets, tmp_path, corruption, settings):
    home, away = two_datasets
    for file in away.glob("*/*.png"):
        cv2.imwrite(str(file), cv2.imread(str(file), cv2.IMREAD_GRAYSCALE))
    clean, corrupted = run(home, test=away, corrupt=["none", corruption], **settings)
    shutil.copytree(away, spoilt := tmp_path / "spoilt")
    for image in load_dataset(DatasetSpec(source=str(spoilt))).images:
        pixels = cv2.imread(str(image.path), cv2.IMREAD_GRAYSCALE)
        cv2.imwrite(str(image.path), corrupt(pixels, corruption, int(content_id(image.digest), 16)))
    [expected] = run(home, test=spoilt, **settings)
    np.testing.assert_allclose(store.load_scores(corrupted.id), store.load_scores(expected.id), atol=1e-3)
    assert np.abs(store.load_scores(corrupted.id) - store.load_scores(clean.id)).max() > 0.01
    assert corrupted.folds[0].channels == expected.folds[0].channels


def test_corruptions_share_their_training_and_validation(run, photographs, monkeypatch):
    trained, train = [], scores.train
    monkeypatch.setattr(scores, "train", lambda *given, **more: trained.append(1) or train(*given, **more))
    results = run(photographs, pooling="bow", corrupt="none,noise:20,blur:50", protocol="cv:2")
    assert (len(results), len(trained)) == (3, 2)
    first, *others = (store.load_values(result.id).validation_scores for result in results)
    assert all(np.array_equal(first, other) for other in others)


def test_noise_has_its_sigma_in_grey_and_in_colour():
    grey = np.full((200, 200), 128, np.uint8)
    noisy = corrupt(grey, "noise:10", 1)
    assert (noisy.mean(), noisy.std()) == pytest.approx((128, 10), abs=0.2)
    assert np.array_equal(corrupt(np.dstack([grey] * 3), "noise:10", 1), np.dstack([noisy] * 3))
    assert not np.array_equal(noisy, corrupt(grey, "noise:10", 2))


def test_corruptions_have_one_spelling():
    assert make_spec({"corrupt": "Noise: 10.0, noise:10, blur:0, none"}).grid["corrupt"] == ["noise:10", "none"]


@pytest.mark.parametrize("text", ["noise", "noise:", "noise:-1", "noise:nan", "jpeg:0", "jpeg:7.5", "fog:1", "none:1"])
def test_a_corruption_that_is_not_understood_is_refused(text):
    with pytest.raises(InputError, match="noise:SIGMA"):
        make_spec({"corrupt": text})


def test_no_choice_is_made_among_shots_or_corruptions(run, photographs):
    results = run(photographs, pooling="bow", words=[8, 16], shots=[3, 6], corrupt="noise:40,noise:5", protocol="cv:2")
    selections = select(results)
    assert [selection.candidates for selection in selections] == [2] * 4
    assert conclusion(results).startswith("With 6 shots and noise:5 on the test images: BoW")
