"""Fixtures that run the engine and the command line."""

import json

import pytest

from bossa_core.cli import main
from bossa_core.experiments.plan import make_plan
from bossa_core.experiments.spec import make_spec
from bossa_core.jobs.foreground import run_here
from bossa_core.results import store


@pytest.fixture
def run():
    """Run a spec's fields with a small vocabulary, and return the results."""

    def run(dataset, **fields):
        return store.results_of(run_here(make_plan(make_spec({"dataset": dataset, "words": 16} | fields))))

    return run


@pytest.fixture
def command(capsys):
    """Run the command line. Returns its status, its output (parsed, with --json) and its errors."""

    def command(*words):
        status = main([str(word) for word in words])
        output, errors = capsys.readouterr()
        return status, json.loads(output) if "--json" in words and output else output, errors

    return command


@pytest.fixture
def manifest(photographs):
    """Write a manifest with a given split of the photographs; `change` may alter each row."""

    def manifest(change=lambda path, label, split: (path, label, split)):
        files = sorted(photographs.glob("*/*.png"))
        rows = [
            change(f"{f.parent.name}/{f.name}", f.parent.name, ["train", "train", "val", "test"][int(f.stem) % 4])
            for f in files
        ]
        (photographs / "list.csv").write_text("path,label,split\n" + "\n".join(map(",".join, rows)))
        return photographs / "list.csv"

    return manifest


@pytest.fixture
def two_datasets(photographs, tmp_path):
    """The photographs as two folders with the same classes and file names: eight of each class, and the other four."""
    for file in photographs.glob("*/*.png"):
        folder = tmp_path / ("home" if int(file.stem) < 8 else "away") / file.parent.name
        folder.mkdir(parents=True, exist_ok=True)
        file.rename(folder / f"{int(file.stem) % 8:02}.png")
    return tmp_path / "home", tmp_path / "away"
