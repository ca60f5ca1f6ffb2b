"""Every page that draws a conclusion shows what undermines it."""

import pytest

from bossa_core.experiments.spec import load_preset
from bossa_core.jobs.foreground import run_here
from bossa_core.papers.catalogue import IMAGES
from bossa_core.results import store
from tests.support.app import opened
from tests.support.leaky_split import LEAK, manifest, plan


@pytest.mark.parametrize(("page", "address"), [("", {}), ("results", {"view": "table"}), ("papers", {})])
def test_a_leak_is_shown_beside_the_conclusion(photographs, page, address):
    sweep = run_here(plan(manifest(photographs), name=load_preset(IMAGES).name))
    app = opened(page, sweep=sweep.id, **address)
    assert not app.exception
    assert [LEAK in warning.value for warning in app.warning] == [True]


def test_the_offer_of_cross_validation_runs_it(photographs):
    sweep = run_here(plan(manifest(photographs)))
    app = opened("", sweep=sweep.id)
    assert any("on both sides" in caption.value for caption in app.caption)
    next(button for button in app.button if button.label.startswith("Run with cv:")).click().run()
    assert not app.exception
    (new,) = (each for each in store.list_sweeps() if each.id != sweep.id)
    assert not store.load_partition(new.entries[0].partition).leaked_groups
