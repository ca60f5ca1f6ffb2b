"""The search for the best configuration on the Compare page."""

import pytest

from bossa_core.errors import InputError
from bossa_core.experiments.spec import make_spec
from bossa_core.serving.allowance import submit_as
from bossa_core.serving.viewers import Viewer
from tests.support.app import buttons, opened, press, shown_sweep, text, work
from tests.support.classroom_pages import run


def test_a_visitor_starts_a_search_and_stops_it(become):
    become("visitor")
    app = opened("", sweep=run(level=2, words=16, c=1, limit=120, protocol="cv:2").id)
    assert "Unavailable, since no descriptor fits: levels 4, 5." in text(app)
    press(app, "Find the best")
    spec = shown_sweep(app).spec
    assert (spec["budget"], spec["grid"], spec["protocol"]) == (60, {"limit": [120]}, "cv:2")
    assert "The best in 60 s on" in text(app)
    assert "Resume" in buttons(press(app, "Stop").run())


def test_more_time_adds_to_what_was_found_and_compare_runs_a_grid_again(become):
    become("visitor")
    first = run(budget=1, limit=120, protocol="cv:2")
    app = opened("", sweep=first.id)
    assert "The choice scores" in text(app)
    longer = shown_sweep(work(press(app, "More time")))
    assert longer.entries[: len(first.entries)] == first.entries != longer.entries
    assert f"The best in {first.next_budget:g}" in text(app) and "The choice scores" in text(app)
    assert shown_sweep(press(app, "Compare")).spec["budget"] is None


def test_a_visitors_budget_is_limited():
    with pytest.raises(InputError, match="up to 180 s"):
        submit_as(Viewer("someone", is_owner=False), make_spec({"budget": 240}))
