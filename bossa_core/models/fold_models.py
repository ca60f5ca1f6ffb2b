"""The classifier of one fold of a stored result, fitted again as a model and kept in the cache."""

import contextlib
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import numpy as np

from bossa_core.datasets.cached_files import generated_folder
from bossa_core.datasets.dataset import Image
from bossa_core.errors import InputError
from bossa_core.experiments.config import Config
from bossa_core.experiments.estimates import estimate, memory_objection
from bossa_core.experiments.partition_images import partition_images
from bossa_core.experiments.plan import make_entry
from bossa_core.experiments.plugins import require_plugins
from bossa_core.jobs.background import submit
from bossa_core.models.evidence.effects import Decision
from bossa_core.models.evidence.maps import WHOLE_IMAGE, NoMap
from bossa_core.models.files import export_model
from bossa_core.models.model import Model
from bossa_core.models.result_specs import result_config
from bossa_core.models.trainer import ModelPlan, train_planned
from bossa_core.pipeline.descriptors import read_corrupted
from bossa_core.progress import Progress
from bossa_core.results import store
from bossa_core.results.machine import usable_memory
from bossa_core.results.partition import Partition
from bossa_core.results.records import ENGINE_VERSION, Sweep
from bossa_core.storage import cache
from bossa_core.storage.files import content_id, is_whole_zip, remove, write_atomically

_SHARE_OF_CACHE = 1 / 8  # Of the stage cache's limit. The newest model stays even if it is larger.
_SAME_SCORE = 0.02  # Above the solvers' tolerances.


class FoldPlan(NamedTuple):
    """One fold of a stored result."""

    sweep: Sweep
    result: str
    number: int
    config: Config
    partition: Partition  # With this fold alone.

    @property
    def id(self) -> str:
        """The id of its job and of its file."""
        return content_id("fold", self.result, self.number)

    @property
    def path(self) -> Path:
        return generated_folder() / "fold-models" / f"{self.id}.bossa"

    @property
    def is_fitted(self) -> bool:
        return is_whole_zip(self.path)


def plan_fold(sweep: Sweep, result: str, number: int) -> FoldPlan:
    """Raises InputError unless the methods here are those that gave the result."""
    stored = store.load_result(result)
    partition = store.load_partition(stored.partition)
    if sweep.engine != ENGINE_VERSION:
        raise InputError(
            "There is no map: another release of BOSSA Lab gave this result, and its methods gave other numbers. "
            "Run its settings again as a new sweep."
        )
    require_plugins(sweep.plugins, "This result")
    try:
        config = result_config(sweep, stored)
    except (InputError, KeyError) as error:
        raise InputError("There is no map: this result needs a method that is not installed here.") from error
    if not config.reads_pixels:
        raise InputError("There is no map: this result's features come from a file, which gives them no places.")
    if config != config.uncorrupted:
        raise InputError("There is no map for corrupted test images. Choose the result with clean ones.")
    if all(channel.extractor.embedding for channel in config.channels):
        raise NoMap(WHOLE_IMAGE)
    if make_entry(config, partition, here=False).result != result:
        raise InputError("There is no map: a method of this result has changed since. Run it again as a new sweep.")
    alone = replace(partition, parts=partition.parts[[number]], repeats=1, seed=partition.folds[number].seed)
    return FoldPlan(sweep, result, number, config, alone)


def submit_fold(plan: FoldPlan, requester: str) -> None:
    """Have a worker fit the fold's classifier again."""
    if objection := memory_objection(plan.config, plan.partition, usable_memory()):
        raise InputError(objection)
    task = {"kind": "fold", "sweep": plan.sweep.id, "result": plan.result, "fold": plan.number}
    submit(plan.id, task, estimate([(plan.config, plan.partition)]).seconds, requester)


def fit_fold(plan: FoldPlan, progress: Progress) -> None:
    """Fit the fold's classifier, from the cache as far as it reaches, and drop the oldest such models."""
    images = partition_images(plan.sweep, store.load_partition(plan.partition.id))
    planned = ModelPlan(
        plan.config, plan.result, plan.partition, images, f"the training part of fold {plan.number + 1}"
    )
    model = train_planned(planned, progress, notify=lambda warning: None)  # The result has its cautions already.
    write_atomically(plan.path, export_model(replace(model, names=[])), durable=False)
    room = cache.size_limit() * _SHARE_OF_CACHE
    with contextlib.suppress(OSError):  # The cache may be cleared meanwhile.
        for path in sorted(plan.path.parent.glob("*.bossa"), key=lambda path: -path.stat().st_mtime_ns):
            room -= path.stat().st_size
            if room < 0 and path != plan.path:
                remove(path)


def training_images(plan: FoldPlan, images: Sequence[Image]) -> list[Image]:
    """Those of the partition's images that the fold's classifier learned from."""
    return [images[at] for at in plan.partition.folds_with(plan.config.shots)[0].train]


def tested_pixels(plan: FoldPlan, image: Image, colour: bool) -> np.ndarray:
    """A test image as the result saw it."""
    return read_corrupted(image, plan.config.corrupt, colour=colour, max_side=plan.partition.max_side)


def decision_again(plan: FoldPlan, model: Model, image: Image, stored: np.ndarray) -> Decision:
    """The fold's decision on a test image. Raises InputError unless it has the `stored` decision values."""
    decision = model.decision(lambda colour: tested_pixels(plan, image, colour))
    if not np.allclose(decision.scores, stored, rtol=_SAME_SCORE, atol=_SAME_SCORE):
        raise InputError(
            "There is no map: fitted again here, the classifier gives this image other scores than the stored ones. "
            "Another machine or other libraries may have computed those."
        )
    return decision
