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
from bossa_core.results.partition import Partition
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


def by_distances(configs: dict[str, Config]) -> list[dict[str, Config]]:
    """The configurations by result id, in groups that share each fold's distances."""
    return _grouped(configs, lambda config: (config.channels, config.solver, config.shots))


def _grouped(configs: dict[str, Config], key: Callable[[Config], object]) -> list[dict[str, Config]]:
    groups: dict[object, dict[str, Config]] = defaultdict(dict)
    for identifier, config in configs.items():
        groups[key(config)][identifier] = config
    return list(groups.values())


def run(
    plan: Plan, progress: Progress = no_progress, *, entries: Sequence[Entry] | None = None, deliver: Deliver = keep
) -> bool:
    """Run the missing `entries`, and deliver each as it finishes. One that fails stops no other.

    Returns whether some of the work was found in the cache.
    """
    entries, was_warm = runnable(plan, plan.missing() if entries is None else entries, deliver), False
    with single_threaded_libraries():
        for partition in dict.fromkeys(entry.partition for entry in entries if entry.partition):
            stage = DistanceStage(plan.partitions[partition], plan.images[partition])
            own = batches(plan, [entry for entry in entries if entry.partition == partition])
            _run_partition(stage, own, progress, deliver)
            was_warm |= stage.cache.was_warm
    return was_warm


def runnable(plan: Plan, entries: Sequence[Entry], deliver: Deliver) -> list[Entry]:
    """The entries that can run. Each of the others is delivered as a failure."""
    for entry in entries:
        if reason := entry.objection or plan.lost.get(entry.result):
            deliver(entry.result, reason)
    return [entry for entry in entries if not (entry.objection or entry.result in plan.lost)]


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
            folds = range(len(stage.partition.parts))
            score_folds(stage, batch, folds, progress, FoldCollector(stage.partition, batch, deliver).add)


class FoldCollector:
    """Gathers folds in any order and from any thread, and delivers each configuration once it has them all."""

    def __init__(self, partition: Partition, configs: dict[str, Config], deliver: Deliver) -> None:
        self.partition, self.configs, self.deliver = partition, configs, deliver
        self._folds: dict[str, dict[int, FoldOutcome | str]] = defaultdict(dict)
        self._lock = threading.Lock()

    def add(self, identifier: str, number: int, outcome: FoldOutcome | str) -> None:
        """Take the outcome of the fold `number`, or the reason that it failed."""
        with self._lock:
            self._folds[identifier][number] = outcome
            if len(self._folds[identifier]) < len(self.partition.parts):
                return
            in_order = [outcome for _, outcome in sorted(self._folds.pop(identifier).items())]
        scored = [outcome for outcome in in_order if not isinstance(outcome, str)]
        reason = next((outcome for outcome in in_order if isinstance(outcome, str)), None)
        self.deliver(identifier, reason or make_result(identifier, self.partition, self.configs[identifier], scored))


def score_folds(
    stage: DistanceStage,
    configs: dict[str, Config],
    numbers: Sequence[int],
    progress: Progress,
    take: Callable[[str, int, FoldOutcome | str], None],
) -> None:
    """Train and test each configuration in these folds, and hand `take` its id, the fold's number and the outcome."""

    def score(task: tuple[dict[str, Config], int]) -> None:
        own, number = task
        listed = list(own.values())
        outcomes: Sequence[FoldOutcome | str]
        try:
            outcomes = score_fold(stage, listed, stage.folds(listed[0])[number])
        except Exception as error:
            outcomes = [explain(error)] * len(own)
        for at, identifier in enumerate(own):
            take(identifier, number, outcomes[at])

    # A fold serves every C before the next begins, since only the latest large matrices are held.
    trained = [_grouped(alike, lambda config: config.uncorrupted) for alike in by_distances(configs)]
    tasks = [(own, number) for alike in trained for number in numbers for own in alike]
    at_once = folds_at_once(configs.values(), stage.partition)
    tracked_map(score, tasks, "Training and testing", progress, at_once=at_once)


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
