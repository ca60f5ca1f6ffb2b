"""The models kept for the dashboard. Beside each file lies a card that says where its images are on this machine."""

import contextlib
from collections.abc import Mapping
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from bossa_core.datasets.spec import DatasetSpec
from bossa_core.errors import InputError
from bossa_core.evaluation.thresholds import OperatingPoint
from bossa_core.experiments.estimates import estimate
from bossa_core.experiments.plan import pinned
from bossa_core.experiments.spec import Spec
from bossa_core.jobs.background import submit
from bossa_core.models.files import export_model
from bossa_core.models.trainer import ModelPlan, train_model
from bossa_core.progress import Progress
from bossa_core.results.records import Id, Record
from bossa_core.results.store import path_of
from bossa_core.storage.files import content_id, is_whole_zip, remove, write_atomically
from bossa_core.storage.places import data_folder


class Card(Record):
    """What lists show of a kept model, and where its training images are."""

    id: Id
    name: str
    dataset: str
    source: DatasetSpec
    config: dict[str, Any]
    created: str


def model_path(identifier: str) -> Path:
    return path_of("models", identifier, ".bossa")


def cards() -> list[Card]:
    """The cards of the models that are stored whole, newest first."""
    found = []
    for path in (data_folder() / "models").glob("*.json"):
        with contextlib.suppress(OSError, ValueError):
            card = Card.model_validate_json(path.read_bytes())
            if card.id == path.stem and is_whole_zip(model_path(card.id)):
                found.append(card)
    return sorted(found, key=lambda card: card.created, reverse=True)


def is_kept(identifier: str) -> bool:
    """Whether the model is stored whole. A damaged one is trained again."""
    return any(card.id == identifier for card in cards())


def model_id(spec: Spec, plan: ModelPlan) -> str:
    """The id of a kept model. Each copy of the images has its own, since copies differ in names and in who may look."""
    dataset, point = pinned(spec).dataset.model_dump(mode="json"), OperatingPoint.of(spec.model_dump())
    return content_id(plan.result, dataset, plan.partition.names, point)


def submit_training(spec: Spec, plan: ModelPlan, requester: str, *, all_images: bool) -> None:
    """Have a worker train the model that `plan_model` planned, unless it is kept. The job's id is the model's."""
    if not is_kept(identifier := model_id(spec, plan)):
        name = spec.name or plan.config.channels[0].encoder.method.label
        task = {"kind": "model", "name": name, "spec": pinned(spec).model_dump(mode="json"), "all_images": all_images}
        submit(identifier, task, estimate([(plan.config, plan.partition)]).seconds, requester)


def train_and_keep(identifier: str, spec: Spec, progress: Progress, *, all_images: bool = False) -> None:
    """Train a model, and store it with its card."""
    model = train_model(spec, progress, all_images=all_images)
    write_atomically(model_path(identifier), export_model(model))
    card = Card(
        id=identifier,
        name=spec.name,
        dataset=model.dataset,
        source=spec.dataset,
        config=model.config.record(),
        created=datetime.now(UTC).isoformat(),
    )
    write_atomically(path_of("models", identifier), card.model_dump_json().encode())


def evaluation_id(model: str, dataset: DatasetSpec, *, all_images: bool, measuring: Mapping[str, Any]) -> str:
    """The id of the job that scores a kept model on a resolved dataset. Its note "outcome" holds the scores."""
    return content_id("evaluation", model, dataset.model_dump(mode="json"), all_images, dict(measuring))


def delete_model(identifier: str) -> None:
    try:
        for path in (path_of("models", identifier), model_path(identifier)):
            remove(path)
    except OSError as error:
        raise InputError(f"Cannot delete the model: {error.strerror}.") from error
