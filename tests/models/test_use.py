"""From a stored result to a model, and from a model to labels that say when to doubt them."""

import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from skimage import data

import bossa_core
from bossa_core import InputError
from bossa_core.datasets.loader import load_dataset
from bossa_core.datasets.spec import DatasetSpec
from bossa_core.models import doubts
from bossa_core.models.uploads import BatchLimits, answer_uploads
from bossa_core.results import store
from bossa_core.storage.files import unpack_arrays
from tests.support.classroom_pages import hostile_manifest, imported_sweep
from tests.support.planted import crop, planted, png
from tests.support.sample_files import write_files, zipped

FORMAT_1 = Path(__file__).parents[1] / "formats" / "format1"
STRANGER = png(np.dstack([data.checkerboard()] * 3))


@pytest.fixture
def model(photographs, tmp_path):
    bossa_core.save_model(bossa_core.train(photographs, descriptor="colour", words=16), tmp_path / "m.bossa")
    return tmp_path / "m.bossa"


@pytest.mark.parametrize(
    "settings",
    [
        {"pooling": "bow", "level": 1, "kernel": "intersection", "seed": 3, "max_side": 64},
        {"pooling": "bossa", "channels": [{"bins": 2}, {"descriptor": "colour", "pooling": "vlad"}]},
    ],
)
def test_a_results_model_gives_the_results_scores(run, command, manifest, photographs, tmp_path, settings):
    [result] = run(manifest(), protocol="given+val", **settings)
    assert command("train", "--result", result.id[:6], "-o", tmp_path / "m.bossa")[0] == 0
    model, partition = bossa_core.load_model(tmp_path / "m.bossa"), store.load_partition(result.partition)
    assert model.config.record() == result.config
    tested = [(photographs / partition.names[image]).read_bytes() for image in partition.test_rows[1]]
    scores = [list(model.ask(content).scores.values()) for content in tested]
    np.testing.assert_allclose(scores, store.load_scores(result.id), atol=2e-3)


def test_a_result_is_trained_only_on_its_own_images_and_settings(run, command, photographs, tmp_path):
    [result] = run({"source": str(photographs), "classes": ["coffee", "rocket"]}, pooling="bow", protocol="cv:2")
    train = "train", "-o", tmp_path / "m.bossa", "--result"
    for words, reason in [
        (["nothing"], "no finished result"),
        ([""], "no finished"),
        ([result.id, "--words", 8], "words"),
    ]:
        status, _, errors = command(*train, *words)
        assert (status, reason in errors) == (2, True)
    moved = photographs.rename(tmp_path / "moved")
    with pytest.raises(InputError, match="no dataset, folder or file"):
        bossa_core.train(result=result.id)
    assert bossa_core.train(moved, result=result.id).classes == ["coffee", "rocket"]
    (moved / "rocket" / "03.png").write_bytes(STRANGER)
    with pytest.raises(InputError, match="has other images"):
        bossa_core.train(moved, result=result.id)


def test_an_imported_result_asks_for_a_copy_of_its_images(tmp_path, monkeypatch):
    result = imported_sweep(tmp_path, monkeypatch, images=False).entries[0].result
    with pytest.raises(InputError, match="name your copy"):
        bossa_core.train(result=result)
    assert bossa_core.train(hostile_manifest(tmp_path / "mine"), result=result).config.channels[0].extractor.level == 2


@pytest.mark.filterwarnings("ignore")
def test_results_of_an_outside_test_and_of_format_1_become_models(run, two_datasets, home):
    [result] = run(two_datasets[0], test=two_datasets[1], pooling="bow", corrupt="blur:1")
    assert len(bossa_core.train(result=result.id).labels) == 32
    shutil.copytree(FORMAT_1 / "home", home, dirs_exist_ok=True)
    assert bossa_core.train(result="4677").classes == ["brick", "cat", "coffee"]


@pytest.mark.filterwarnings("ignore")
def test_a_model_keeps_its_results_threshold(run, tmp_path):
    folder, rng = planted(tmp_path / "data", 20), np.random.default_rng(5)
    new = write_files(tmp_path / "new", {f"plain/{n}.png": png(crop(rng, marked=False)[0]) for n in range(20)})
    called = []
    for target in ("at_sensitivity", "at_specificity"):
        [result] = run(folder, pooling="bow", words=4, level=1, protocol="cv:2", positive="marked", **{target: 1})
        bossa_core.save_model(bossa_core.train(result=result.id), tmp_path / "m.bossa")
        called.append((bossa_core.predict(tmp_path / "m.bossa", new)["predicted"] == "marked").sum())
        assert bossa_core.evaluate(tmp_path / "m.bossa", new.parent / "data")["positive"] == "marked"
        store.delete_sweep(store.list_sweeps()[0].id)
    assert called[0] > called[1]


def test_the_csv_has_what_json_and_python_give(command, model, photographs, tmp_path):
    new = write_files(
        tmp_path / "new", {"other.png": STRANGER, "flat.png": png(np.zeros((4, 4), np.uint8)), "bad.png": b"x"}
    )
    shutil.copy(photographs / "rocket" / "01.png", new / "rocket.png")
    status, output, _ = command("predict", model, new, "--csv", tmp_path / "labels.csv", "--json")
    written, rows = pd.read_csv(tmp_path / "labels.csv", keep_default_na=False), output["predictions"]
    with pytest.warns(UserWarning, match="bad.png"):
        pd.testing.assert_frame_equal(written, bossa_core.predict(model, new), check_dtype=False)
    assert (status, list(written)[:5]) == (0, ["path", "predicted", "probability", "unsure", "reason"])
    assert list(written["reason"]) == [row["reason"] or "" for row in rows] == [doubts.BLANK, doubts.FAR, ""]
    assert list(written["unsure"]) == [row["unsure"] for row in rows] == [True, True, False]
    np.testing.assert_allclose(written.filter(like="p_"), [list(row["probabilities"].values()) for row in rows])
    np.testing.assert_allclose(written.filter(like="p_").sum(axis=1), 1)
    assert (written["predicted"][2], written["probability"][2]) == ("rocket", written["p_rocket"][2])


@pytest.mark.filterwarnings("ignore")
def test_a_low_probability_is_a_reason_to_be_unsure(tmp_path):
    rng = np.random.default_rng(0)
    files = {f"{'ab'[n % 2]}/{n}.png": png(crop(rng, marked=False)[0]) for n in range(80)}
    model = bossa_core.train(write_files(tmp_path / "data", files), words=8, level=1, near_copies=False)
    answers = [model.ask(png(crop(rng, marked=False)[0])) for _ in range(20)]
    near = [answer for answer in answers if answer.reason != doubts.FAR]
    assert [answer.reason for answer in near] == [
        doubts.IMPROBABLE if each.probability < 0.6 else None for each in near
    ]
    assert doubts.IMPROBABLE in {answer.reason for answer in near}


@pytest.mark.parametrize(
    ("text", "labels"),
    [
        ("path,label\nrocket/02.png,rocket\ngone.png,rocket\ncoffee/01.png,\n", ["rocket", ""]),
        ("\ufeffFile;Class\r\nrocket\\02.png;new\r\ncoffee\\01.png;coffee\r\n", ["new", "coffee"]),
        ("image\nrocket/02.png\ncoffee/01.png\n", ["rocket", "coffee"]),
    ],
)
@pytest.mark.filterwarnings("ignore:Skipped")
def test_a_manifest_is_labelled_in_its_order(model, photographs, text, labels):
    table = bossa_core.predict(model, write_files(photographs, {"new.csv": text.encode()}) / "new.csv")
    assert (list(table["path"]), list(table["label"])) == (["rocket/02.png", "coffee/01.png"], labels)
    assert list(table["predicted"]) == ["rocket", "coffee"]
    assert list(table.attrs["skipped"]) == ["gone.png"] * ("gone" in text)


def test_a_zip_is_labelled_and_a_table_among_its_images_adds_no_row(model, tmp_path):
    new = write_files(
        tmp_path / "new", {"a.png": STRANGER, "list.txt": "a.png\n", "z.zip": zipped({"in/b.png": STRANGER})}
    )
    table = bossa_core.predict(model, sorted(new.iterdir()))
    assert (list(table["path"]), "label" in table) == ([f"{new}/a.png", f"{new}/z.zip/in/b.png"], False)


def test_the_csv_replaces_no_manifest_and_is_never_taken_for_one(command, model, manifest, photographs):
    listing = manifest()
    before = listing.read_bytes()
    assert (command("predict", model, listing, "--csv", listing)[0], listing.read_bytes()) == (2, before)
    listing.unlink()
    for _ in range(2):
        assert command("predict", model, photographs / "rocket", "--csv", photographs / "labels.csv")[0] == 0
    assert len(load_dataset(DatasetSpec(source=str(photographs))).images) == 48


def test_a_model_of_format_1_says_what_it_lacks(command, tmp_path):
    files = (
        FORMAT_1 / "model.bossa",
        FORMAT_1 / "query.jpg",
        write_files(tmp_path, {"other.png": STRANGER}) / "other.png",
    )
    _, _, errors = command("predict", *files, "--csv", tmp_path / "labels.csv")
    table = pd.read_csv(tmp_path / "labels.csv")
    assert (table["predicted"][0], table["unsure"][0], table["probability"].isna().all()) == ("brick", False, True)
    assert "no probabilities" in errors and "Train it again" in errors


def test_a_model_file_holds_a_few_numbers_of_each_images_looks_and_no_name(model, photographs):
    looks = {name: array.shape for name, array in unpack_arrays(model).items() if name.startswith("looks")}
    assert looks == {"looks.whitening": (39, 39), "looks.points": (48, 39), "looks.reach": (1,)}
    assert b".png" not in model.read_bytes() and str(photographs.parent).encode() not in model.read_bytes()


def test_uploads_are_labelled_like_files_and_bad_ones_are_named(model, photographs):
    loaded, rocket = bossa_core.load_model(model), (photographs / "rocket" / "01.png").read_bytes()
    archive = zipped({"a/x.png": rocket, "__MACOSX/._x.png": b"", "notes.txt": "", "../y.png": rocket, "z.png": b"x"})
    uploads = [("x.png", rocket), ("x.png", STRANGER), ("new.ZIP", archive)]
    answers, skipped = answer_uploads(loaded, uploads, BatchLimits())
    assert list(answers) == ["x.png", "x.png (2)", "new.ZIP/a/x.png"]
    assert sorted(file.path for file in skipped) == ["new.ZIP/../y.png", "new.ZIP/z.png"]
    assert [answer.unsure for answer in answers.values()] == [False, True, False]
    expected = bossa_core.predict(loaded, photographs / "rocket" / "01.png")["probability"][0]
    assert answers["new.ZIP/a/x.png"].probability == pytest.approx(expected)
    for most, reason in [(BatchLimits(files=3), "4 files"), (BatchLimits(unpacked_bytes=99), "Unpacked")]:
        with pytest.raises(InputError, match=reason):
            answer_uploads(loaded, uploads, most)
    assert "ran out" in answer_uploads(loaded, uploads[:1], BatchLimits(seconds=-1)).skipped[0].reason


def test_a_radiograph_model_doubts_flowers_and_not_new_radiographs(real_data, tmp_path):
    files = sorted(real_data.glob("xray/*/*"))
    (tmp_path / "known.csv").write_text("path,label\n" + "".join(f"{f},{f.parent.name}\n" for f in files[::3]))
    with pytest.warns(UserWarning, match="unequal"):
        model = bossa_core.train(tmp_path / "known.csv", preset="fast")
    assert bossa_core.predict(model, sorted(real_data.glob("flowers17/*/*.jpg"))[::17])["unsure"].mean() >= 0.9
    assert bossa_core.predict(model, files[1::6])["unsure"].mean() <= 0.1
