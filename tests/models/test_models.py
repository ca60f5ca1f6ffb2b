import shutil

import cv2
import numpy as np
import pytest

import bossa_core
from bossa_core.errors import InputError
from bossa_core.results import store
from bossa_core.storage.files import pack_arrays, unpack_arrays

SETTINGS = [
    {"pooling": "bossa", "descriptor": "huesift", "level": 1, "pyramid": 1},
    {"pooling": "fisher", "solver": "map"},
    {"pooling": "bow", "channels": [{"kernel": "intersection"}, {"descriptor": "colour", "pooling": "vlad"}]},
]


@pytest.mark.parametrize("settings", SETTINGS)
def test_a_loaded_model_gives_the_scores_of_the_comparison(run, manifest, photographs, tmp_path, settings):
    listing = manifest(lambda path, label, split: (path, label, split.replace("val", "train")))
    [result] = run(listing, **settings)
    partition, tested = store.load_partition(result.partition), tmp_path / "tested"
    tested.mkdir()
    queries = [
        shutil.move(photographs / partition.names[image], tested / f"{image}.png") for image in partition.test_rows[1]
    ]
    listing.unlink()
    bossa_core.save_model(bossa_core.train(photographs, words=16, **settings), tmp_path / "model")
    shutil.rmtree(photographs)
    model = bossa_core.load_model(tmp_path / "model")
    scores = [list(model.ask(query.read_bytes()).scores.values()) for query in queries]
    np.testing.assert_allclose(scores, store.load_scores(result.id), atol=2e-3)


def test_train_predict_and_search(command, photographs, tmp_path):
    model, rocket, cat = tmp_path / "m.bossa", photographs / "rocket" / "01.png", photographs / "chelsea" / "02.png"
    assert command("train", photographs, "--words", 32, "--descriptor", "huesift", "--c", 100, "-o", model)[0] == 0
    video = cv2.VideoWriter(str(tmp_path / "cat.avi"), cv2.VideoWriter.fourcc(*"MJPG"), 25, (80, 80))
    for _ in range(20):
        video.write(cv2.imread(str(cat)))
    video.release()
    (tmp_path / "empty.jpg").touch()
    status, output, errors = command("predict", model, rocket, tmp_path / "empty.jpg", tmp_path / "cat.avi", "--json")
    assert (status, [row["label"] for row in output["predictions"]]) == (0, ["rocket", "chelsea"])
    assert "empty.jpg" in errors
    matches = command("search", model, rocket, "--top", 3, "--json")[1]["matches"]
    assert (matches[0]["path"], matches[0]["distance"]) == ("rocket/01.png", pytest.approx(0, abs=1e-4))
    assert matches[0]["distance"] < matches[1]["distance"] <= matches[2]["distance"]
    assert command("train", photographs, "--level", "0,1", "-o", model)[0] == 2


@pytest.mark.parametrize(
    ("renamed", "numbers", "words"),
    [
        ({}, {0, 1, 2}, "the training and validation parts of the given split"),
        ({"val": "unused"}, {0, 1}, "the training part of the given split"),
        ({"test": "train"}, {0, 1, 3}, "the training part of the given split"),  # Comparisons then test on "val".
    ],
)
def test_training_leaves_out_what_comparisons_test_on(manifest, renamed, numbers, words):
    model = bossa_core.train(manifest(lambda path, label, split: (path, label, renamed.get(split, split))), words=8)
    assert {int(name[-6:-4]) % 4 for name in model.names} == numbers
    assert (len(model.labels), model.trained_on) == (12 * len(numbers), words)


def test_the_test_part_is_trained_on_when_asked_for(command, manifest, tmp_path):
    train = "train", manifest(), "--words", 8, "-o", tmp_path / "m.bossa"
    assert "36 images from the training and validation parts" in "".join(command(*train)[1:])
    assert "48 images from the whole dataset, including" in "".join(command(*train, "--all-images")[1:])
    listing = manifest(lambda path, label, split: (path, label, "test" if label == "rocket" else split))
    with pytest.raises(InputError, match="no training image of the class 'rocket'"):
        bossa_core.train(listing, words=8)
    assert len(bossa_core.train(listing, words=8, all_images=True).labels) == 48


def test_file_names_leave_the_machine_only_when_asked_for(command, photographs, tmp_path, monkeypatch):
    query = (photographs / "rocket" / "01.png").rename(photographs / "rocket" / "patient-4711.png")
    bare, named = tmp_path / "bare.bossa", tmp_path / "named.bossa"
    command("train", photographs, "--words", 16, "-o", bare)
    command("train", photographs, "--words", 16, "-o", named, "--names")
    assert b"patient-4711" not in bare.read_bytes()

    def nearest(model):
        _, output, errors = command("search", model, query, "--json")
        return output["matches"][0]["path"], "--names" in errors

    bare = bare.rename(tmp_path / "moved.bossa")
    assert nearest(bare) == ("rocket/patient-4711.png", False)
    monkeypatch.setenv("BOSSA_HOME", str(tmp_path / "another machine"))
    assert nearest(bare) == ("image 48", True)
    assert nearest(named) == ("rocket/patient-4711.png", False)
    with pytest.raises(InputError, match="came without"):
        bossa_core.save_model(bossa_core.load_model(bare), named, names=True)


def test_a_damaged_or_newer_model_is_refused(photographs, tmp_path):
    bossa_core.save_model(bossa_core.train(photographs, words=8), path := tmp_path / "model")
    content, arrays = path.read_bytes(), unpack_arrays(path)
    arrays["json"] = np.frombuffer(arrays["json"].tobytes().replace(b'"format": 2', b'"format": 3'), np.uint8)
    for broken, message in ((content[:-900], "damaged"), (b"", "damaged"), (pack_arrays(arrays), "Upgrade")):
        path.write_bytes(broken)
        with pytest.raises(InputError, match=message):
            bossa_core.load_model(path)
