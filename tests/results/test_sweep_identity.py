"""Sweeps share results, and never each other's names, notes or settings."""

import io
import json
import shutil
import zipfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from bossa_core.datasets import saved
from bossa_core.errors import InputError
from bossa_core.experiments.plan import make_plan, plan_again
from bossa_core.experiments.spec import load_preset, make_spec
from bossa_core.export.bundles import export_bundle
from bossa_core.jobs.foreground import run_here
from bossa_core.papers.runs import earlier_runs
from bossa_core.results import store

FORMAT_1 = Path(__file__).parents[1] / "formats" / "format1" / "home"


def plan(dataset, **fields):
    return make_plan(make_spec({"dataset": dataset, "words": 8, "c": 10, "level": 1} | fields))


def test_an_equal_grid_leaves_the_earlier_sweep_alone_and_computes_nothing(photographs, tmp_path):
    first = run_here(plan(photographs, name="Thesis", notes="Chapter 3"))
    results, copy = store.results_of(first), shutil.copytree(photographs, tmp_path / "copy")
    others = [plan(photographs), plan(photographs, name="Other"), plan(photographs, name="Thesis", notes="New")]
    for other in [*others, plan(copy, name="Thesis", notes="Chapter 3")]:
        assert not other.missing()
        assert store.results_of(run_here(other)) == results
        assert store.load_sweep(first.id) == first
    assert len(store.list_sweeps()) == 5
    store.delete_sweep(first.id)
    assert store.results_of(others[0].sweep) == results


def test_repeating_a_request_finds_its_sweep_also_after_a_renaming(photographs):
    renamed = plan(photographs, name="Draft").save().model_copy(update={"name": "Final", "notes": "Checked"})
    store.save_sweep(renamed)
    assert plan(photographs, name="Draft").save() == renamed
    assert plan(photographs, name="Final", notes="Checked").save() == renamed
    assert plan_again(renamed).save() == renamed
    assert store.list_sweeps() == [renamed]


def test_equal_requests_that_arrive_together_make_one_sweep(photographs):
    plans = [plan(photographs) for _ in range(30)]
    with ThreadPoolExecutor(30) as pool:
        assert len({sweep.id for sweep in pool.map(lambda each: each.save(), plans)}) == 1
    assert len(store.list_sweeps()) == 1


def test_a_papers_run_is_still_found_after_an_unnamed_equal_one(photographs):
    spec = load_preset("bossa-2011-images").override(dataset=str(photographs), words=8)
    run = make_plan(spec).save()
    make_plan(spec.model_copy(update={"name": "", "notes": ""})).save()
    assert earlier_runs("bossa-2011-images", spec.dataset) == [run]


def test_a_sweep_of_format_1_is_the_one_that_its_request_resumes(photographs):
    source = saved.add_path(photographs).id
    new = plan(source, name="Old").save()
    old = new.model_dump(mode="json", exclude={"work", "engine"}) | {"format": 1, "id": new.work}
    old["spec"]["dataset"] = {"source": source, "classes": [], "group": "auto"}
    store.path_of("sweeps", new.id).rename(store.path_of("sweeps", new.work)).write_text(json.dumps(old))
    assert plan(source, name="Old").save().id == new.work
    assert len(store.list_sweeps()) == 1


def test_a_name_and_notes_that_were_replaced_do_not_travel(photographs):
    sweep = plan(photographs, name="Patient 7", notes="Ward 3").save()
    bundle = export_bundle(sweep.model_copy(update={"name": "Public", "notes": ""}))
    index = zipfile.ZipFile(io.BytesIO(bundle)).read("bundle.json").decode()
    assert [text for text in ("Patient 7", "Ward 3", "Public") if text in index] == ["Public"]


def test_a_sweep_of_an_earlier_engine_opens_and_says_why_it_cannot_go_on(home, monkeypatch):
    shutil.copytree(FORMAT_1, home, dirs_exist_ok=True)
    monkeypatch.setattr("bossa_core.experiments.plan.ENGINE_VERSION", 1000)
    sweep = store.load_sweep("cd0df3aa07416f6474e9")
    assert len(store.results_of(sweep)) == 2
    with pytest.raises(InputError, match=r"another release.*results are kept"):
        plan_again(sweep)
