"""Train one configuration on a whole dataset, through the same stages and cache as a comparison."""

from collections.abc import Callable

from bossa_core.datasets.loading import load_dataset
from bossa_core.datasets.model import Image, Progress, no_progress
from bossa_core.errors import InputError
from bossa_core.evaluation.classifier import train
from bossa_core.experiments.plan import make_entry
from bossa_core.experiments.records import Entry
from bossa_core.experiments.settings import Config
from bossa_core.experiments.spec import Spec
from bossa_core.experiments.study import Study, make_study
from bossa_core.models.model import Model, TrainedChannel
from bossa_core.pipeline.describing import Recipe
from bossa_core.pipeline.libraries import single_threaded_libraries
from bossa_core.pipeline.workbench import Workbench


def plan_model(spec: Spec, progress: Progress = no_progress) -> tuple[Entry, Study, list[Image]]:
    """The spec must give one configuration; its pooling is BOSSA unless it says otherwise."""
    configs = spec.model_copy(update={"grid": {"pooling": ["bossa"]} | spec.grid}).configs()
    if len(configs) > 1:
        several = ", ".join(name for name, values in spec.grid.items() if len(values) > 1)
        raise InputError(
            f"A model is one configuration, and these settings give {len(configs)}. Give one value for: {several}."
        )
    study, images = make_study(load_dataset(spec.dataset, progress), spec, configs[0].limit, whole=True)
    entry = make_entry(configs[0], study)
    if entry.objection:
        raise InputError(entry.objection)
    return entry, study, images


def train_model(spec: Spec, progress: Progress = no_progress, *, notify: Callable[[str], None] = print) -> Model:
    """`notify` is told about skipped files and whatever else may mislead."""
    entry, study, images = plan_model(spec, progress)
    for warning in study.warnings:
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
    return Model(
        dataset=study.dataset,
        config=config,
        max_side=study.max_side,
        c=classifier.c,
        validation_accuracy=classifier.validation[0] if classifier.validation else None,
        classes=study.classes,
        names=[images[row].name for row in rows],
        frames=[images[row].frame for row in rows],
        labels=study.labels[rows],
        channels=channels,
        coefficients=classifier.coefficients,
        biases=classifier.biases,
    )
