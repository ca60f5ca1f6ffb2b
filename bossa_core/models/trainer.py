"""Train one configuration on a dataset, through the same stages and cache as a comparison."""

from collections.abc import Callable
from typing import NamedTuple

from bossa_core.classify.classifier import train
from bossa_core.datasets.dataset import Dataset, Image, Progress, no_progress, sentences
from bossa_core.datasets.loader import load_dataset
from bossa_core.errors import InputError
from bossa_core.experiments.folds import Study, make_study
from bossa_core.experiments.plan import make_entry
from bossa_core.experiments.settings import Config
from bossa_core.experiments.spec import Spec
from bossa_core.library_threads import single_threaded_libraries
from bossa_core.models.model import Model, TrainedChannel
from bossa_core.pipeline.descriptors import Recipe
from bossa_core.pipeline.distances import Workbench
from bossa_core.results.records import Entry
from bossa_core.storage.files import content_id


class ModelPlan(NamedTuple):
    entry: Entry
    study: Study
    images: list[Image]
    trained_on: str


def plan_model(spec: Spec, progress: Progress = no_progress, *, all_images: bool = False) -> ModelPlan:
    """The spec must give one configuration; its pooling is BOSSA unless it says otherwise."""
    configs = spec.model_copy(update={"grid": {"pooling": ["bossa"]} | spec.grid}).configs()
    if len(configs) > 1:
        several = ", ".join(name for name, values in spec.grid.items() if len(values) > 1)
        raise InputError(
            f"A model is one configuration, and these settings give {len(configs)}. Give one value for: {several}."
        )
    dataset, trained_on = _training_part(load_dataset(spec.dataset, progress), all_images)
    study, images = make_study(dataset, spec, configs[0].limit, whole=True)
    entry = make_entry(configs[0], study)
    if entry.objection:
        raise InputError(entry.objection)
    return ModelPlan(entry, study, images, trained_on)


def _training_part(dataset: Dataset, all_images: bool) -> tuple[Dataset, str]:
    """The images that a model may learn from, and which those are in words. Of several splits, the first counts."""
    if not dataset.splits or set(split := dataset.splits[0]) == {"train"}:
        return dataset, "the whole dataset"
    if all_images:
        return dataset, "the whole dataset, including any test part"
    # Without a test part, comparisons test on the validation part.
    parts = ("train", "val") if "test" in split and "val" in split else ("train",)
    kept = [index for index, part in enumerate(split) if part in parts]
    subset = dataset.subset(kept)
    if missing := sorted({*dataset.classes} - {*subset.classes}):
        raise InputError(
            f"The given split has no training image of the class {missing[0]!r}. "
            "Leave that class out, or train on all images."
        )
    which = "training and validation parts" if "val" in parts else "training part"
    whose = "the given split" if len(dataset.splits) == 1 else f"the first of {len(dataset.splits)} given splits"
    return subset, f"the {which} of {whose}"


def train_model(
    spec: Spec, progress: Progress = no_progress, *, all_images: bool = False, notify: Callable[[str], None] = print
) -> Model:
    """A model that has not seen a given split's test part, unless `all_images` is set.

    `notify` is told about skipped files and whatever else may mislead.
    """
    entry, study, images, trained_on = plan_model(spec, progress, all_images=all_images)
    for warning in sentences(study.cautions):
        notify(warning)
    config, bench, fold = Config(**entry.config), Workbench(study, images), study.folds[0]
    with single_threaded_libraries():
        for recipe in dict.fromkeys(map(Recipe.of, config.all_channels())):
            bench.prepare(recipe, [config], progress)
        progress("Training", 0, 1)
        problem, outputs = bench.problem(config, fold)
        classifier, _ = train(problem, config.c, shares=config.weights or "equal")
        rows, channels = bench.rows(fold, config.solver)[0], []
        for channel, output, weight in zip(
            config.all_channels(), outputs, classifier.shares * problem.scales, strict=True
        ):
            encoder = bench.encoder(Recipe.of(channel))
            coding = encoder.coding(channel, fold)
            encoder.prepare([coding], progress)  # Its distances may have outlived its codes in the cache.
            codebook, blocks = encoder.codebook(coding)[0], encoder.signatures(coding, rows)[0]
            channels.append(
                TrainedChannel(codebook, blocks, weight * output.arrays["weights"], Recipe.of(channel).weights())
            )
        progress("Training", 1, 1)
    names = [images[row].name for row in rows]
    return Model(
        dataset=study.dataset,
        trained_on=trained_on,
        config=config,
        max_side=study.max_side,
        c=classifier.c,
        validation_accuracy=classifier.validation[0] if classifier.validation else None,
        classes=study.classes,
        names_id=content_id(study.id, names),  # With the images' content, so that a guess at names cannot be checked.
        names=names,
        frames=[images[row].frame for row in rows],
        labels=study.labels[rows],
        channels=channels,
        coefficients=classifier.coefficients,
        biases=classifier.biases,
    )
