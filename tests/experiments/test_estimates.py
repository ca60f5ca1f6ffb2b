"""The estimate of time follows the machine."""

import pytest

from bossa_core import worker
from bossa_core.experiments import estimates
from bossa_core.experiments.plan import make_plan
from bossa_core.experiments.spec import make_spec
from bossa_core.jobs import board


@pytest.mark.parametrize("true_pace", [0.2, 5])
def test_two_runs_correct_an_estimate_that_is_five_times_off(true_pace):
    for _ in range(2):
        estimates.learn_pace(100, 100 * true_pace, warm=False)
    assert estimates.pace() == pytest.approx(true_pace, rel=0.1)


def test_a_short_run_and_one_shortened_by_the_cache_teach_nothing():
    estimates.learn_pace(0.1, 1, warm=False)
    estimates.learn_pace(100, 20, warm=True)
    assert estimates.pace() == 1
    estimates.learn_pace(100, 200, warm=True)
    assert estimates.pace() > 1


@pytest.mark.parametrize("content", ["", "[]", "NaN", "-1", "0", "1e99"])
def test_a_damaged_pace_is_passed_over(home, content):
    (home / "pace.json").write_text(content)
    assert estimates.pace() == 1


def test_a_dashboards_worker_lowers_the_pace_unless_the_cache_helped_or_something_failed(
    home, photographs, monkeypatch
):
    def pace_after(**settings):
        sweep = make_plan(make_spec({"dataset": photographs, "pooling": "bow", "words": 8} | settings)).save()
        (home / "pace.json").write_text("50")
        board.post(sweep.work, {"kind": "sweep", "sweep": sweep.id}, "quick", "someone")
        worker.attempt(sweep.work)
        return estimates.pace()

    monkeypatch.setattr("bossa_core.pipeline.deadline.reference_seconds", lambda work: 100)
    assert pace_after(c=1) < 50
    assert pace_after(c=10) == 50
    assert pace_after(level=1, words=60_000) == 50
