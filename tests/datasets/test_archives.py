import stat
import zipfile

import numpy as np
import pytest

from bossa_core.datasets import cached_files, limits
from bossa_core.datasets.decode.pixels import read_pixels
from bossa_core.errors import InputError
from tests.support.sample_files import encoded, images_named, labels, load, picture, reasons, write_files, zipped

PAIR = images_named("x/a.png", "y/b.png")


@pytest.fixture
def archive(tmp_path):
    return lambda content: write_files(tmp_path, {"set.zip": content}) / "set.zip"


def test_names_as_windows_and_macos_write_them(archive):
    files = images_named("set\\x\\a.png", "./set/x/A.png", "set/cafe###/b.png", "set/caf%/c.png")
    # Neither name is flagged as UTF-8: the first is macOS's decomposed form, and the second is Windows's code page.
    content = zipped(files).replace(b"cafe###", "cafe\u0301s".encode()).replace(b"caf%", "café".encode("cp437"))
    assert list(labels(load(archive(content)))) == ["café/c.png", "cafés/b.png", "x/A.png", "x/a.png"]


def test_nothing_is_written_or_followed_outside_the_archive(archive, tmp_path):
    link = zipfile.ZipInfo("x/link.png")
    link.external_attr = (stat.S_IFLNK | 0o777) << 16
    escapes = images_named("../up.png", f"{tmp_path.as_posix()}/absolute.png", "C:/drive.png")
    dataset = load(archive(zipped({**PAIR, **escapes, link: "../../secret.png"})))
    assert list(labels(dataset)) == list(PAIR)
    assert set(reasons(dataset)) == {*escapes, "x/link.png"}
    assert [path.name for path in tmp_path.iterdir()] == ["set.zip"]


def test_a_manifest_in_an_archive_reads_only_the_archive(archive, tmp_path):
    secret = (write_files(tmp_path, images_named("secret.png")) / "secret.png").as_posix()
    climbing = "../" * 12 + secret.lstrip("/")
    rows = f"path,label\n../x/a.png,one\n..\\Y\\b.png,two\n{secret},two\n{climbing},two\nD:\\z.png,two\n"
    dataset = load(archive(zipped({**PAIR, "lists/manifest.csv": rows})))
    assert dataset.classes == ["one", "two"]
    assert [file.reason for file in dataset.skipped] == ["its path leads outside the archive"] * 3


def test_a_damaged_member_is_named_and_the_rest_load(archive):
    content = zipped({**PAIR, "y/bad.png": b"original bytes"}).replace(b"original bytes", b"modified bytes")
    assert reasons(load(archive(content))) == {"y/bad.png": "it is damaged inside the archive"}


def test_unusable_archives_are_refused(archive):
    content = zipped(PAIR)
    with pytest.raises(InputError, match="cut off"):
        load(archive(content[:-60]))
    flags = content.index(b"PK\x01\x02") + 8
    with pytest.raises(InputError, match="password"):
        load(archive(content[:flags] + b"\x01" + content[flags + 1 :]))


@pytest.mark.parametrize(("limit", "message"), [("MAX_FILES", "more than 1 files"), ("MAX_UNPACKED_BYTES", "Unpacked")])
def test_archives_past_a_limit_are_refused_before_unpacking(archive, monkeypatch, limit, message):
    monkeypatch.setattr(limits, limit, 1)
    with pytest.raises(InputError, match=message):
        load(archive(zipped(PAIR)))
    assert not list(cached_files.generated_folder().iterdir())


def test_a_replaced_zip_is_unpacked_afresh(archive):
    for seed in (1, 2):
        [image] = load(archive(zipped({"x/a.bmp": encoded(picture(seed), "BMP")}))).images
        np.testing.assert_array_equal(read_pixels(image, colour=True, max_side=64), picture(seed))
    assert len(list(cached_files.generated_folder().glob("*/*"))) == 1


def test_the_cache_counts_and_clears_unpacked_files_and_a_run_survives_that(archive):
    large = picture(width=900, height=900)
    [image] = load(archive(zipped({"x/a.bmp": encoded(large, "BMP")}))).images
    size = cached_files.cache_size()
    cached_files.clear_cache()
    assert size - cached_files.cache_size() >= large.nbytes
    assert not image.path.exists()
    np.testing.assert_array_equal(read_pixels(image, colour=True, max_side=900), large)


def test_a_cache_that_cannot_be_written_stops_zips_but_not_folders(archive, tmp_path, home):
    (home / "cache").write_text("in the way")
    with pytest.raises(InputError, match=r"Cannot unpack set\.zip"):
        load(archive(zipped(PAIR)))
    assert load(write_files(tmp_path / "folder", PAIR)).classes == ["x", "y"]
