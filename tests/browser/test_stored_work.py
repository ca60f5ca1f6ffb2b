"""Stored sweeps survive equal runs, and the pages name damage and mend it."""

from playwright.sync_api import expect

from bossa_core.experiments.plan import make_plan
from bossa_core.experiments.spec import make_spec
from bossa_core.jobs.foreground import run_here
from bossa_core.results import store
from tests.support.browser import press, settle


def stored(**fields):
    return run_here(make_plan(make_spec({"level": 2, "words": 8, "c": 10} | fields)))


def test_comparing_again_or_starting_a_copy_leaves_a_named_sweep_alone(owner):
    sweep = stored(name="Lecture 4", notes="Keep these", seed=71)
    owner.goto(f"/?sweep={sweep.id}")
    press(owner, "Compare")
    owner.wait_for_url(lambda url: sweep.id not in url)
    owner.goto(f"/sweeps?view=all&sweep={sweep.id}")
    press(owner, "Edit a copy")
    press(owner, "Show results")
    owner.wait_for_url(lambda url: "/results?sweep=" in url)
    assert sweep.id not in owner.url
    assert store.load_sweep(sweep.id) == sweep


def test_damage_is_named_and_one_resume_mends_it(owner):
    sweep, lost = stored(seed=72), stored(seed=73)
    partition = store.path_of("studies", sweep.entries[0].partition, ".npz")
    scores = store.path_of("results", sweep.entries[0].result, ".npz")
    for path in (partition, scores, store.path_of("sweeps", lost.id)):
        path.write_bytes(path.read_bytes()[:200])
    owner.goto("/sweeps?view=all")
    expect(owner.get_by_text(f"sweeps/{lost.id}.json is damaged")).to_be_visible()
    expect(owner.get_by_text("2 damaged")).to_be_visible()
    press(owner, "Set aside")
    expect(owner.get_by_text("is damaged")).to_have_count(0)
    for page in ("mistakes", "results", ""):
        owner.goto(f"/{page}?sweep={sweep.id}")
        expect(owner.get_by_text(f"{partition.name} is damaged").first).to_be_visible()
        settle(owner)
        expect(owner.get_by_test_id("stException")).to_have_count(0)
    press(owner, "Resume")
    expect(owner.get_by_text("is damaged")).to_have_count(0)
    expect(owner.get_by_test_id("stPlotlyChart").first).to_be_visible()
    assert store.damage_of(sweep, ()) == []
