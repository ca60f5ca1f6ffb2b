"""Entries, depths and patterns that must cost no more than themselves."""

import os
import re
import sys
from pathlib import Path

import pytest

from bossa_core.datasets.loader import load_files
from bossa_core.errors import InputError
from tests.support.sample_files import images_named, labels, load, reasons, warning, write_files, zipped

NAMES = ("x/a.png", "x/b.png", "y/a.png")
DEEP = "d/" * 1100
on_linux = pytest.mark.skipif(sys.platform != "linux", reason="needs links and long paths")


@pytest.fixture
def folder(tmp_path):
    return write_files(tmp_path / "set", images_named(*NAMES))


@on_linux
@pytest.mark.parametrize(
    "links",
    [
        {"x/self.png": "self.png"},
        {"self": "self"},
        {"x/one": "two", "x/two": "one"},
        {"x/through": "a.png/b"},
        {"x/long": "n" * 300},
        {"z": "unmounted"},
    ],
)
def test_a_bad_link_loses_only_itself_and_is_named(folder, links):
    for name, target in links.items():
        (folder / name).symlink_to(target)
    dataset = load(folder)
    assert tuple(labels(dataset)) == NAMES
    assert reasons(dataset).keys() == links.keys()
    assert all("cannot be opened" in reason for reason in reasons(dataset).values())
    assert [len(found) for found in load_files([folder])] == [len(NAMES), len(links)]


@on_linux
def test_an_unreadable_table_loses_only_itself_unless_it_is_the_manifest(folder, monkeypatch):
    (folder / "notes.csv").write_text("path,label\n")
    really_open = Path.open

    def refusing(path, *arguments, **options):  # File modes do not stop root, which runs these tests in CI.
        if path.suffix == ".csv":
            raise PermissionError(13, "Permission denied")
        return really_open(path, *arguments, **options)

    monkeypatch.setattr(Path, "open", refusing)
    assert warning(load(folder), "notes.csv (it cannot be read (Permission denied")
    (folder / "manifest.csv").symlink_to("manifest.csv")
    with pytest.raises(InputError, match=r"Cannot read manifest\.csv"):
        load(folder)


@on_linux
def test_folders_nested_too_deeply_are_named_and_the_rest_is_read(folder):
    levels = [folder / "x" / DEEP[: 2 * depth] for depth in range(1, 1101)]
    try:
        for level in levels:
            level.mkdir()
        dataset = load(folder)
        with pytest.raises(InputError, match="more than 100 folders deep"):
            load(levels[0])
    finally:
        os.removedirs(levels[-1])  # pytest's own clean-up recurses.
    assert tuple(labels(dataset)) == NAMES
    assert ["more than 100 folders deep" in reason for reason in reasons(dataset).values()] == [True]


def test_a_zip_nested_too_deeply_is_refused_with_the_cause(tmp_path):
    (tmp_path / "deep.zip").write_bytes(zipped(images_named(*(DEEP + name for name in NAMES))))
    with pytest.raises(InputError, match="more than 100 folders deep"):
        load(tmp_path / "deep.zip")


def test_a_manifest_row_nested_too_deeply_is_skipped(folder):
    (folder / "manifest.csv").write_text(f"path,label\nx/a.png,x\ny/a.png,y\n{DEEP}a.png,y\n")
    assert "more than 100 folders deep" in reasons(load(folder))[f"{DEEP}a.png"]


@pytest.mark.parametrize(
    ("pattern", "cause"),
    [
        (r"^(\w+_?)+-\d+", "fits none|takes too long"),
        (r"^(\w|\w\w)+$", "takes too long"),
        ("a{99999999}", "1,000 times"),
    ],
)
def test_a_pattern_that_would_never_end_is_refused(tmp_path, monkeypatch, pattern, cause):
    monkeypatch.setattr("bossa_core.datasets.layouts.rules._PATTERN_SECONDS", 0.1)
    write_files(tmp_path, images_named(*(f"{label}/{'patient_scan_left_' * 4}1.png" for label in "xy")))
    with pytest.raises(InputError, match=f"{re.escape(pattern)}.*({cause})"):
        load(tmp_path, group=f"pattern:{pattern}")
