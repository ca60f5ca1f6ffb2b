import shutil

import pytest

from bossa_core.datasets import cached_files, limits, saved
from bossa_core.errors import InputError
from tests.support.sample_files import images_named, labels, load, write_files, zipped

FILES = images_named("x/p1_a.png", "x/p1_b.png", "y/p2_a.png", "z/p3_a.png")


@pytest.fixture
def folder(tmp_path):
    return write_files(tmp_path / "scans", FILES)


def test_a_path_a_zip_and_an_uploaded_folder_give_the_same_dataset(folder):
    records = [
        saved.add_path(folder),
        saved.add_zip("scans.zip", zipped(FILES)),
        saved.add_folder((f"scans/{name}", content) for name, content in FILES.items()),
    ]
    cached_files.clear_cache()
    assert saved.list_saved() == records
    datasets = [load(record.id) for record in records]
    assert [dataset.name for dataset in datasets] == ["scans", "scans (2)", "scans (3)"]
    assert [list(labels(dataset)) for dataset in datasets] == [list(FILES)] * 3
    assert not any(record.offered for record in records)


def test_choices_are_kept_and_can_be_overridden(folder):
    record = saved.update(saved.add_path(folder).id, classes=["x", "y"], group=r"pattern:p\d")
    assert saved.update(record.id, offered=True) == record.model_copy(update={"offered": True})
    assert (load("scans").classes, load("scans").groups) == (["x", "y"], (0, 0, 1))
    assert load("scans", classes=("x", "z"), group="none").groups == (0, 1, 2)
    with pytest.raises(InputError, match="Unknown group"):
        saved.update(record.id, group="patients")


def test_the_id_survives_renaming_and_any_text_is_a_name(folder):
    record = saved.add_path(folder)
    name = "../<b>![x](http://127.0.0.1:9/x)</b>"
    saved.rename(record.id, name)
    assert load(record.id).name == load(name).name == name
    with pytest.raises(InputError, match="no dataset"):
        load("scans")


@pytest.mark.parametrize(("name", "message"), [("Tiles", "already"), ("FIRST", "already"), (" ", "1 to 200")])
def test_names_that_would_be_ambiguous_are_refused(folder, name, message):
    saved.add_path(folder, "first")
    with pytest.raises(InputError, match=message):
        saved.rename(saved.add_path(folder).id, name)


def test_removing_deletes_our_copies_and_none_of_the_users_files(folder, tmp_path, home):
    own_zip = write_files(tmp_path, {"own.zip": zipped(FILES)}) / "own.zip"
    for record in (saved.add_path(folder), saved.add_path(own_zip), saved.add_zip("up.zip", zipped(FILES))):
        load(record.id)
        saved.remove(record.id)
    assert saved.list_saved() == []
    assert not [path for path in home.rglob("*") if path.is_file() and b"IDAT" in path.read_bytes()]
    assert labels(load(folder)) == labels(load(own_zip)) == {name: name[0] for name in FILES}


def test_an_uploaded_folder_is_confined(folder, home):
    rows = f"path,label\na.png,in\n{folder / 'x/p1_a.png'},out\n".encode()
    record = saved.add_folder([*images_named("a.png", "../../escape.png").items(), ("manifest.csv", rows)])
    assert load(record.id).classes == ["in"]
    assert not list(home.parent.rglob("escape.png"))


def test_bad_additions_are_refused_and_leave_nothing(tmp_path, monkeypatch):
    with pytest.raises(InputError, match="no folder or file"):
        saved.add_path(tmp_path / "typo")
    with pytest.raises(InputError, match="not a zip"):
        saved.add_zip("a.zip", b"text")
    with pytest.raises(InputError, match="empty"):
        saved.add_folder([])
    monkeypatch.setattr(limits, "MAX_UPLOAD_BYTES", 10)
    with pytest.raises(InputError, match="the limit is"):
        saved.add_zip("a.zip", zipped(FILES))
    with pytest.raises(InputError, match="the limit is"):
        saved.add_folder(FILES.items())
    assert saved.list_saved() == []


def test_a_moved_folder_is_explained_and_a_damaged_record_hides_no_other(folder, home):
    record = saved.add_path(folder)
    write_files(home, {"datasets/saved-000000000000.json": "{"})
    assert saved.list_saved() == [record]
    shutil.rmtree(folder)
    with pytest.raises(InputError, match="scans is no longer at"):
        load(record.id)


def test_a_dataset_saved_before_there_were_label_rules_keeps_its_top_folders_as_classes(tmp_path, home):
    names = [f"{top}/{inner}/1.png" for top in ("x", "y") for inner in ("own", "web")]
    record = saved.add_path(write_files(tmp_path / "set", images_named(*names)))
    with pytest.raises(InputError, match="folder:2"):
        load(record.id)
    next(home.rglob(f"{record.id}.json")).write_text(record.model_dump_json(exclude={"label", "split"}))
    saved.update(saved.rename(record.id, "older").id, label="auto", offered=True)
    assert load("older").classes == ["x", "y"]
