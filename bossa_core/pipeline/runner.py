"""Run the missing configurations of a plan. The dashboard, the command line and Python all come through here."""

import logging
import threading
from collections import defaultdict
from collections.abc import Callable, Sequence

from bossa_core.errors import Cancelled, InputError
from bossa_core.experiments.config import Config
from bossa_core.experiments.estimates import folds_at_once
from bossa_core.experiments.plan import Plan
from bossa_core.features.extractor import Extractor
from bossa_core.library_threads import single_threaded_libraries
from bossa_core.pipeline.distances import DistanceStage
from bossa_core.pipeline.scores import FoldOutcome, make_result, score_fold
from bossa_core.progress import Progress, no_progress
from bossa_core.results import store
from bossa_core.results.decision_values import DecisionValues
from bossa_core.results.records import Entry, Result
from bossa_core.threads import tracked_map

log = logging.getLogger(__name__)
Outcome = tuple[Result, DecisionValues] | str  # A result, or the reason that it failed.
Deliver = Callable[[str, Outcome], None]  # Is handed each result id with its outcome.


def keep(identifier: str, outcome: Outcome) -> None:
    """Store an outcome on this machine."""
    if isinstance(outcome, str):
        store.save_failure(identifier, outcome)
    else:
        store.save_result(*outcome)
        log.info("Computed %s", identifier)


def batches(plan: Plan, entries: Sequence[Entry]) -> list[dict[str, Config]]:
    """The configurations by result id, in batches that share a partition and their descriptors.

    The cheap deep levels come first, so that results come early.
    """
    grouped: dict[object, dict[str, Config]] = defaultdict(dict)
    for entry in sorted(entries, key=lambda entry: -plan.configs[entry.result].channels[0].extractor.level):
        config = plan.configs[entry.result]
        grouped[entry.partition, *(channel.extractor for channel in config.channels)][entry.result] = config
    return list(grouped.values())


def run(
    plan: Plan, progress: Progress = no_progress, *, entries: Sequence[Entry] | None = None, deliver: Deliver = keep
) -> None:
    """Run the missing `entries`, and deliver each as it finishes. One that fails stops no other."""
    entries = plan.missing() if entries is None else entries
    for entry in entries:
        # An objection here is a worker's own, where the plan was made elsewhere.
        if reason := entry.objection or plan.lost.get(entry.result):
            deliver(entry.result, reason)
    entries = [entry for entry in entries if not (entry.objection or entry.result in plan.lost)]
    with single_threaded_libraries():
        for partition in dict.fromkeys(entry.partition for entry in entries if entry.partition):
            own = batches(plan, [entry for entry in entries if entry.partition == partition])
            _run_partition(DistanceStage(plan.partitions[partition], plan.images[partition]), own, progress, deliver)


def _run_partition(stage: DistanceStage, own: list[dict[str, Config]], progress: Progress, deliver: Deliver) -> None:
    configs = [config for batch in own for config in batch.values()]
    prepared: set[Extractor] = set()
    for batch in own:
        try:
            for extractor in (channel.extractor for channel in next(iter(batch.values())).channels):
                if extractor not in prepared:
                    stage.prepare(extractor, configs, progress)
                    prepared.add(extractor)
        except Cancelled:
            raise
        except Exception as error:
            for identifier in batch:
                deliver(identifier, explain(error))
        else:
            _score(stage, batch, progress, deliver)


def _score(stage: DistanceStage, configs: dict[str, Config], progress: Progress, deliver: Deliver) -> None:
    n_folds, lock = len(stage.partition.parts), threading.Lock()
    sharing: dict[Config, dict[str, Config]] = defaultdict(dict)  # Those that share a trained classifier.
    for identifier, config in configs.items():
        sharing[config.uncorrupted][identifier] = config
    outcomes: dict[Config, dict[int, list[FoldOutcome] | str]] = {trained: {} for trained in sharing}

    def score(task: tuple[Config, int]) -> None:
        trained, number = task
        outcome: list[FoldOutcome] | str
        try:
            outcome = score_fold(stage, [*sharing[trained].values()], stage.folds(trained)[number])
        except Exception as error:
            outcome = explain(error)
        with lock:
            outcomes[trained][number] = outcome
            if len(outcomes[trained]) < n_folds:
                return
        in_order = [outcome for _, outcome in sorted(outcomes.pop(trained).items())]
        scored = [outcome for outcome in in_order if not isinstance(outcome, str)]
        reason = next((outcome for outcome in in_order if isinstance(outcome, str)), None)
        for (identifier, config), *folds in zip(sharing[trained].items(), *scored, strict=True):
            deliver(identifier, reason or make_result(identifier, stage.partition, config, folds))

    tasks = [(trained, number) for trained in sharing for number in range(n_folds)]
    tracked_map(
        score, tasks, "Training and testing", progress, at_once=folds_at_once(configs.values(), stage.partition)
    )


def explain(error: Exception) -> str:
    """The reason for a failure, worded for the user."""
    if isinstance(error, InputError):
        return str(error)
    if isinstance(error, MemoryError):
        return "The machine ran out of memory. Use fewer words, a limit on the items, or the map solver."
    if isinstance(error, OSError) and error.strerror:
        return f"The disk refused: {error.strerror}."
    log.error("A configuration failed", exc_info=error)
    return f"An unexpected {type(error).__name__}: {error}"
