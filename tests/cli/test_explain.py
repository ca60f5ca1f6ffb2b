"""`predict --explain` writes an overlay and a map for each image, and loses nothing."""

import numpy as np
import pytest
from PIL import Image

from bossa_core import load_model
from tests.support.planted import HEIGHT, WIDTH, crop, planted, png
from tests.support.sample_files import write_files


@pytest.fixture
def model(command, tmp_path):
    assert command("train", planted(tmp_path / "data", 8), "--words", 16, "--c", 10, "-o", tmp_path / "m.bossa")[0] == 0
    return tmp_path / "m.bossa"


def image(seed):
    return png(crop(np.random.default_rng(seed), marked=True)[0])


def test_every_image_gets_files_of_its_own_which_a_second_run_replaces(command, model, tmp_path):
    files = {name: image(seed) for seed, name in enumerate(["a/x.png", "b/X.png", "b/x-2.png", "c/x.v1.png"])}
    new, out = write_files(tmp_path / "new", files | {"blank.png": png(np.zeros((90, 90), np.uint8))}), tmp_path / "out"
    for _ in range(2):
        status, output, errors = command("predict", model, new, "--explain", out, "--json")
        assert status == 0
    assert "blank.png: There is no map" in errors
    stems = ["x", "X-3", "x-2", "x.v1"]
    assert {path.name for path in out.iterdir()} == {stem + ending for stem in stems for ending in (".png", ".npy")}
    written = {row["path"]: row["evidence"] for row in output["predictions"]}
    assert written[f"{new}/blank.png"] == []
    for (name, content), stem in zip(files.items(), stems, strict=True):
        assert written[f"{new}/{name}"] == [{"picture": f"{out}/{stem}.png", "map": f"{out}/{stem}.npy", "frame": None}]
        assert np.load(out / f"{stem}.npy") == pytest.approx(load_model(model).explain(content).values, abs=1e-8)
        with Image.open(out / f"{stem}.png") as picture:
            assert (picture.size, picture.mode) == ((WIDTH, HEIGHT), "RGB")


def test_a_turned_photograph_is_mapped_upright(command, model, tmp_path):
    (exif := Image.Exif())[0x0112] = 6
    Image.fromarray(crop(np.random.default_rng(0), marked=True)[0]).save(tmp_path / "turned.jpg", exif=exif)
    assert command("predict", model, tmp_path / "turned.jpg", "--explain", tmp_path / "out")[0] == 0
    assert np.load(tmp_path / "out" / "turned.npy").shape == (WIDTH, HEIGHT)


def test_no_input_and_no_other_file_is_replaced(command, model, tmp_path):
    new = write_files(tmp_path / "new", {"a.png": image(0), "b.png": image(1)})
    assert command("predict", model, new / "a.png", "--explain", tmp_path / "out")[0] == 0
    np.save(tmp_path / "out" / "b.npy", np.arange(3))
    before = {path: path.read_bytes() for path in tmp_path.glob("[no]*/*")}
    for source, folder, reason in [
        (new, new, "one of the images to classify"),
        (tmp_path / "out" / "a.png", tmp_path / "out", "one of the images to classify"),
        (tmp_path / "out" / "a.png", new, "is not a picture of evidence"),
        (new, tmp_path / "out", "is not a map of evidence"),
        (new, model, "is not a folder"),
    ]:
        status, _, errors = command("predict", model, source, "--explain", folder)
        assert status == 2
        assert reason in " ".join(errors.split())
    assert {path: path.read_bytes() for path in tmp_path.glob("[no]*/*")} == before
