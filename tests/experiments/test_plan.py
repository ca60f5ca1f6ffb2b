"""Planning reads the dataset, and does nothing else."""

import pytest

from bossa_core import InputError
from bossa_core.experiments.plan import make_plan
from bossa_core.experiments.spec import make_spec
from bossa_core.pipeline import runner


def test_planning_loads_no_network_and_stores_nothing(photographs, home, monkeypatch):
    monkeypatch.setattr("bossa_core.features.networks._load", lambda *place: pytest.fail("The network was loaded"))
    monkeypatch.setattr("importlib.util.find_spec", lambda name: True)
    plan = make_plan(make_spec({"dataset": photographs, "descriptor": "dinov2"}))
    assert len(plan.missing()) == 2
    assert [folder.name for folder in home.iterdir()] == ["cache"]


def test_other_weights_in_a_folder_give_other_results(photographs, tmp_path, monkeypatch):
    def result(content):
        folder = tmp_path / str(len(list(tmp_path.iterdir())))
        folder.mkdir()
        (folder / "model.safetensors").write_bytes(content)
        monkeypatch.setenv("BOSSA_DINOV2", str(folder))
        return make_plan(make_spec({"dataset": photographs, "descriptor": "dinov2"}), here=False).missing()[0].result

    assert result(b"one") == result(b"one") != result(b"other")


def test_work_for_a_cluster_is_judged_by_the_workers_memory(photographs, monkeypatch):
    spec = make_spec({"dataset": photographs, "words": [8, 60_000], "pooling": "bossa"})
    monkeypatch.setenv("BOSSA_MEMORY_GB", "0.00001")
    with pytest.raises(InputError, match="GB of memory"):
        make_plan(spec)
    assert len(make_plan(spec, here=False).missing()) == 2
    monkeypatch.setenv("BOSSA_MEMORY_GB", "0.1")
    on_worker, outcomes = make_plan(spec), {}
    runner.run(on_worker, entries=on_worker.sweep.entries, deliver=outcomes.__setitem__)
    small, large = (outcomes[entry.result] for entry in on_worker.sweep.entries)
    assert small[0].signature_length == 56
    assert "GB of memory" in large
