"""A page remembers its dataset, offers none that cannot be read, and gives advice that its viewer can follow."""

import shutil
import sys

import pytest

from bossa_core.datasets import saved
from bossa_core.datasets.loader import load_dataset
from bossa_core.datasets.spec import DatasetSpec
from bossa_core.errors import InputError
from bossa_core.serving.viewers import Viewer
from tests.support.app import address, choose, errors, named, opened, press, text
from tests.support.classroom_pages import photo, scans
from tests.support.sample_files import write_files


def offered(page):
    return named(opened(page).selectbox, "Dataset").options


@pytest.mark.parametrize("page", ["datasets", "papers", "how_it_works", "search"])
def test_a_reload_keeps_the_dataset(page, tmp_path):
    record = saved.add_path(scans(tmp_path))
    app = choose(opened(page), "Dataset", record.id)
    assert named(opened(page, **address(app)).selectbox, "Dataset").value == record.id
    assert "source" not in address(choose(app, "Dataset", "tiles"))


def test_a_link_opens_only_a_dataset_of_the_viewers_list(become, tmp_path):
    record = saved.add_path(scans(tmp_path))
    assert "not available here" in errors(opened("datasets", source=record.path))
    become("visitor")
    app = opened("datasets", source=record.id)
    assert "not available here" in errors(app) and not app.metric
    assert named(press(app, "Go on without it").selectbox, "Dataset").value == "tiles"


def test_a_dataset_that_cannot_be_read_is_offered_only_where_it_can_be_mended(tmp_path):
    folder = write_files(tmp_path / "broken", {"a/1.jpg": b"no image", "b/2.jpg": b"nor this"})
    record = saved.add_path(folder)
    assert "do not offer this dataset" in text(opened("datasets", source=record.id))
    assert "broken" in offered("datasets") and "broken" not in offered("papers")

    write_files(folder, {"a/1.jpg": photo(1), "b/2.jpg": photo(2)})
    assert not errors(opened("datasets", source=record.id))
    with pytest.raises(InputError):  # Other choices than its own say nothing about it.
        load_dataset(DatasetSpec(source=record.id, classes=("x", "y")))
    assert "broken" in offered("papers")

    shutil.move(folder, tmp_path / "away")
    assert "no longer at" in errors(opened("datasets", source=record.id))
    assert "broken" not in offered("papers")
    shutil.move(tmp_path / "away", folder)
    assert "broken" in offered("papers")


def test_a_page_names_its_controls_and_no_option_of_the_command_line(tmp_path):
    flat = write_files(tmp_path / "flat", {f"{'cat' if n % 2 else 'dog'}_{n}.jpg": photo(n) for n in range(8)})
    shown = errors(opened("datasets", source=saved.add_path(flat).id))
    assert "Say which is the class on the Datasets page" in shown and "--" not in shown


def test_advice_on_settings_says_where_they_are(become, monkeypatch):
    monkeypatch.setattr("bossa_core.serving.allowance.MAX_SECONDS", 0)
    become("visitor")
    assert errors(press(opened("papers"), "Reproduce")).endswith("items. The Sweeps page has those settings.")
    assert errors(opened("")).endswith("or a limit on the items.")


def test_how_it_works_advises_only_its_own_sliders(tmp_path):
    app = opened("how_it_works", step="words", source=saved.add_path(scans(tmp_path)).id)
    named(app.select_slider, "Words (M)").set_value(128)
    app.file_uploader[0].set_value(("mine.jpg", photo(1), "image/jpeg"))
    assert errors(named(app.slider, "Wavelet level").set_value(3).run()).endswith("a lower level.")


def test_only_the_owner_is_sent_to_pip(monkeypatch, request):
    from bossa_core.datasets.decode.pixels import decode

    monkeypatch.setitem(sys.modules, "pillow_heif", None)
    content = (request.config.rootpath / "tests/datasets/portrait.heic").read_bytes()
    with pytest.raises(InputError) as raised:
        decode(content, "portrait.heic", colour=True, max_side=64, scales=None)
    for message in (str(raised.value), 'It needs an extra. In the project\'s folder: pip install ".[networks]"'):
        assert "pip install" in Viewer("owner", True).redact(message)
        assert Viewer("ana", False).redact(message).rstrip(".").endswith("extra. Ask the owner to install it")
