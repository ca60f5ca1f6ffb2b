"""What a Dask worker does: learn some folds' vocabularies, code a share of the images, or train and test in a fold.

The tasks hand each other entries of the stage cache. Whatever a worker is not handed, it computes for itself.
"""

import contextlib
import functools
import threading
import uuid
from collections import ChainMap
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path

lazy from distributed import get_worker

from bossa_core.datasets.dataset import Image
from bossa_core.environment import check_environment
from bossa_core.experiments.config import Config
from bossa_core.experiments.partition_images import partition_images
from bossa_core.experiments.plan import machine_objection, make_entry
from bossa_core.experiments.plugins import PluginFile, load_files, load_installed, require_plugins
from bossa_core.features.corruption import CLEAN
from bossa_core.features.extractor import Extractor
from bossa_core.library_threads import single_threaded_libraries
from bossa_core.pipeline import runner
from bossa_core.pipeline.codebooks import Use
from bossa_core.pipeline.distances import DistanceStage
from bossa_core.pipeline.scores import FoldOutcome
from bossa_core.pipeline.stage_cache import Output
from bossa_core.progress import no_progress
from bossa_core.results.machine import usable_memory
from bossa_core.results.partition import Partition
from bossa_core.results.records import Sweep
from bossa_core.storage.places import cache_in

Entries = dict[str, Output]  # By cache key.
_PAUSING_SHARE = 0.8  # Of its memory limit, past which Dask starts no task on a worker.
_one_task_at_a_time = threading.Lock()  # Each already uses all of its worker's cores.


@dataclass(frozen=True)
class Assignment:
    """One partition's part of a plan, so that no worker has to read the whole dataset and plan again."""

    sweep: Sweep = field(compare=False)
    partition: Partition = field(compare=False)
    images: list[Image] = field(compare=False)
    configs: dict[str, Config] = field(compare=False)  # By result id.
    plugins: list[PluginFile] = field(compare=False)
    id: str = field(default_factory=lambda: uuid.uuid4().hex)


class _Station:
    """An assignment on one worker: its stages, and the configurations that the worker can run."""

    def __init__(self, assignment: Assignment, memory_limit: int | None) -> None:
        check_environment()
        load_installed()
        load_files(assignment.plugins)
        require_plugins(assignment.sweep.plugins, "This sweep")
        partition, images = assignment.partition, assignment.images
        if not all(image.path.exists() for image in images):  # Each machine unpacks or downloads to its own place.
            images = partition_images(assignment.sweep, partition)
        self.stage = DistanceStage(partition, images)
        memory = min(usable_memory(), _PAUSING_SHARE * (memory_limit or float("inf")))
        self.configs, self.objections = {}, {}
        for identifier, config in assignment.configs.items():
            if objection := machine_objection(config, partition, memory):
                self.objections[identifier] = f"On a Dask worker: {objection}"
            elif make_entry(config, partition, here=False).result != identifier:
                self.objections[identifier] = "A Dask worker has another release of BOSSA Lab, or other weights."
            else:
                self.configs[identifier] = config

    def uses(self, extractor: Extractor, numbers: Sequence[int], corruption: str = CLEAN) -> list[Use]:
        """The channels on these descriptors, in the folds `numbers`, that meet images with this corruption."""
        configs = (config for config in self.configs.values() if corruption in (CLEAN, config.corrupt))
        own = ((each, config) for config in configs for each in config.channels if each.extractor == extractor)
        return list(dict.fromkeys((each, self.stage.folds(config)[at]) for each, config in own for at in numbers))


_station = functools.lru_cache(maxsize=1)(_Station)


@contextlib.contextmanager
def _working_on(assignment: Assignment, received: Sequence[Entries]) -> Iterator[_Station]:
    worker = get_worker()
    # The cache's index is SQLite, whose locks do not hold on a home that machines share.
    with _one_task_at_a_time, cache_in(Path(worker.local_directory, "bossa-lab")), single_threaded_libraries():
        station = _station(assignment, worker.memory_manager.memory_limit)
        station.stage.cache.received = dict(ChainMap(*received))
        try:
            yield station
        finally:
            station.stage.cache.received = {}
            station.stage.release()


def learn(assignment: Assignment, extractor: Extractor, numbers: Sequence[int]) -> Entries:
    """The vocabularies on these descriptors, in the folds `numbers`."""
    with _working_on(assignment, ()) as station:
        uses = station.uses(extractor, numbers)
        return station.stage.signature_stage(extractor).codebooks.export(uses) if uses else {}


def code(assignment: Assignment, extractor: Extractor, share: slice, *vocabularies: Entries) -> list[Entries]:
    """Describe a share of the chunks of images once, and return for each fold what it needs of them."""
    with _working_on(assignment, vocabularies) as station:
        folds: list[Entries] = [{} for _ in assignment.partition.parts]
        for corruption in dict.fromkeys([CLEAN, *(config.corrupt for config in station.configs.values())]):
            if uses := station.uses(extractor, range(len(folds)), corruption):
                stage = station.stage.signature_stage(extractor, corruption)
                stage.prepare(uses, no_progress, share)
                for number, entries in enumerate(folds):
                    entries |= stage.export(station.uses(extractor, [number], corruption), share)
        return folds


def score(assignment: Assignment, wanted: list[str], number: int, *received: Entries) -> dict[str, FoldOutcome | str]:
    """By result id, the outcome of each `wanted` configuration in the fold `number`, or why it failed."""
    with _working_on(assignment, received) as station:
        outcomes: dict[str, FoldOutcome | str] = {key: why for key, why in station.objections.items() if key in wanted}
        if configs := {key: station.configs[key] for key in wanted if key not in outcomes}:
            runner.score_folds(
                station.stage, configs, [number], no_progress, lambda key, _, outcome: outcomes.update({key: outcome})
            )
        return outcomes
