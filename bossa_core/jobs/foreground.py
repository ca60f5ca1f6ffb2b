"""Run a sweep in this process, where the dashboard can watch and cancel it."""

from bossa_core.experiments.plan import Plan
from bossa_core.jobs import board
from bossa_core.pipeline import runner
from bossa_core.pipeline.deadline import run_in_time
from bossa_core.progress import Progress, no_progress
from bossa_core.results import store
from bossa_core.results.records import Sweep
lazy from bossa_core.jobs.cluster import run_on_cluster


def run_here(
    plan: Plan,
    progress: Progress = no_progress,
    *,
    scheduler: str | None = None,
    deadline: float | None = None,
    deliver: runner.Deliver = runner.keep,
) -> Sweep:
    """Compute what is missing, failures included, here or on the Dask cluster at `scheduler`.

    Here, a sweep with a budget ends when that is spent, or at the `deadline` of `run_in_time`.
    """
    sweep = plan.save()
    if not plan.missing():
        return sweep
    with board.working_on(sweep.work, progress) as shared:
        store.clear_failures(entry.result for entry in plan.missing())
        if scheduler:
            run_on_cluster(plan, scheduler, shared)
        else:
            run_in_time(plan, shared, deadline=deadline, deliver=deliver)
    return sweep
