"""Start work in the background, and watch it."""

import contextlib
import functools
import threading
import time
from collections import defaultdict
from collections.abc import Iterator

import streamlit as st

from bossa_core.analysis.damage import sweep_damage
from bossa_core.analysis.labels import entry_labels
from bossa_core.errors import SAME_AGAIN
from bossa_core.experiments.plan import obstacle
from bossa_core.experiments.spec import Spec
from bossa_core.jobs import board
from bossa_core.jobs.background import SweepStatus, ensure_workers, sweep_status
from bossa_core.progress import Progress
from bossa_core.results.records import Sweep
from bossa_core.serving import allowance
from bossa_core.serving.viewers import Viewer
from pages.parts.widgets.problems import show_problem, shown_to_user
from pages.parts.widgets.rights import fragment
from pages.parts.widgets.text import plain

_POLL_SECONDS = 0.5
_REDRAW_SECONDS = 4  # Between redrawings of a page whose results are still arriving.
_MOST_REASONS = 10


def start(viewer: Viewer, spec: Spec) -> Sweep:
    """Queue a sweep, and return it. Raises InputError if the viewer may not run it now, or if nothing can run."""
    with reading() as progress:
        return allowance.submit_as(viewer, spec, progress)


@contextlib.contextmanager
def reading() -> Iterator[Progress]:
    """A bar for reading a dataset, which appears only if that takes a while."""
    place, page_thread, shown = st.empty(), threading.current_thread(), time.monotonic()

    def progress(stage: str, done: int, total: int) -> None:
        nonlocal shown
        if threading.current_thread() is page_thread and time.monotonic() - shown > 0.4:
            place.progress(min(done / max(total, 1), 1.0), plain(stage))
            shown = time.monotonic()

    try:
        yield progress
    finally:
        place.empty()


def watch(viewer: Viewer, sweep: Sweep) -> SweepStatus:
    """Progress while the sweep runs, and Resume if it stopped. The page reruns as results arrive."""
    status = sweep_status(sweep)
    show_failed_datasets(sweep)
    if status.state in ("queued", "running"):
        # Those far back in the queue ask less often, or a class's polling would slow the work that it waits for.
        interval = _POLL_SECONDS * min(max(status.job.place, 1), 4)
        fragment(_poll_sweep, run_every=interval)(viewer, sweep, status.done, time.monotonic())
    elif status.state == "stopped":
        if status.job.error:
            show_problem(status.job.error)
        if status.damage:
            show_problem(sweep_damage(status.damage))
        st.info(f"Stopped with {status.done} of {status.total} configurations done. Finished results are kept.")
        if reason := obstacle(sweep):
            st.caption(plain(reason))
        else:
            _resume_button(viewer, sweep, "Resume", "Compute the configurations that are left.")
    return status


def show_failed_datasets(sweep: Sweep) -> None:
    """Draw an alert for each of a sweep's datasets on which nothing can run."""
    for name, reason in sweep.failed_datasets.items():
        show_problem(f"{name} could not be used, and is left out. {reason}")


def show_failures(viewer: Viewer, sweep: Sweep, status: SweepStatus) -> None:
    """Draw each reason for failure once, with the configurations that it stopped, and Try again if it may help."""
    if not status.failures:
        return
    stopped = defaultdict(list)
    for result, label in entry_labels(sweep).items():
        if result in status.failures:
            stopped[status.failures[result]].append(label)
    for reason, labels in list(stopped.items())[:_MOST_REASONS]:
        others = f" and {len(labels) - 4} more" if len(labels) > 4 else ""
        show_problem(f"{'; '.join(labels[:4])}{others} could not run. {reason}")
    if len(stopped) > _MOST_REASONS:
        st.caption(f"{len(status.failures)} configurations failed in all.")
    if status.state == "finished" and _may_pass(sweep, status.failures):
        _resume_button(viewer, sweep, "Try again", "Run the configurations that failed once more.")


def _may_pass(sweep: Sweep, failures: dict[str, str]) -> bool:
    """Whether some failure may be gone at another try, as a full disk's may."""
    return any(
        not (entry.objection or failures[entry.result].endswith(SAME_AGAIN))
        for own in sweep.by_dataset()
        if not obstacle(own)
        for entry in own.entries
        if entry.result in failures
    )


@functools.partial(fragment, run_every=_POLL_SECONDS)
def watch_job(viewer: Viewer, job: str, name: str = "") -> None:
    """Progress of a job that is no sweep. Call it only while the job is queued or running: its end reruns the page."""
    if (status := board.status(job)).state == "idle":
        st.rerun()
    _progress_row(viewer, job, status, name and f" · {plain(name)}")


def _poll_sweep(viewer: Viewer, sweep: Sweep, drawn: int, drawn_at: float) -> None:
    status = sweep_status(sweep)
    age, has_ended = time.monotonic() - drawn_at, status.state not in ("queued", "running")
    # Never while the page is first drawn: Streamlit would forget the widgets that it has not reached.
    if (has_ended and age > _POLL_SECONDS / 2) or (status.done != drawn and age > _REDRAW_SECONDS):
        st.rerun()
    # What a search has found so far is already an answer, so it is stopped and not cancelled.
    tally, verb = (
        f" · {status.done} of {status.total} configurations done",
        "Stop" if sweep.spec.get("budget") else "Cancel",
    )
    _progress_row(viewer, sweep.work, status.job, tally, verb)


def _progress_row(viewer: Viewer, job: str, status: board.Status, tally: str, verb: str = "Cancel") -> None:
    ensure_workers()
    if status.state == "running":
        text = plain(status.stage)
    else:
        text = f"Waiting: number {status.place} in the queue" if status.place > 1 else "Starting"
    with st.container(horizontal=True, vertical_alignment="center"):
        st.progress(min(status.done / max(status.total, 1), 1.0), text + tally)
        if allowance.may_cancel(viewer, job):
            explanation = "Stop it for everyone." if viewer.is_owner else "It goes on only if someone else wants it."
            st.button(
                verb,
                key=f"cancel-{job}",
                on_click=allowance.cancel_as,
                args=(viewer, job),
                help=f"{explanation} Finished results are kept.",
            )
        else:
            st.caption("Running for someone else", width="content")


def _resume_button(viewer: Viewer, sweep: Sweep, label: str, explanation: str) -> None:
    if st.button(label, key=f"resume-{sweep.id}", help=explanation):
        with shown_to_user(stop=False), reading() as progress:
            allowance.resume_as(viewer, sweep, progress)
            st.rerun()


def folded_failures(viewer: Viewer, sweep: Sweep, status: SweepStatus) -> None:
    """Draw the failures in an expander, since small images that fail at deep levels should not bury the results."""
    if status.failures:
        title = f"{len(status.failures):,} of {status.total:,} configurations could not run"
        with st.expander(title, not status.done, icon=":material/error:"):
            show_failures(viewer, sweep, status)
