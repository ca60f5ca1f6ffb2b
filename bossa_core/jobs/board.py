"""The job board: a folder per job, holding who wants it and how far it is.

A job is running while some process holds its lock. The system drops that lock however the process ends,
so no state here can go stale.
"""

import contextlib
import json
import sys
import threading
import time
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal
lazy import fcntl

from filelock import FileLock, Timeout

from bossa_core.errors import Cancelled, InputError
from bossa_core.progress import Progress
from bossa_core.results.store import path_of
from bossa_core.storage.files import content_id, remove, when_free, write_atomically
from bossa_core.storage.places import data_folder

# Each lane has its own worker, so a short comparison never waits for a long sweep.
Lane = Literal["quick", "long"]
LANES: tuple[Lane, ...] = ("quick", "long")
_REPORT_EVERY = 0.15


@dataclass(frozen=True)
class Status:
    """How a job stands."""

    state: Literal["idle", "queued", "running"]
    place: int = 0  # In its lane's queue, from 1, counting the job that is running.
    stage: str = ""
    done: int = 0
    total: int = 0
    error: str | None = None  # Why the last attempt as a whole ended early.


def _folder(job: str) -> Path:
    return path_of("jobs", job, "")


def _request_file(job: str, requester: str) -> Path:
    return _folder(job) / f"request-{content_id(requester)}"


def read(job: str, name: str) -> Any:
    """One of the job's notes: "task", "progress", "error", "attempts" or "outcome". None if there is none."""
    with contextlib.suppress(OSError, ValueError):
        return json.loads(when_free((_folder(job) / name).read_bytes))
    return None


def write(job: str, name: str, value: object) -> None:
    """Store one of the job's notes, or with None remove it. A full disk stops nothing here."""
    with contextlib.suppress(InputError, OSError):
        if value is None:
            remove(_folder(job) / name)
        else:
            write_atomically(_folder(job) / name, json.dumps(value).encode(), durable=False)


def post(job: str, task: dict[str, Any], lane: Lane, requester: str) -> None:
    """Request a job. Equal requests have equal ids, and so share one job and its place in the queue."""
    if not _requests(job):
        write(job, "error", None)
        write(job, "attempts", None)
        write_atomically(_folder(job) / "task", json.dumps(task | {"lane": lane}).encode())
    if not is_requested_by(job, requester):
        write_atomically(_request_file(job, requester), b"", durable=False)


def withdraw(job: str, requester: str | None = None) -> None:
    """Take back one request, or with None all of them. The work stops once nobody wants it."""
    for request in _requests(job) if requester is None else [_request_file(job, requester)]:
        remove(request)


def cancel(job: str) -> None:
    """Stop the job whoever asked for it, also if it runs in a terminal."""
    withdraw(job)
    if is_locked(_folder(job) / "lock"):
        write(job, "cancel", True)


def is_requested_by(job: str, requester: str) -> bool:
    return _request_file(job, requester).exists()


def queue(lane: Lane) -> list[str]:
    """The lane's wanted jobs, oldest request first."""
    since: dict[str, int] = {}
    for request in (data_folder() / "jobs").glob("*/request-*"):
        with contextlib.suppress(FileNotFoundError):
            job, posted = request.parent.name, request.stat().st_mtime_ns
            since[job] = min(posted, since.get(job, posted))
    return [job for job in sorted(since, key=since.__getitem__) if (read(job, "task") or {}).get("lane") == lane]


def status(job: str) -> Status:
    if is_locked(_folder(job) / "lock") and (progress := read(job, "progress")):
        return Status("running", 1, *progress)
    if _requests(job) and (task := read(job, "task")) and job in (waiting := queue(task["lane"])):
        return Status("queued", waiting.index(job) + 1)
    return Status("idle", error=read(job, "error"))


def is_locked(path: Path) -> bool:
    """Whether some process holds the lock on this file."""
    try:
        with contextlib.suppress(PermissionError, FileNotFoundError):
            if path.exists():
                _try_lock(path)
    except Timeout, BlockingIOError:
        return True
    return False


def _try_lock(path: Path) -> None:
    if sys.platform == "win32":
        with FileLock(path, timeout=0):
            return
    with path.open("rb") as file:  # FileLock opens it for writing, which a read-only home refuses.
        fcntl.flock(file, fcntl.LOCK_SH | fcntl.LOCK_NB)


@contextlib.contextmanager
def working_on(job: str, also: Progress, *, for_requests: bool = False) -> Iterator[Progress]:
    """Hold the job's lock, after any other process that has it, and yield a `Progress` that others can see.

    It raises `Cancelled` once the job is cancelled or, `for_requests`, no longer wanted.
    """
    last, reporting = ("", 0.0), threading.Lock()

    def progress(stage: str, done: int, total: int) -> None:
        nonlocal last
        also(stage, done, total)
        with reporting:
            if stage == last[0] and time.monotonic() - last[1] < _REPORT_EVERY:
                return
            if read(job, "cancel") or (for_requests and not _requests(job)):
                raise Cancelled
            write(job, "progress", [stage, done, total])
            last = stage, time.monotonic()

    _folder(job).mkdir(parents=True, exist_ok=True)
    lock = FileLock(_folder(job) / "lock")
    while not lock.is_locked:
        try:
            lock.acquire(timeout=0.5)
        except Timeout:
            also(*read(job, "progress") or ("Waiting for another process", 0, 1))
    try:
        write(job, "cancel", None)
        progress("Starting", 0, 1)
        yield progress
    finally:
        write(job, "progress", None)
        lock.release()


def _requests(job: str) -> list[Path]:
    return list(_folder(job).glob("request-*"))
