"""The Datasets page's preview, and the controls that correct it."""

from bossa_core.datasets import saved
from tests.support.app import choose, errors, figure, named, opened, press, text
from tests.support.sample_files import images_named, write_files

NAMES = [f"{view}/{kind}/p{n}.png" for view in ("front", "side") for kind in ("ant", "bee", "fly") for n in (1, 2)]


def page_of(folder):
    record = saved.add_path(write_files(folder, images_named(*NAMES)))
    return record.id, choose(opened("datasets"), "Dataset", record.id)


def test_an_ambiguous_layout_is_settled_by_an_offer_and_previewed_before_it_is_saved(tmp_path):
    source, app = page_of(tmp_path / "insects")
    assert "could be front, side" in errors(app)
    assert app.dataframe[0].value["File"][0] == NAMES[0]
    press(app, "Folder 2")
    choose(app, "Split", "folder")
    choose(app, "Groups", "pattern")
    named(app.text_input, "Groups pattern").set_value(r"p\d").run()
    assert app.dataframe[0].value.iloc[-1].tolist() == ["side/fly/p2.png", "fly", "2", "train"]
    assert saved.get(source).label == "auto"
    press(app, "Apply")
    record = saved.get(source)
    assert (record.label, record.group, record.split) == ("folder:2", r"pattern:p\d", "folder:1")
    assert (errors(app), figure(app, "Classes")) == ("", "3")


def test_a_rule_that_does_not_work_is_explained_and_never_saved(tmp_path):
    source, app = page_of(tmp_path / "insects")
    choose(app, "Label", "pattern")
    named(app.text_input, "Label pattern").set_value("wasp").run()
    assert "fits none of the files" in errors(app)
    press(app, "Apply")
    assert saved.get(source).label == "auto"
    assert "Not applied yet" in text(app)
