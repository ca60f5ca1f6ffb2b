"""What a visitor may run and stop. The owner has no limits. `docs/hosting.md` lists these."""

import math
import threading
from typing import Any

from bossa_core.datasets.dataset import Dataset
from bossa_core.datasets.loader import load_dataset
from bossa_core.datasets.sources import resolve_spec
from bossa_core.datasets.spec import DEFAULT_MAX_SIDE, DatasetSpec
from bossa_core.errors import InputError
from bossa_core.experiments.config import Config
from bossa_core.experiments.estimates import estimate, fold_memory
from bossa_core.experiments.plan import Plan, make_plan, plan_again
from bossa_core.experiments.plugins import load_plugins
from bossa_core.experiments.spec import Spec, make_spec
from bossa_core.features.registry import DESCRIPTORS
from bossa_core.jobs import board
from bossa_core.jobs.background import submit, submit_sweep
from bossa_core.progress import Progress, no_progress
from bossa_core.results.partition import Partition
from bossa_core.results.records import Result, Sweep
from bossa_core.serving.viewers import Viewer
lazy from bossa_core.audits import findings
lazy from bossa_core.models import evaluation, files, library, trainer
lazy from bossa_core.models.fold_models import FoldPlan, submit_fold
lazy from bossa_core.models.library import Card
lazy from bossa_core.models.result_specs import checked_spec
lazy from bossa_core.models.uploads import BatchLimits

MAX_CONFIGURATIONS = 60
MAX_REPEATS = 10
MAX_SECONDS = 180
MAX_MEMORY = 1_000_000_000
MAX_OWN_JOBS = 2
MAX_QUEUE = 100  # For all visitors together, since a new browser profile is a new visitor.
MAX_MODELS = 100  # Visitors cannot delete models, so they must not be able to fill the disk with them.
MAX_UPLOAD_BYTES = 25_000_000
MAX_BATCH_FILES = 200
MAX_BATCH_BYTES = 100_000_000
MAX_BATCH_SECONDS = 30  # A batch is labelled by the server itself, and so has no place in the queue.
LIMITS = (
    f"up to {MAX_CONFIGURATIONS} configurations and an estimated {MAX_SECONDS // 60} minutes per run, "
    f"{MAX_OWN_JOBS} runs at a time, and uploads of up to {MAX_UPLOAD_BYTES // 10**6} MB"
)
_ASK_THE_OWNER = "Ask the owner to run it."  # For work that has no settings to lower.
_admitting = threading.Lock()  # Or two tabs could both take a visitor's last place.


def allowed_plan(viewer: Viewer, spec: Spec, progress: Progress = no_progress) -> Plan:
    """The spec's plan. Raises InputError, naming the limit, if this viewer may not run it."""
    load_plugins()
    _check_settings(viewer, spec)  # First, so that nothing is read for a request that will be refused.
    plan = make_plan(spec, progress)
    _check_plan(viewer, plan)
    return plan


def submit_as(viewer: Viewer, spec: Spec, progress: Progress = no_progress) -> Sweep:
    """Start the spec's sweep in the background, within this viewer's limits."""
    _check_settings(viewer, spec)
    return _submit(viewer, make_plan(spec, progress))


def resume_as(viewer: Viewer, sweep: Sweep, progress: Progress = no_progress) -> Sweep:
    """Continue a stored sweep in the background, within this viewer's limits."""
    if not viewer.is_owner:  # An imported sweep's spec may lack its source, which `plan_again` explains.
        _check_settings(viewer, make_spec(sweep.spec))
    return _submit(viewer, plan_again(sweep, progress))


def _submit(viewer: Viewer, plan: Plan) -> Sweep:
    with _admitting:
        _check_plan(viewer, plan)
        return submit_sweep(plan, viewer.id)


def train_as(viewer: Viewer, spec: Spec, *, all_images: bool = False) -> str:
    """Have a model trained and kept, within the limits of a sweep. Returns its id."""
    _check_settings(viewer, spec)
    planned = trainer.plan_model(spec, all_images=all_images)
    identifier = library.model_id(spec, planned)
    with _admitting:
        if not viewer.is_owner and not library.is_kept(identifier):
            if len(library.cards()) >= MAX_MODELS:
                raise InputError(f"{MAX_MODELS} models are kept, so only the owner can add more. Use one of them.")
            _check_cost([(planned.config, planned.partition)])
            _check_queue(viewer, identifier)
        library.submit_training(spec, planned, viewer.id, all_images=all_images)
    return identifier


def train_first_models(viewer: Viewer) -> list[str]:
    """Have BoW and BOSSA trained on the built-in dataset, and return their ids. So little work needs no limit."""
    identifiers = []
    for pooling in ("bow", "bossa"):
        planned = trainer.plan_model(spec := make_spec({"pooling": pooling}))
        library.submit_training(spec, planned, viewer.id, all_images=False)
        identifiers.append(library.model_id(spec, planned))
    return identifiers


def keep_result_as(
    viewer: Viewer, sweep: Sweep, result: Result, source: str | None = None, progress: Progress = no_progress
) -> str:
    """`train_as` for a result's configuration. `source` is the viewer's copy of an imported result's images."""
    reading, own = {"source": source} if source else {}, sweep.with_partition(result.partition).datasets
    if not viewer.is_owner:  # First, so that nothing is read for a request that will be refused.
        _check_settings(viewer, make_spec(own | {"dataset": own["dataset"] | reading}))
    return train_as(viewer, checked_spec(sweep, result, reading, progress))


def batch_limits(viewer: Viewer) -> BatchLimits:
    """How much this viewer may upload for labelling at once."""
    return BatchLimits() if viewer.is_owner else BatchLimits(MAX_BATCH_FILES, MAX_BATCH_BYTES, MAX_BATCH_SECONDS)


def audit_as(viewer: Viewer, dataset: Dataset, spec: Spec, progress: Progress = no_progress) -> None:
    """Have the spec's dataset audited in the background, within the limits of a sweep."""
    _check_settings(viewer, spec)
    plan = findings.plan_audit(dataset, spec, progress)
    with _admitting:
        if not viewer.is_owner:
            if plan.seconds() > MAX_SECONDS or plan.memory() > MAX_MEMORY:
                raise InputError(
                    f"This audit would take about {plan.seconds():,.0f} s and {plan.memory() / 1e9:.1f} GB, and "
                    f"visitors may use {MAX_SECONDS} s and {MAX_MEMORY / 1e9:g} GB. {_ASK_THE_OWNER}"
                )
            _check_queue(viewer, findings.audit_id(dataset, spec))
        findings.submit_audit(plan, viewer.id)


def fit_fold_as(viewer: Viewer, plan: FoldPlan) -> None:
    """Have one fold's classifier fitted again, within the limits of a sweep."""
    with _admitting:
        if not viewer.is_owner:
            channels = [{"descriptor": channel.extractor.descriptor} for channel in plan.config.channels]
            asked = {"dataset": plan.sweep.spec["dataset"], "max_side": plan.partition.max_side, "channels": channels}
            _check_settings(viewer, make_spec(asked))
            _check_cost([(plan.config, plan.partition)], advice=_ASK_THE_OWNER)
            _check_queue(viewer, plan.id)
        submit_fold(plan, viewer.id)


def evaluate_as(viewer: Viewer, card: Card, dataset: DatasetSpec, *, all_images: bool = False, **measuring: Any) -> str:
    """Have a kept model scored on a dataset, within the limits of a sweep. Returns the job's id.

    `measuring` holds any of a spec's `MEASURE_FIELDS`.
    """
    if not (viewer.may_use(dataset) and viewer.may_see_work_on(card.source)):
        raise InputError("Visitors can use only the datasets that the owner offers. Choose one from the list.")
    if measuring.get("by") and not viewer.is_owner:
        raise InputError("A table's values can identify patients, so only the owner can score a model by subgroup.")
    model, dataset = files.load_model(library.model_path(card.id)), resolve_spec(dataset)
    work = [(model.config, evaluation.plan_evaluation(model, load_dataset(dataset), all_images=all_images).partition)]
    job = library.evaluation_id(card.id, dataset, all_images=all_images, measuring=measuring)
    task = {
        "kind": "evaluation",
        "model": card.id,
        "dataset": dataset.model_dump(mode="json"),
        "all_images": all_images,
        "measuring": measuring,
    }
    with _admitting:
        if not viewer.is_owner:
            _check_cost(work, advice=_ASK_THE_OWNER)
            _check_queue(viewer, job)
        board.write(job, "outcome", None)  # The files may have changed since.
        submit(job, task, estimate(work).seconds, viewer.id)
    return job


def may_cancel(viewer: Viewer, job: str) -> bool:
    return viewer.is_owner or board.is_requested_by(job, viewer.id)


def cancel_as(viewer: Viewer, job: str) -> None:
    """Stop a job. A visitor takes back only their own request, so the work goes on while anyone else wants it."""
    if viewer.is_owner:
        board.cancel(job)
    else:
        board.withdraw(job, viewer.id)


def _check_settings(viewer: Viewer, spec: Spec) -> None:
    if viewer.is_owner:
        return
    if not all(map(viewer.may_use, spec.datasets)):
        raise InputError("Visitors can use only the datasets that the owner offers. Choose one from the list.")
    descriptors = [*spec.grid.get("descriptor", []), *(each.get("descriptor", "sift") for each in spec.channels)]
    if any(DESCRIPTORS[name].source for name in descriptors):  # Before the grid is listed, which reads a file.
        raise InputError("Only the owner can run a pretrained network or a file of features. Use SIFT instead.")
    # Repeats are dropped from a grid, but a huge one takes seconds even to list.
    size = math.prod(map(len, spec.grid.values()))
    if size > 50 * MAX_CONFIGURATIONS or (size := len(spec.configs()) * len(spec.sources)) > MAX_CONFIGURATIONS:
        raise InputError(f"This makes {size:,} configurations, and visitors may run {MAX_CONFIGURATIONS}. List fewer.")
    if (spec.budget or 0) > MAX_SECONDS:
        raise InputError(f"Visitors may search for up to {MAX_SECONDS} s, not {spec.budget:,.0f}.")
    if spec.repeat_count() > MAX_REPEATS:
        raise InputError(f"Visitors may use up to {MAX_REPEATS} repeats, not {spec.repeat_count()}.")
    if spec.max_side > DEFAULT_MAX_SIDE:
        raise InputError(f"Visitors may use a longest side of up to {DEFAULT_MAX_SIDE} px, not {spec.max_side}.")


def _check_plan(viewer: Viewer, plan: Plan) -> None:
    if not viewer.is_owner and (work := plan.work()):
        _check_cost(work, budget=plan.sweep.spec.get("budget"))
        _check_queue(viewer, plan.sweep.work)


def _check_cost(work: list[tuple[Config, Partition]], budget: float | None = None, advice: str = "") -> None:
    if (seconds := min(estimate(work).seconds, budget or math.inf)) > MAX_SECONDS:
        raise InputError(
            f"This would take about {seconds:,.0f} s, and visitors may use {MAX_SECONDS} s per run. "
            + (advice or "Use fewer settings or words, a deeper level, or a limit on the items.")
        )
    if (memory := max(fold_memory(*each) for each in work)) > MAX_MEMORY:
        raise InputError(
            f"This would need about {memory / 1e9:.1f} GB of memory, and visitors may use {MAX_MEMORY / 1e9:g} GB. "
            + (advice or "Use fewer words, or a limit on the items.")
        )


def _check_queue(viewer: Viewer, wanted: str) -> None:
    jobs = [job for lane in board.LANES for job in board.queue(lane)]
    if wanted in jobs:  # It adds no work.
        return
    if sum(board.is_requested_by(job, viewer.id) for job in jobs) >= MAX_OWN_JOBS:
        raise InputError(
            f"You have {MAX_OWN_JOBS} runs under way, which is a visitor's limit. Wait for one to end, or cancel it."
        )
    if len(jobs) >= MAX_QUEUE:
        raise InputError(f"The queue is full, with {MAX_QUEUE} runs. Try again in a minute.")
