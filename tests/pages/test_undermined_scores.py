"""Every page that draws a conclusion shows what undermines it."""

import pytest

from bossa_core.experiments.spec import load_preset
from bossa_core.jobs.foreground import run_here
from bossa_core.papers.catalogue import IMAGES
from tests.support.app import opened
from tests.support.leaky_split import LEAK, manifest, plan


@pytest.mark.parametrize(("page", "address"), [("", {}), ("results", {"view": "table"}), ("papers", {})])
def test_a_leak_is_shown_beside_the_conclusion(photographs, page, address):
    sweep = run_here(plan(manifest(photographs), name=load_preset(IMAGES).name))
    app = opened(page, sweep=sweep.id, **address)
    assert not app.exception
    assert [LEAK in warning.value for warning in app.warning] == [True]
