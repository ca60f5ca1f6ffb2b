"""Train one configuration on a dataset, through the same stages and cache as a comparison."""

from collections.abc import Callable
from dataclasses import replace
from itertools import compress
from typing import NamedTuple

import numpy as np

from bossa_core.classify.classifier import NOT_CONVERGED, train
from bossa_core.datasets.copies.search import fingerprints_of
from bossa_core.datasets.dataset import Image, scales_of, sentences
from bossa_core.datasets.loader import load_dataset
from bossa_core.datasets.outside_tests import middle_images, training_part
from bossa_core.errors import InputError
from bossa_core.evaluation.thresholds import OperatingPoint
from bossa_core.experiments.config import Config
from bossa_core.experiments.folds import make_partition
from bossa_core.experiments.plan import make_entry
from bossa_core.experiments.spec import Spec
from bossa_core.features.corruption import CLEAN
from bossa_core.features.places import absolute_name, renamed
from bossa_core.library_threads import single_threaded_libraries
from bossa_core.models.appearance import KnownLooks
from bossa_core.models.doubts import references
from bossa_core.models.model import Model, ModelChannel, no_predictions, salted_digests
from bossa_core.pipeline.distances import DistanceStage
from bossa_core.progress import Progress, no_progress
from bossa_core.results.partition import Partition
from bossa_core.storage.files import content_id
from bossa_core.wording import counted


class ModelPlan(NamedTuple):
    """What a model is to be trained on, and how."""

    config: Config
    result: str  # The id that it would have as a result.
    partition: Partition
    images: list[Image]
    trained_on: str
    near_copies: bool = False  # Whether to keep what finds near copies of its images in a later evaluation.


def plan_model(spec: Spec, progress: Progress = no_progress, *, all_images: bool = False) -> ModelPlan:
    """Read the dataset and plan the spec's one configuration, whose pooling is BOSSA unless it says otherwise."""
    spec = spec.model_copy(update=renamed(spec.model_dump(), absolute_name))
    configs = spec.model_copy(update={"grid": {"pooling": ["bossa"]} | spec.grid}).configs()
    if not configs[0].reads_pixels:
        raise InputError("A model describes new images itself, so it cannot use features from a file.")
    if spec.more_datasets:
        raise InputError(f"A model is trained on one dataset, and these settings name {len(spec.sources)}.")
    if spec.budget:
        raise InputError("A model is one configuration, and a budget tries many. Use `bossa-lab auto` with -o.")
    if len(configs) > 1:
        several = ", ".join(name for name, values in spec.grid.items() if len(values) > 1)
        raise InputError(
            f"A model is one configuration, and these settings give {len(configs)}. Give one value for: {several}."
        )
    if spec.test or configs[0].corrupt != CLEAN:
        setting = "test" if spec.test else "corrupt"
        raise InputError(f"{setting} is about testing, and a model is only trained. Use it in a comparison.")
    dataset, trained_on = training_part(load_dataset(spec.dataset, progress), all_images)
    partition, images = make_partition(dataset, spec, configs[0].limit, whole=True)
    entry = make_entry(config := configs[0].settled(partition), partition)
    if entry.objection:
        raise InputError(entry.objection)
    trained_on += f", with {counted(configs[0].shots, 'item')} per class" if configs[0].shots else ""
    return ModelPlan(config, entry.result, partition, images, trained_on, spec.dataset.near_copies)


def train_model(
    spec: Spec, progress: Progress = no_progress, *, all_images: bool = False, notify: Callable[[str], None] = print
) -> Model:
    """Train a model. It does not see a given split's test part, unless `all_images` is set.

    `notify` is told about skipped files and whatever else may mislead.
    """
    plan = plan_model(spec, progress, all_images=all_images)
    model, point = train_planned(plan, progress, notify=notify), OperatingPoint.of(spec.model_dump())
    model.validation_at(point)  # Refuses a threshold that it cannot have.
    trained = plan.partition.folds_with(plan.config.shots)[0].train
    known = trained[references(plan.partition.labels[trained])]
    with single_threaded_libraries():
        looks = KnownLooks.fit(model.appearances([plan.images[row] for row in known]), plan.partition.groups[known])
    return replace(model, point=point, looks=looks)


def train_planned(plan: ModelPlan, progress: Progress, *, notify: Callable[[str], None]) -> Model:
    """Train a model on the training part of the plan's one fold."""
    config, _, partition, images, trained_on, _ = plan
    for warning in sentences([*partition.cautions, *config.adjustments()]):
        notify(warning)
    stage = DistanceStage(partition, images)
    [fold] = stage.folds(config)
    with single_threaded_libraries():
        for extractor in dict.fromkeys(channel.extractor for channel in config.channels):
            stage.prepare(extractor, [config], progress)
        progress("Training", 0, 1)
        problem, outputs = stage.problem(config, fold)
        classifier, trainer = train(problem, config.c, config.weights)
        rows, channels = stage.rows(fold, config.solver)[0][: len(fold.train)], []
        config, kept = _without_unused(config, trainer.factors)
        for channel, output, factor in zip(
            config.channels, compress(outputs, kept), trainer.factors[kept], strict=True
        ):
            own = stage.signature_stage(channel.extractor)
            own.prepare([(channel, fold)], progress)  # Its distances may have outlived its codes in the cache.
            fitted, blocks = own.codebooks.fitted(channel, fold)[0], own.signatures(channel, fold, rows)[0]
            channels.append(ModelChannel(fitted, blocks, factor * output.arrays["weights"], own.descriptors.weights))
        progress("Training", 1, 1)
    if not classifier.converged:
        notify(NOT_CONVERGED)
    held_out, trained = trainer.validation(classifier.c), [images[row] for row in rows]
    names, files = [image.name for image in trained], [trained[index] for index in middle_images(trained)]
    names_id = content_id(partition.id, names)  # With the images' content, so that no guess can be checked.
    return Model(
        dataset=partition.dataset,
        trained_on=trained_on,
        config=config,
        max_side=partition.max_side,
        scales=scales_of(images),
        classifier=classifier,
        validation_accuracy=next(iter(trainer.quality(classifier.c, "accuracy")), None),
        validation_score=next(iter(trainer.quality(classifier.c, config.metric)), None),
        classes=partition.classes,
        validation=held_out.predictions if held_out else no_predictions(len(partition.classes)),
        names_id=names_id,
        digests=np.unique(salted_digests(files, names_id)),
        fingerprints=fingerprints_of(files, partition.dataset, progress) if plan.near_copies else [],
        names=names,
        frames=[images[row].frame for row in rows],
        labels=partition.labels[rows],
        channels=channels,
    )


def _without_unused(config: Config, factors: np.ndarray) -> tuple[Config, list[bool]]:
    """The configuration without the channels that greedy weights left out, and which of them it keeps."""
    kept = [bool(factor) for factor in factors]
    channels = tuple(compress(config.channels, kept))
    pruned = replace(config, channels=channels, weights=config.weights if len(channels) > 1 else None)
    # One channel alone would go back to its own kernel, which the classifier was not trained on.
    return (pruned, kept) if pruned.exponential == config.exponential else (config, [True] * len(kept))
