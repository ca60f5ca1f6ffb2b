"""Whatever is damaged is named, and one run mends all that can be computed again."""

import os
import subprocess
import sys

import numpy as np
import pytest

from bossa_core.datasets import saved
from bossa_core.errors import InputError
from bossa_core.experiments.spec import make_spec
from bossa_core.jobs import board
from bossa_core.models import library
from bossa_core.results import store
from bossa_core.serving import allowance
from bossa_core.serving.viewers import Viewer
from bossa_core.worker import attempt

GRID = ("--words", 8, "--c", 10, "--level", 1, "--bins", "2,3,4,5,6")


def cut(path):
    path.write_bytes(path.read_bytes()[: path.stat().st_size // 2])


def flip(path):
    content = bytearray(path.read_bytes())
    content[len(content) // 2] ^= 0xFF
    path.write_bytes(content)


@pytest.fixture
def sweep(command, photographs):
    command("run", photographs, *GRID)
    return store.list_sweeps()[0]


@pytest.mark.parametrize("harm", [cut, flip, lambda path: path.write_bytes(b"")])
def test_one_run_mends_every_score_file_summary_and_partition(command, photographs, sweep, home, harm):
    expected = [store.load_scores(entry.result) for entry in sweep.entries]
    files = [store.path_of("results", entry.result, ".npz") for entry in sweep.entries[1:]]
    files += [store.path_of("results", sweep.entries[0].result), *home.glob("studies/*")]
    for file in files:
        harm(file)
    status, listed, errors = command("list", "--json")
    assert (status, listed["sweeps"][0]["state"], listed["sweeps"][0]["done"]) == (0, "stopped", 0)
    assert f"studies/{files[-1].name} is damaged" in errors
    status, _, errors = command("run", photographs, *GRID)
    assert status == 0
    assert all(f"{file.name} is damaged" in errors for file in files)
    np.testing.assert_array_equal([store.load_scores(entry.result) for entry in sweep.entries], expected)
    assert command("list", "--json")[1]["damage"] == []


def test_any_flipped_byte_of_a_partition_is_named_or_harmless(sweep):
    path = store.path_of("studies", partition := sweep.entries[0].partition, ".npz")
    content, labels, refusals = path.read_bytes(), store.load_partition(partition).labels, []
    for at in range(0, len(content), 3):
        path.write_bytes(content[:at] + bytes([content[at] ^ 1 << at % 8]) + content[at + 1 :])
        os.utime(path, (at, at))
        try:
            np.testing.assert_array_equal(store.load_partition(partition).labels, labels)
        except InputError as error:
            refusals.append(str(error))
    assert set(refusals) == {f"The partition studies/{partition}.npz is damaged or cannot be read."}


def test_an_export_names_what_it_leaves_out_and_a_bundle_mends_it(command, sweep, tmp_path):
    command("export", sweep.id, "-o", tmp_path / "whole.zip")
    cut(scores := store.path_of("results", sweep.entries[0].result, ".npz"))
    status, _, errors = command("export", sweep.id, "-o", tmp_path / "part.zip")
    assert (status, scores.name in errors) == (0, True)
    cut(store.path_of("sweeps", sweep.id))
    assert "1 new result" in command("import", tmp_path / "whole.zip")[1]
    assert len(store.results_of(store.load_sweep(sweep.id))) == 6


def test_a_damaged_sweep_is_named_keeps_its_results_and_comes_back(command, photographs, sweep, run, tmp_path):
    results = store.results_of(sweep)
    run(photographs, words=8, c=10, level=1, bins=2)
    cut(store.path_of("sweeps", sweep.id))
    assert f"sweeps/{sweep.id}.json is damaged" in command("list")[2]
    assert "is damaged" in command("report", sweep.id[:6], "-o", tmp_path / "report.html")[2]
    store.delete_sweep(store.list_sweeps()[0].id)
    command("run", photographs, *GRID)
    assert store.results_of(store.load_sweep(sweep.id)) == results
    assert store.path_of("sweeps", sweep.id, ".damaged").exists()


@pytest.mark.parametrize("suffix", [".json", ".bossa"])
def test_a_damaged_model_is_named_and_can_be_trained_again(command, photographs, monkeypatch, suffix):
    monkeypatch.setattr("bossa_core.jobs.background.ensure_workers", lambda: None)

    def train():
        spec = make_spec({"dataset": photographs, "pooling": "bow", "words": 8, "c": 10, "level": 1})
        allowance.train_as(Viewer("owner", is_owner=True), spec)
        [job] = board.queue("quick")
        attempt(job)
        return library.cards()[0].id

    cut(store.path_of("models", model := train(), suffix))
    assert f"model {model} is damaged" in command("list")[2]
    assert train() == model
    assert command("list")[2] == ""


def test_a_damaged_saved_dataset_is_named(command, photographs, home):
    record = saved.add_path(photographs)
    cut(home / "datasets" / f"{record.id}.json")
    for words in (["list"], ["inspect", record.id]):
        assert f"{record.id}.json is damaged" in command(*words)[2]


@pytest.mark.parametrize("victim", ["*.nbi", "*.nbc"])
def test_damaged_machine_code_is_compiled_again_once(tmp_path, victim):
    script = tmp_path / "double.py"
    script.write_text(
        "from bossa_core.compiled import compiled\n"
        "@compiled\ndef double(x): return 2 * x\n"
        "print(double(21), len(double.stats.cache_hits))"
    )
    environment = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path), "PYTHONPATH": os.pathsep.join(sys.path)}

    def call():
        return subprocess.run([sys.executable, script], env=environment, capture_output=True, text=True, check=True)

    call()
    [file] = tmp_path.rglob(victim)
    file.write_bytes(b"")
    mending, after = call(), call()
    assert (mending.stdout, "is damaged" in mending.stderr) == ("42 0\n", True)
    assert (after.stdout, after.stderr) == ("42 1\n", "")
