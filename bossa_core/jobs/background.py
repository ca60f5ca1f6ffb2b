"""Hand work to the background workers, and see how a sweep stands."""

import os
import subprocess
import sys
import threading
import time
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

import bossa_core
from bossa_core.environment import variable
from bossa_core.experiments.plan import Plan
from bossa_core.experiments.plugins import loaded_files
from bossa_core.jobs import board
from bossa_core.results import store
from bossa_core.results.records import Sweep
from bossa_core.storage.places import data_folder

QUICK_SECONDS = 20
_starting = threading.Lock()
_started: dict[Path, tuple[subprocess.Popen[bytes], float]] = {}


@dataclass(frozen=True)
class SweepStatus:
    """How far a sweep is, and whether anyone is working on it."""

    # "stopped" has work left or damage to mend, and nobody working on it; "finished" may include failures.
    state: Literal["queued", "running", "stopped", "finished"]
    done: int
    failures: dict[str, str]  # By result id.
    total: int
    job: board.Status
    damage: list[str]  # A sentence per partition or result that cannot be read. Resuming computes them again.


def sweep_status(sweep: Sweep) -> SweepStatus:
    job = board.status(sweep.work)  # First, so that a job that ends meanwhile is not taken for stopped.
    done = store.finished(entry.result for entry in sweep.entries)
    failures = {result: reason for result, reason in store.failures_of(sweep).items() if result not in done}
    damage = store.damage_of(sweep, done.keys() | failures.keys())
    complete = not damage and all(entry.result in done or entry.result in failures for entry in sweep.entries)
    state = "finished" if complete else "stopped" if job.state == "idle" else job.state
    count = sum(entry.result in done for entry in sweep.entries)
    return SweepStatus(state, count, failures, len(sweep.entries), job, damage)


def submit_sweep(plan: Plan, requester: str) -> Sweep:
    """Start or resume a sweep, retrying its failures. `requester` is whoever may later withdraw the request."""
    is_theirs = store.is_author(plan.sweep.id, requester) or not store.path_of("sweeps", plan.sweep.id).exists()
    sweep = plan.save()
    if is_theirs:
        store.set_author(sweep.id, requester)
    if missing := plan.missing():
        store.clear_failures(entry.result for entry in missing)
        submit(sweep.work, {"kind": "sweep", "sweep": sweep.id}, plan.estimate().seconds, requester)
    return sweep


def submit(job: str, task: dict[str, Any], seconds: float, requester: str) -> None:
    """Post a job in the lane that suits its estimated `seconds`, and see that a worker serves that lane."""
    task = task | {"plugins": loaded_files()}
    board.post(job, task, "quick" if seconds <= QUICK_SECONDS else "long", requester)
    ensure_workers()


def ensure_workers(*, ready: bool = False) -> None:
    """Start a worker for each lane that has jobs and none, which also resumes work after a crash or restart.

    With `ready`, the quick lane's worker starts even so, and has its imports done when a job comes.
    """
    with _starting:
        for lane in board.LANES:
            lock = data_folder() / "jobs" / f"{lane}.lock"
            process, since = _started.get(lock, (None, 0.0))
            if process and process.poll() is None:
                continue
            wanted = (ready and lane == "quick") or board.queue(lane)
            if wanted and time.monotonic() - since > 1 and not board.is_locked(lock):
                _started[lock] = _start_worker(lane, lock.with_suffix(".log")), time.monotonic()


def _start_worker(lane: str, log: Path) -> subprocess.Popen[bytes]:
    log.parent.mkdir(parents=True, exist_ok=True)
    home = {"BOSSA_HOME": str(data_folder())} if variable("BOSSA_HOME") else {}
    with log.open("ab" if log.exists() and log.stat().st_size < 5e6 else "wb") as output:
        return subprocess.Popen(
            [sys.executable, "-m", "bossa_core.worker", lane, str(os.getpid())],
            stdin=subprocess.DEVNULL,
            stdout=output,
            stderr=output,
            cwd=Path(bossa_core.__file__).parents[1],
            env=os.environ | home,
            # Its own session or process group, so that Ctrl+C on the server leaves a sweep running.
            start_new_session=True,
            creationflags=getattr(subprocess, "CREATE_NEW_PROCESS_GROUP", 0)
            | getattr(subprocess, "CREATE_NO_WINDOW", 0),
        )
