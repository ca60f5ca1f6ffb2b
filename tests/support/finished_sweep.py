"""Fixtures for one real sweep, which is computed once for all the tests that read results."""

import shutil

import pytest

from bossa_core.datasets.loader import load_dataset
from bossa_core.datasets.spec import DatasetSpec
from bossa_core.experiments.plan import make_plan
from bossa_core.experiments.spec import make_spec
from bossa_core.jobs.foreground import run_here
from bossa_core.results import store

HOSTILE = "![x](http://127.0.0.1:9/x) </script><b>x</b> $%{y}_"
CLASSES = {"brick": "=1+1", "cat": "<b>x</b>", "coffee": "it's; $(x)"}


@pytest.fixture(scope="session")
def finished_home(tmp_path_factory):
    """A real sweep on a private manifest, with awkward names, and a level that fails."""
    folder = tmp_path_factory.mktemp("secret folder")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("BOSSA_HOME", str(folder / "home"))
        lines = ["path,label,group"]
        for number, image in enumerate(load_dataset(DatasetSpec(classes=tuple(CLASSES))).images):
            shutil.copyfile(image.path, folder / f"private{number}.jpg")
            lines.append(f"private{number}.jpg,{CLASSES[image.label]},patient{number // 8}")
        (folder / "photos.csv").write_text("\n".join([*lines, "private-gone.jpg,=1+1,patient0"]))
        dataset = {"source": str(folder / "photos.csv"), "classes": list(CLASSES.values())}
        grid = {"level": [0, 1, 5], "words": [8, 32], "bins": [3, 5], "c": 10}
        run_here(make_plan(make_spec({"dataset": dataset, "name": HOSTILE, "notes": HOSTILE, **grid})))
    return folder / "home"


@pytest.fixture
def sweep(finished_home, home):
    for kind in ("results", "studies", "sweeps"):
        shutil.copytree(finished_home / kind, home / kind)
    return store.list_sweeps()[0]


@pytest.fixture
def results(sweep):
    return store.results_of(sweep)
