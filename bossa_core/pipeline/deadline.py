"""Keep a sweep within its time budget, by running its configurations in turn for as long as there is time."""

import contextlib
import time

from bossa_core.errors import Cancelled
from bossa_core.experiments.estimates import learn_pace, reference_seconds
from bossa_core.experiments.plan import Plan
from bossa_core.pipeline import runner
from bossa_core.progress import Progress
from bossa_core.results import store
from bossa_core.threads import timed


class _OutOfTime(Cancelled):
    """The deadline has passed."""


def run_in_time(
    plan: Plan, progress: Progress, *, deadline: float | None = None, deliver: runner.Deliver = runner.keep
) -> None:
    """Run what is missing. With a budget, stop at `deadline`, on `time.monotonic`, or else that long from now.

    A run without a budget, in which nothing fails, also corrects later estimates of time.
    """
    if budget := plan.sweep.spec.get("budget"):
        _run_until(plan, deadline or time.monotonic() + budget, progress, deliver)
        return
    reference, failed = reference_seconds(plan.work()), set()

    def noted(identifier: str, outcome: runner.Outcome) -> None:
        if isinstance(outcome, str):
            failed.add(identifier)
        deliver(identifier, outcome)

    warm, taken = timed(runner.run, plan, progress, deliver=noted)
    if not failed:
        learn_pace(reference, taken, warm=warm)


def _run_until(plan: Plan, deadline: float, progress: Progress, deliver: runner.Deliver) -> None:
    """A plan leaves time to spare, so only a slow or busy machine meets the deadline. One result comes in any case."""
    identifiers, missing, work = [entry.result for entry in plan.sweep.entries], plan.missing(), plan.work()
    has_result, taken, expected = False, 0.0, 0.0

    def guarded(stage: str, done: int, total: int) -> None:
        progress(stage, done, total)
        if has_result and done < total and time.monotonic() > deadline:
            raise _OutOfTime

    # Those that are done have left their stages in the cache.
    earlier = [(plan.configs[result], work[0][1]) for result in store.finished(identifiers)] if work else []
    with contextlib.suppress(_OutOfTime):
        for number, entry in enumerate(missing):
            has_result, start = bool(store.finished(identifiers)), time.monotonic()
            cost = reference_seconds([*earlier, *work[: number + 1]]) - reference_seconds([*earlier, *work[:number]])
            # One fold's training cannot be interrupted, so nothing starts that would not end in time at this pace.
            if has_result and start + cost * (taken / expected if expected else 0) > deadline:
                return
            runner.run(plan, guarded, entries=[entry], deliver=deliver)
            if number:  # The first one's time is mostly that of loading the kernels.
                taken, expected = taken + time.monotonic() - start, expected + cost
