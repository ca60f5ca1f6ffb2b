import shutil

import pytest

import bossa_core
from bossa_core.datasets.loader import load_dataset
from bossa_core.datasets.spec import DatasetSpec
from bossa_core.errors import InputError
from bossa_core.results import store
from bossa_core.storage.places import data_folder

QUICK = ("--words", 8, "--pooling", "bow", "--c", 1)


def contents(folder):
    return {file: file.read_bytes() for file in folder.rglob("*") if file.is_file()}


def zipped(folder, name):
    return shutil.make_archive(str(name), "zip", folder)


@pytest.mark.parametrize("spelling", ["list.csv", "rocket/../list.csv", "link.csv"])
@pytest.mark.parametrize("source", ["list.csv", "."])
def test_predictions_never_replace_the_manifest(command, manifest, photographs, source, spelling):
    (photographs / "link.csv").symlink_to(manifest())
    before = contents(photographs)
    status, _, errors = command("run", photographs / source, *QUICK, "--predictions", photographs / spelling)
    assert status == 2 and "is not a table of predictions" in errors
    assert contents(photographs) == before
    assert store.list_sweeps() == []


@pytest.mark.parametrize("name", ["p.csv", "manifest.csv", "rocket/test.csv"])
def test_predictions_in_the_datasets_folder_never_become_its_manifest(command, photographs, tmp_path, name):
    def read(source):
        dataset = load_dataset(DatasetSpec(source=str(source)))
        return [(image.name, image.label) for image in dataset.images], dataset.cautions, dataset.skipped

    before = read(photographs)
    first, again = (command("run", photographs, *QUICK, "--predictions", photographs / name, "--json") for _ in "12")
    assert first[0] == again[0] == 0 and first[1]["results"] == again[1]["results"]
    assert read(photographs) == read(zipped(photographs, tmp_path / "packed")) == before
    assert "As listed" not in load_dataset(DatasetSpec(source=str(photographs))).description

    text = (photographs / name).read_text(encoding="utf-8")
    (photographs / name).write_text(text.replace(",", ";"), encoding="utf-16")
    assert read(photographs) == before
    with pytest.raises(InputError, match="predictions"):
        read(photographs / name)


def test_a_report_or_bundle_replaces_only_its_own_kind(command, photographs, tmp_path):
    folder = tmp_path / "out"
    archive = zipped(photographs, folder / "images")
    sweep = command("run", archive, *QUICK, "--json")[1]["sweep"]
    (folder / "index.html").write_text("<title>My page</title>")
    for word, name in [("report", "r.HTML"), ("export", "b.zip"), ("export", "bundle")] * 2:
        assert command(word, sweep, "-o", folder / name)[0] == 0
    before = contents(folder)
    for word, name, reason in [
        ("export", "images.zip", "is not a bundle"),
        ("export", "b.tar", "End its name with .zip"),
        ("report", "fig.pdf", "End its name with .html"),
        ("report", "index.html", "is not a report"),
        ("report", "bundle", "is not a report"),
        ("report", ".", "it is a folder"),
        ("report", "b.zip/r.html", "is not a folder"),
    ]:
        status, _, errors = command(word, sweep, "-o", folder / name)
        assert status == 2 and reason in errors
    assert contents(folder) == before


@pytest.mark.parametrize("name", ["rocket/01.png", "rocket/new.png", "rocket/scan", "settings", "list.csv"])
def test_a_model_replaces_no_input_and_training_does_not_begin(command, manifest, photographs, name):
    manifest()
    shutil.copy(photographs / "rocket/01.png", photographs / "rocket/scan")
    (photographs / "settings").write_text("seed = 1")
    before = contents(photographs)
    status, _, errors = command("train", photographs, "--spec", photographs / "settings", "-o", photographs / name)
    assert status == 2 and errors.startswith("Cannot write")
    assert contents(photographs) == before
    assert not contents(data_folder())


def test_save_model_replaces_only_a_model(photographs, tmp_path):
    model, path = bossa_core.train(photographs, words=8, c=1), tmp_path / "m.bossa"
    path.touch()
    for _ in range(2):
        bossa_core.save_model(model, path)
    assert bossa_core.load_model(path).classes == model.classes
    shutil.copy(photographs / "rocket/01.png", path)
    with pytest.raises(InputError, match="is not a model"):
        bossa_core.save_model(model, path)
    assert path.read_bytes() == (photographs / "rocket/01.png").read_bytes()
