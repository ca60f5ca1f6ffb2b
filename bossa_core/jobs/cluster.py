"""Run a plan on Dask distributed, with even one configuration's images and folds spread over the workers.

learn (some folds) ─▶ code (a share of the images, for every fold) ─▶ score (one fold) ─▶ results, stored here
"""

import functools
import operator
import time
from collections.abc import Iterator
from dataclasses import replace
from typing import Any, NamedTuple

from bossa_core.errors import InputError
from bossa_core.experiments.config import Config
from bossa_core.experiments.plan import Plan
from bossa_core.experiments.plugins import loaded_files
from bossa_core.features.extractor import Extractor
from bossa_core.features.places import absolute_name
from bossa_core.jobs import cluster_tasks
from bossa_core.jobs.cluster_tasks import Assignment
from bossa_core.pipeline import runner
from bossa_core.pipeline.signatures import CHUNK
from bossa_core.progress import Progress
from bossa_core.results.records import Entry, Sweep

_STAGE = "Running on the cluster"
_TASKS_PER_WORKER = 6  # In each stage: enough to even out their lengths.
_MOST_CHUNKS = 64  # In one task, which bounds its output and the work that is lost with a worker.


class _Scoring(NamedTuple):
    """A task that trains and tests some configurations in one fold."""

    future: Any
    identifiers: list[str]
    fold: int
    collector: runner.FoldCollector


def run_on_cluster(plan: Plan, address: str, progress: Progress) -> None:
    """Compute the plan's missing results on the cluster, and store them here. Dask reruns a dead worker's tasks."""
    try:
        import distributed
    except ImportError as error:
        raise InputError('--scheduler needs the dask extra. In the project\'s folder: pip install ".[dask]"') from error
    try:
        client = distributed.Client(address, timeout=10, set_as_default=False)
    except (OSError, ValueError) as error:
        raise InputError(
            f"No Dask scheduler answers at {address}. Give the address that `dask scheduler` prints."
        ) from error
    missing = {entry.result for entry in runner.runnable(plan, plan.missing(), runner.keep)}
    with client:
        while not client.nthreads():
            progress("Waiting for a Dask worker", 0, len(missing))
            time.sleep(0.2)
        tasks: list[_Scoring] = []
        for own in plan.sweep.by_dataset():
            for partition in dict.fromkeys(entry.partition for entry in own.entries):
                if entries := [each for each in own.entries if each.partition == partition and each.result in missing]:
                    tasks += _submit(client, plan, own, entries)
        total = len(tasks)
        while tasks:
            progress(_STAGE if client.nthreads() else "Waiting for a Dask worker", total - len(tasks), total)
            time.sleep(0.05)
            for task in [task for task in tasks if task.future.done()]:
                tasks.remove(task)
                try:
                    outcomes = task.future.result()
                except distributed.KilledWorker:
                    reason = "Its Dask worker died several times in a row, perhaps for lack of memory."
                    outcomes = dict.fromkeys(task.identifiers, reason)
                except Exception as error:
                    outcomes = dict.fromkeys(task.identifiers, f"On the cluster: {runner.explain(error)}")
                for identifier, outcome in outcomes.items():
                    task.collector.add(identifier, task.fold, outcome)
        progress(_STAGE, total, total)


def _submit(client: Any, plan: Plan, sweep: Sweep, entries: list[Entry]) -> Iterator[_Scoring]:
    """Submit the tasks of one partition. Dask drops the earlier stages' outputs once their last user has run."""
    partition, n_workers = plan.partitions[entries[0].partition or ""], len(client.nthreads()) or 1
    configs = {entry.result: _with_absolute_paths(plan.configs[entry.result]) for entry in entries}
    images = [replace(image, cells=None) if image.cells else image for image in plan.images[partition.id]]
    collector, folds = runner.FoldCollector(partition, plan.configs, runner.keep), range(len(partition.parts))
    submit = functools.partial(client.submit, pure=False)
    # As a task's output, it travels once to each worker, and is made again if they die.
    assignment = submit(functools.partial(Assignment, sweep, partition, images, configs, loaded_files()))
    n_chunks = -(-len(images) // CHUNK)
    n_shares = min(n_chunks, max(_TASKS_PER_WORKER * n_workers, -(-n_chunks // _MOST_CHUNKS)))

    @functools.cache
    def needs(extractor: Extractor) -> list[list[Any]]:
        """For each fold, the tasks that give its vocabularies and its codes on these descriptors."""
        # Folds share most of their sampled images, so each worker learns several folds' vocabularies together.
        groups = [folds[at::n_workers] for at in folds[:n_workers]]
        learned = [submit(cluster_tasks.learn, assignment, extractor, group) for group in groups]
        shares = [slice(at, None, n_shares) for at in range(n_shares)]
        coded = [submit(cluster_tasks.code, assignment, extractor, share, *learned) for share in shares]
        return [[learned[at % n_workers], *(submit(operator.getitem, each, at) for each in coded)] for at in folds]

    for batch in runner.batches(plan, entries):
        alike, n_pieces = runner.by_distances(batch), -(-_TASKS_PER_WORKER * n_workers // len(folds))
        extractors = dict.fromkeys(channel.extractor for channel in configs[next(iter(batch))].channels)
        for piece in (alike[at::n_pieces] for at in range(min(n_pieces, len(alike)))):
            identifiers = [identifier for own in piece for identifier in own]
            for fold in folds:
                inputs = [task for extractor in extractors for task in needs(extractor)[fold]]
                future = submit(cluster_tasks.score, assignment, identifiers, fold, *inputs)
                yield _Scoring(future, identifiers, fold, collector)


def _with_absolute_paths(config: Config) -> Config:
    """The configuration with descriptors' paths that mean the same in a worker's folder."""
    channels = (
        replace(each, extractor=replace(each.extractor, descriptor=absolute_name(each.extractor.descriptor)))
        for each in config.channels
    )
    return replace(config, channels=tuple(channels))
