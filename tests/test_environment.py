"""Variables as people write them, a home that cannot be written, and a file too large to import."""

import os
import shutil
import subprocess
import sys
import tracemalloc

import pytest

import bossa_core
from bossa_core.results import store
from bossa_core.results.machine import usable_memory
from bossa_core.storage import cache
from bossa_core.threads import thread_count


@pytest.mark.parametrize(
    ("text", "size"),
    [("4", 4e9), ("4GB", 4e9), (" 4 g ", 4e9), (".5", 5e8), ("500MB", 5e8), ("2GiB", 2**31), ("1T", 1e12)],
)
def test_sizes_are_understood_with_or_without_a_unit(monkeypatch, text, size):
    monkeypatch.setenv("BOSSA_MEMORY_GB", text)
    monkeypatch.setenv("BOSSA_CACHE_GB", text)
    assert usable_memory() == cache.size_limit() == size


@pytest.mark.parametrize("text", ["", " ", "all", "Auto"])
def test_a_blank_number_of_threads_or_all_means_every_core(monkeypatch, text):
    monkeypatch.delenv("BOSSA_THREADS", raising=False)
    cores = thread_count()
    monkeypatch.setenv("BOSSA_THREADS", text)
    assert thread_count() == cores


@pytest.mark.parametrize(
    ("name", "text"),
    [
        *(("BOSSA_MEMORY_GB", text) for text in ("lots", "0", "-1", "nan", "1,5")),
        *(("BOSSA_CACHE_GB", text) for text in ("inf", "50%")),
        *(("BOSSA_THREADS", text) for text in ("two", "0", "1.5")),
        ("BOSSA_PUBLIC_URL", "lab.example.org"),
        ("BOSSA_HOME", __file__),
    ],
)
def test_a_bad_value_is_refused_by_name(command, photographs, monkeypatch, name, text):
    monkeypatch.setenv(name, text)
    status, _, errors = command("run", photographs)
    assert (status, errors.startswith(f"{name} is {text!r}, and must be")) == (2, True)
    with pytest.raises(bossa_core.InputError, match=name):
        bossa_core.compare(photographs)


@pytest.mark.skipif(os.name == "nt", reason="It needs sparse files")
def test_a_file_too_large_to_import_is_not_read(command, tmp_path):
    with (huge := tmp_path / "huge.zip").open("wb") as file:
        file.truncate(2_100_000_000)
    tracemalloc.start()
    status, _, errors = command("import", huge)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert (status, "the limit is 2,000 MB" in errors) == (2, True)
    assert peak < 500_000_000
    assert "is not a file" in command("import", tmp_path)[2]


@pytest.mark.skipif(os.name == "nt", reason="It needs POSIX permissions")
def test_commands_that_only_read_work_on_a_read_only_home(run, photographs, home, tmp_path):
    # Root writes anywhere, unless it gives that right up.
    unprivileged = ["setpriv", "--bounding-set=-dac_override"] if os.geteuid() == 0 else []
    if unprivileged and not shutil.which("setpriv"):
        pytest.skip("Run as root, it needs setpriv")
    run(photographs, level=1, c=10)
    sweep = store.list_sweeps()[0].id
    subprocess.run(["chmod", "-R", "a-w", home], check=True)

    def call(*words):
        arguments = [*unprivileged, sys.executable, "-m", "bossa_core", *words]
        return subprocess.run(arguments, capture_output=True, text=True, check=False)

    try:
        assert "finished" in call("list").stdout
        assert call("export", sweep, "--images", "-o", tmp_path / "sweep.zip").returncode == 0
        assert call("inspect", photographs).returncode == 0
        assert "Permission denied" in call("run", photographs, "--words", "9").stderr
    finally:
        subprocess.run(["chmod", "-R", "u+w", home], check=True)
