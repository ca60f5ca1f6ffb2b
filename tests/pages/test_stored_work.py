"""Stored sweeps survive equal runs, and the pages name damage and mend it."""

from bossa_core.results import store
from tests.support.app import (
    charts,
    errors,
    opened,
    press,
    shown_sweep,
    text,
    work,
)
from tests.support.classroom_pages import (
    run,
)

SMALL = {"level": 2, "words": 8, "c": 10}


def test_comparing_again_or_starting_a_copy_leaves_a_named_sweep_alone():
    sweep = run(**SMALL, name="Lecture 4", notes="Keep these")
    assert shown_sweep(press(opened("", sweep=sweep.id), "Compare")).id != sweep.id
    app = press(press(opened("sweeps", view="all", sweep=sweep.id), "Edit a copy"), "Show results")
    assert "scores" in charts(app)
    assert shown_sweep(app).id != sweep.id
    assert store.load_sweep(sweep.id) == sweep


def test_damage_is_named_and_one_resume_mends_it():
    sweep, lost = run(**SMALL, seed=72), run(**SMALL, seed=73)
    partition = store.path_of("studies", sweep.entries[0].partition, ".npz")
    scores = store.path_of("results", sweep.entries[0].result, ".npz")
    for path in (partition, scores, store.path_of("sweeps", lost.id)):
        path.write_bytes(path.read_bytes()[:200])
    app = opened("sweeps", view="all")
    assert f"sweeps/{lost.id}.json is damaged" in errors(app)
    assert "2 damaged" in text(app)
    assert "is damaged" not in text(press(app, "Set aside"))
    for page in ("mistakes", "results", ""):
        app = opened(page, sweep=sweep.id)
        assert f"{partition.name} is damaged" in errors(app)
    assert "is damaged" not in text(work(press(app, "Resume")))
    assert charts(app)
    assert store.damage_of(sweep, ()) == []
