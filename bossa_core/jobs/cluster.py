"""Run a plan on Dask distributed. Configurations that share descriptors form one task."""

import threading
import time

from bossa_core.errors import InputError
from bossa_core.experiments.plan import Plan, plan_again
from bossa_core.experiments.plugins import PluginFile, load_files, load_installed, loaded_files
from bossa_core.pipeline import runner
from bossa_core.progress import Progress
from bossa_core.results.records import Sweep

_STAGE = "Running on the cluster"
_one_task_at_a_time = threading.Lock()  # Each already uses all of its worker's cores.


def run_on_cluster(plan: Plan, address: str, progress: Progress) -> None:
    """Compute the plan's missing results on the cluster, and store them here. Dask reruns a dead worker's tasks."""
    try:
        import distributed
    except ImportError as error:
        raise InputError('--scheduler needs the dask extra. In the project\'s folder: pip install ".[dask]"') from error
    try:
        client = distributed.Client(address, timeout=10, set_as_default=False)
    except (OSError, ValueError) as error:
        raise InputError(
            f"No Dask scheduler answers at {address}. Give the address that `dask scheduler` prints."
        ) from error
    missing, tasks, done = {entry.result for entry in plan.missing()}, {}, 0
    with client:
        for own in plan.sweep.by_dataset():  # So that a task reads only its own dataset.
            sweep, entries = own.model_dump_json(), [entry for entry in own.entries if entry.result in missing]
            for batch in map(list, runner.batches(plan, entries)):
                tasks[client.submit(_run_batch, sweep, batch, loaded_files(), pure=False)] = batch
        while tasks:
            progress(_STAGE if client.nthreads() else "Waiting for a Dask worker", done, len(missing))
            time.sleep(0.2)
            for task in [task for task in tasks if task.done()]:
                batch = tasks.pop(task)
                try:
                    outcomes = task.result()
                except Exception as error:
                    outcomes = dict.fromkeys(batch, f"On the cluster: {runner.explain(error)}")
                for identifier, outcome in outcomes.items():
                    runner.keep(identifier, outcome)
                done += len(batch)
        progress(_STAGE, done, len(missing))


def _run_batch(sweep: str, wanted: list[str], plugins: list[PluginFile]) -> dict[str, runner.Outcome]:
    outcomes: dict[str, runner.Outcome] = {}
    with _one_task_at_a_time:
        load_installed()
        load_files(plugins)
        plan = plan_again(Sweep.model_validate_json(sweep))
        entries = [entry for entry in plan.sweep.entries if entry.result in wanted]
        runner.run(plan, entries=entries, deliver=outcomes.__setitem__)
    return outcomes
