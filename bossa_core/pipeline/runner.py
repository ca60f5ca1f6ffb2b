"""Run the missing configurations of a plan. The dashboard, the command line and Python all come through here."""

import logging
import threading
from collections import defaultdict
from collections.abc import Callable, Sequence

import numpy as np

from bossa_core.datasets.dataset import Progress, no_progress
from bossa_core.errors import Cancelled, InputError
from bossa_core.experiments.estimates import folds_at_once
from bossa_core.experiments.plan import Plan
from bossa_core.experiments.settings import Config
from bossa_core.library_threads import single_threaded_libraries
from bossa_core.pipeline.descriptors import Recipe
from bossa_core.pipeline.distances import Workbench
from bossa_core.pipeline.scores import FoldOutcome, make_result, score_fold
from bossa_core.results import store
from bossa_core.results.records import Entry, Result
from bossa_core.threads import tracked_map

log = logging.getLogger(__name__)
# Is handed a result id with either the result and its scores, or the reason that it failed.
Deliver = Callable[[str, tuple[Result, np.ndarray] | str], None]


def keep(identifier: str, outcome: tuple[Result, np.ndarray] | str) -> None:
    if isinstance(outcome, str):
        store.save_failure(identifier, outcome)
    else:
        store.save_result(*outcome)
        log.info("Computed %s", identifier)


def batches(entries: Sequence[Entry]) -> list[dict[str, Config]]:
    """By result id, the configurations that share a study and their descriptors.

    The cheap deep levels come first, so that results come early.
    """
    grouped: dict[object, dict[str, Config]] = defaultdict(dict)
    for entry in sorted(entries, key=lambda entry: -entry.config["level"]):
        config = Config(**entry.config)
        grouped[entry.study, *map(Recipe.of, config.all_channels())][entry.result] = config
    return list(grouped.values())


def run(
    plan: Plan, progress: Progress = no_progress, *, entries: Sequence[Entry] | None = None, deliver: Deliver = keep
) -> None:
    """Each result is delivered as it finishes, and one that fails stops no other. `progress` may raise `Cancelled`."""
    entries = plan.missing() if entries is None else entries
    with single_threaded_libraries():
        for study in dict.fromkeys(entry.study for entry in entries if entry.study):
            own = batches([entry for entry in entries if entry.study == study])
            _run_study(Workbench(plan.studies[study], plan.images[study]), own, progress, deliver)


def _run_study(bench: Workbench, own: list[dict[str, Config]], progress: Progress, deliver: Deliver) -> None:
    configs = [config for batch in own for config in batch.values()]
    prepared: set[Recipe] = set()
    for batch in own:
        try:
            for recipe in map(Recipe.of, next(iter(batch.values())).all_channels()):
                if recipe not in prepared:
                    bench.prepare(recipe, configs, progress)
                    prepared.add(recipe)
        except Cancelled:
            raise
        except Exception as error:
            for identifier in batch:
                deliver(identifier, explain(error))
        else:
            _score(bench, batch, progress, deliver)


def _score(bench: Workbench, configs: dict[str, Config], progress: Progress, deliver: Deliver) -> None:
    folds, lock = bench.study.folds, threading.Lock()
    outcomes: dict[str, dict[int, FoldOutcome | str]] = {identifier: {} for identifier in configs}

    def score(task: tuple[str, int]) -> None:
        identifier, number = task
        outcome: FoldOutcome | str
        try:
            outcome = score_fold(bench, configs[identifier], folds[number])
        except Exception as error:
            outcome = explain(error)
        with lock:
            outcomes[identifier][number] = outcome
            if len(outcomes[identifier]) < len(folds):
                return
        in_order = [outcome for _, outcome in sorted(outcomes.pop(identifier).items())]
        scored = [outcome for outcome in in_order if not isinstance(outcome, str)]
        reason = next((outcome for outcome in in_order if isinstance(outcome, str)), None)
        deliver(identifier, reason or make_result(identifier, bench.study, configs[identifier], scored))

    tasks = [(identifier, number) for identifier in configs for number in range(len(folds))]
    tracked_map(score, tasks, "Training and testing", progress, at_once=folds_at_once(configs.values(), bench.study))


def explain(error: Exception) -> str:
    if isinstance(error, InputError):
        return str(error)
    if isinstance(error, MemoryError):
        return "The machine ran out of memory. Use fewer words, a limit on the items, or the map solver."
    if isinstance(error, OSError) and error.strerror:
        return f"The disk refused: {error.strerror}."
    log.error("A configuration failed", exc_info=error)
    return f"An unexpected {type(error).__name__}: {error}"
