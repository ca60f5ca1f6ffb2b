"""What changes past the sizes that fit in memory and in the cache, with those sizes made small."""

import numpy as np
import pytest

import bossa_core
from bossa_core.experiments.plan import make_plan
from bossa_core.experiments.spec import make_spec
from bossa_core.pipeline import distances
from bossa_core.results import store

CHOSEN = "The map solver was chosen"


@pytest.fixture
def few_landmarks(monkeypatch):
    for module in ("experiments.config", "experiments.estimates", "pipeline.distances"):
        monkeypatch.setattr(f"bossa_core.{module}.LANDMARKS", 16)


@pytest.fixture
def large(few_landmarks, monkeypatch):
    """The kernel of 48 photographs, of which 36 train, is just too large."""
    monkeypatch.setattr("bossa_core.experiments.config.LARGEST_KERNEL", 4 * 48 * 36 - 1)


@pytest.mark.parametrize(
    ("settings", "solver", "is_said"),
    [({}, "map", True), ({"solver": "exact"}, "exact", False), ({"solver": "map"}, "map", False)]
    + [(fewer, "exact", False) for fewer in ({"limit": 40}, {"shots": 5}, {"protocol": "cv:2"})],
)
def test_the_map_solver_is_the_default_past_the_largest_kernel(large, photographs, settings, solver, is_said):
    plan = make_plan(make_spec({"dataset": photographs} | settings))
    assert {entry.config["solver"] for entry in plan.sweep.entries} == {solver}
    assert any(CHOSEN in warning for warning in plan.warnings()) == is_said


def test_every_interface_says_that_the_map_solver_was_chosen(large, photographs, command, tmp_path):
    with pytest.warns(UserWarning, match=CHOSEN):
        bossa_core.compare(photographs, words=8)
    assert CHOSEN in command("run", photographs, "--words", 8)[2]
    assert CHOSEN in " ".join(command("run", photographs, "--words", 8, "--json")[1]["warnings"])
    [sweep] = store.list_sweeps()
    shown = store.partition_of(sweep, sweep.entries[0].partition).cautions  # By pages and reports.
    assert any(CHOSEN in caution.fact for caution in shown)
    assert CHOSEN in "".join(command("train", photographs, "--words", 8, "-o", tmp_path / "model")[1:])


@pytest.mark.parametrize("solver", ["exact", "map"])
def test_distances_too_large_for_the_cache_serve_every_c(
    few_landmarks, run, photographs, monkeypatch, tmp_path, solver
):
    def scores():
        results = run(photographs, pooling="bossa", solver=solver, c=[1, 10, 100], corrupt=["none", "blur:1"])
        return [store.load_scores(result.id) for result in results]

    usual, computed = scores(), []
    monkeypatch.setenv("BOSSA_HOME", str(tmp_path / "another"))
    monkeypatch.setattr(distances, "LARGEST_VALUE", 0)
    monkeypatch.setattr("bossa_core.pipeline.runner.folds_at_once", lambda *_: 1)  # As large folds do.
    for name in ("balanced_distances", "_streamed"):
        real = getattr(distances, name)
        monkeypatch.setattr(distances, name, lambda *given, real=real: computed.append(1) or real(*given))
    np.testing.assert_array_equal(scores(), usual)
    assert len(computed) == 4 * 2  # In each fold, for the clean and the corrupted images.
