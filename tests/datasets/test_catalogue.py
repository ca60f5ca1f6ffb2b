import functools
import hashlib
import http.server
import socket
import subprocess
import sys
import threading
from collections import Counter
from types import SimpleNamespace

import numpy as np
import pytest

from bossa_core.datasets import cached_files
from bossa_core.datasets.builtin import catalogue, tiles
from bossa_core.datasets.builtin.downloads import download_folder
from bossa_core.datasets.decode.pixels import read_pixels
from bossa_core.datasets.loader import load_dataset
from bossa_core.datasets.spec import DatasetSpec
from bossa_core.errors import Cancelled, InputError
from tests.support.sample_files import load, picture, write_files
from tests.support.small_flowers import COUNT, publish_flowers


def test_tiles_has_twelve_classes_of_four_regions():
    dataset = load("tiles")
    assert Counter(image.label for image in dataset.images) == dict.fromkeys(dataset.classes, 32)
    assert Counter(dataset.groups) == dict.fromkeys(range(48), 8)
    assert {(image.width, image.height) for image in dataset.images} == {(192, 192)}
    assert (dataset.skipped, dataset.cautions) == ((), ())
    assert all(label in dataset.credit for label in dataset.classes)


def test_a_view_shows_no_pixel_of_another_quadrant():
    photograph = picture(width=451, height=300)
    edited = 255 - photograph
    edited[:150, 226:] = photograph[:150, 226:]
    unchanged = [
        np.array_equal(*pair) for pair in zip(*(tiles.make_views(p, 0) for p in (photograph, edited)), strict=True)
    ]
    assert unchanged == [False] * 8 + [True] * 8 + [False] * 16


def test_tiles_are_made_again_the_same_even_by_two_processes_at_once():
    first = load("tiles")
    cached_files.clear_cache()
    assert read_pixels(first.images[0], colour=True, max_side=192).shape == (192, 192, 3)
    cached_files.clear_cache()
    script = "from bossa_core.datasets.loader import *; assert len(load_dataset(DatasetSpec()).images) == 384"
    rivals = [subprocess.Popen([sys.executable, "-c", script]) for _ in range(2)]
    assert [rival.wait() for rival in rivals] == [0, 0]
    first.images[5].path.write_bytes(b"")
    assert load("tiles") == first


@pytest.fixture
def published(tmp_path):
    return publish_flowers(tmp_path)


class Handler(http.server.SimpleHTTPRequestHandler):
    """Hangs up halfway through a file, as often as the server's `drops` says."""

    def copyfile(self, source, output):
        content = source.read()
        self.server.drops -= 1
        output.write(content[: len(content) // 2] if self.server.drops >= 0 else content)


@pytest.fixture
def server(tmp_path, published, monkeypatch):
    """Serves `published` on the loopback interface, and points the catalogue at it."""
    handler = functools.partial(Handler, directory=tmp_path)
    with http.server.HTTPServer(("127.0.0.1", 0), handler) as running:
        running.drops = 0
        monkeypatch.setattr("pooch.core.time", SimpleNamespace(sleep=lambda seconds: None))
        threading.Thread(target=running.serve_forever, args=(0.01,), daemon=True).start()
        files = [
            {"name": name, "bytes": len(content), "sha256": hashlib.sha256(content).hexdigest()}
            for name, content in published.items()
        ]
        changes = {"url": f"http://127.0.0.1:{running.server_port}/", "files": files, "images_per_class": 3}
        monkeypatch.setitem(catalogue.records(), "flowers17", catalogue.records()["flowers17"] | changes)
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        yield running
        running.shutdown()


@pytest.fixture
def offline(server):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        port = closed.getsockname()[1]
    catalogue.records()["flowers17"]["url"] = f"http://127.0.0.1:{port}/"


def readiness():
    return {entry.name: entry.is_ready for entry in catalogue.entries()}


def test_the_catalogue_says_what_would_be_downloaded():
    assert [(entry.name, entry.download_bytes // 10**6) for entry in catalogue.entries()] == [
        ("tiles", 0),
        ("flowers17", 60),
    ]
    assert readiness() == {"tiles": True, "flowers17": False}


def test_flowers_is_downloaded_once_with_its_three_splits(server, published, tmp_path):
    reports = []
    dataset = load_dataset(DatasetSpec(source="flowers17"), lambda *report: reports.append(report))
    size = len(published["17flowers.tgz"])
    assert ("Downloading 17flowers.tgz", size, size) in reports
    by_number = {image.width: index for index, image in enumerate(dataset.images)}
    assert [dataset.images[by_number[n]].label for n in (1, 3, 4, COUNT)] == [
        "Daffodil",
        "Daffodil",
        "Snowdrop",
        "Pansy",
    ]
    assert [split[by_number[1]] for split in dataset.splits] == ["train", "test", "val"]
    assert [Counter(split) for split in dataset.splits] == [{"train": 17, "val": 17, "test": 17}] * 3
    (tmp_path / "17flowers.tgz").unlink()
    cached_files.clear_cache()
    assert readiness()["flowers17"]
    assert load("flowers17") == dataset


def test_a_wrong_download_is_refused_and_not_kept(server, tmp_path):
    (tmp_path / "17flowers.tgz").write_bytes(b"<html>Please log in</html>")
    with pytest.raises(InputError, match="wrong checksum"):
        load("flowers17")
    (tmp_path / "17flowers.tgz").unlink()
    with pytest.raises(InputError, match="answered 404"):
        load("flowers17")
    assert not list(download_folder("flowers17").iterdir())


def test_a_dropped_download_is_tried_again_and_is_not_called_offline(server):
    server.drops = 7
    with pytest.raises(InputError, match="the connection broke off, in 4 attempts"):
        load("flowers17")
    assert not list(download_folder("flowers17").iterdir())
    assert len(load("flowers17").images) == COUNT
    assert server.drops < 0


def test_a_cancelled_download_leaves_nothing(server):
    def cancel(stage, done, total):
        if done:
            raise Cancelled

    with pytest.raises(Cancelled):
        load_dataset(DatasetSpec(source="flowers17"), cancel)
    assert not list(download_folder("flowers17").iterdir())


def test_offline_the_message_says_where_to_put_the_files_and_that_works(offline, published):
    folder = download_folder("flowers17")
    with pytest.raises(InputError, match=r"offline.*17flowers\.tgz and datasplits\.mat") as refusal:
        load("flowers17")
    assert str(folder) in str(refusal.value)
    write_files(folder, published | {"datasplits.mat": b"wrong"})
    with pytest.raises(InputError, match=r"datasplits\.mat has the wrong checksum"):
        load("flowers17")
    write_files(folder, published)
    assert len(load("flowers17").images) == COUNT
