"""A search within a time budget, carried out in this process, for `bossa-lab auto` and `bossa_core.auto`."""

from collections.abc import Callable

from bossa_core.analysis.best import NOTHING_TO_CHOOSE_ON, Best, usual
from bossa_core.errors import InputError
from bossa_core.experiments.plan import Plan
from bossa_core.jobs.foreground import run_here
from bossa_core.models.model import Model
from bossa_core.models.result_specs import result_spec
from bossa_core.models.trainer import train_model
from bossa_core.pipeline import runner
from bossa_core.progress import Progress, no_progress
from bossa_core.results import store

_MODEL_SHARE = 0.5  # What a model costs against a search of one fold, whose vocabularies it may find in the cache.


def find_best(
    plan: Plan,
    started: float,
    progress: Progress = no_progress,
    *,
    for_model: bool = False,
    report: Callable[[Best], None] = lambda best: None,
) -> Best:
    """Run a plan with a budget, which counts from `started`, a time on `time.monotonic`.

    `for_model` keeps time back for `model_of`. `report` is given the best so far after each result.
    """

    def deliver(identifier: str, outcome: runner.Outcome) -> None:
        runner.keep(identifier, outcome)
        if best := Best.of(plan.sweep, store.results_of(plan.sweep)):
            report(best)

    folds = max(len(partition.parts) for partition in plan.partitions.values())
    share = 1 / (1 + min(_MODEL_SHARE, 1 / folds)) if for_model else 1
    sweep = run_here(plan, progress, deadline=started + share * plan.sweep.spec["budget"], deliver=deliver)
    if not (best := Best.of(sweep, results := store.results_of(sweep))):
        raise InputError(NOTHING_TO_CHOOSE_ON if results else next(iter(store.failures_of(sweep).values())))
    return best


def shortfall(plan: Plan) -> list[str]:
    """A sentence if time ran out before the plan's end."""
    failures = store.failures_of(plan.sweep)
    if not (left := sum(entry.result not in failures for entry in plan.missing())):
        return []
    return [
        f"Time ran out with {left} of {len(plan.sweep.entries)} configurations untried, so the choice may differ from "
        "that of a faster or less busy machine. Run the same again to continue."
    ]


def model_of(plan: Plan, best: Best, progress: Progress = no_progress) -> Model:
    """The model of the configuration that most folds chose. Like any model, it never sees a given test part."""
    spec = result_spec(plan.sweep, usual(best.chosen))
    return train_model(spec, progress, notify=lambda note: None)  # The search has given the same warnings.
