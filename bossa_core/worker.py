"""A background worker: `python -m bossa_core.worker LANE SERVER_PID`. It leaves when idle and no longer needed."""

import contextlib
import logging
import sys
import time

import psutil
from filelock import FileLock, Timeout

from bossa_core.audits.findings import run_audit
from bossa_core.datasets.spec import DatasetSpec
from bossa_core.errors import Cancelled
from bossa_core.evaluation.thresholds import OperatingPoint
from bossa_core.experiments.plan import plan_again
from bossa_core.experiments.plugins import load_files, load_installed
from bossa_core.experiments.spec import make_spec
from bossa_core.jobs import board
from bossa_core.models import fold_models, library
from bossa_core.models.evaluation import evaluate_model
from bossa_core.models.files import load_model
from bossa_core.pipeline import runner
from bossa_core.pipeline.deadline import run_in_time
from bossa_core.progress import Progress, no_progress
from bossa_core.results import store
from bossa_core.storage.places import data_folder

_IDLE_SECONDS = {"quick": 1800, "long": 5}
_MOST_ATTEMPTS = 4


def serve(lane: board.Lane, server: int) -> None:
    """Carry out the lane's jobs in turn, until it has been idle for long or the `server` process has ended."""
    busy = time.monotonic()
    while True:
        if waiting := board.queue(lane):
            attempt(waiting[0])
            busy = time.monotonic()
        elif time.monotonic() - busy > _IDLE_SECONDS[lane] or not psutil.pid_exists(server):
            return
        else:
            time.sleep(0.05)


def attempt(job: str) -> None:
    """Carry out one job, and note on the board why it failed, if it did."""
    try:
        with board.working_on(job, no_progress, for_requests=True) as progress:
            _carry_out(job, progress)
    except Cancelled:
        return
    except Exception as error:
        board.write(job, "error", runner.explain(error))
    board.withdraw(job)


def _carry_out(job: str, progress: Progress) -> None:
    task = board.read(job, "task")
    load_installed()
    load_files(task.get("plugins", []))
    plan = plan_again(store.load_sweep(task.get("sweep", job)), progress) if task["kind"] == "sweep" else None
    # A job that kills its worker every time, as one that exhausts memory does, must not be resumed for ever.
    left = len(plan.missing()) if plan else 1
    left_before, attempts = board.read(job, "attempts") or (left, 0)
    if left == left_before and attempts >= _MOST_ATTEMPTS:
        board.write(job, "error", f"Its worker was killed {attempts} times in a row, perhaps for lack of memory.")
        return
    board.write(job, "attempts", [left, attempts + 1 if left == left_before else 1])
    if plan:
        run_in_time(plan, progress)
    elif task["kind"] == "audit":
        run_audit(make_spec(task["spec"]), progress)
    elif task["kind"] == "fold":
        fold = fold_models.plan_fold(store.load_sweep(task["sweep"]), task["result"], task["fold"])
        fold_models.fit_fold(fold, progress)
    elif task["kind"] == "evaluation":
        model, dataset = load_model(library.model_path(task["model"])), DatasetSpec(**task["dataset"])
        point, by = OperatingPoint.of(task["measuring"]), task["measuring"].get("by")
        found = evaluate_model(model, dataset, progress, all_images=task["all_images"], point=point, by=by)
        board.write(job, "outcome", found)
    else:
        library.train_and_keep(job, make_spec(task["spec"]), progress, all_images=task.get("all_images", False))


def main(lane: board.Lane, server: int) -> None:
    logging.basicConfig(format="%(asctime)s %(message)s")
    logging.getLogger("bossa_core").setLevel(logging.INFO)
    if lane == "long":  # Pages and short comparisons get the processor first.
        process = psutil.Process()
        process.nice(psutil.BELOW_NORMAL_PRIORITY_CLASS if psutil.WINDOWS else max(10, process.nice()))
    with contextlib.suppress(Timeout), FileLock(data_folder() / "jobs" / f"{lane}.lock", timeout=1):
        serve(lane, server)


if __name__ == "__main__":
    main("long" if sys.argv[1] == "long" else "quick", int(sys.argv[2]))
