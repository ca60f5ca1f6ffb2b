"""Whole comparisons and models, through the runner, cache and store that the dashboard uses."""

import numbers
import os
import time
import warnings
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from bossa_core.analysis.conclusions import cautions
from bossa_core.analysis.dataset_findings import dataset_cautions
from bossa_core.analysis.labels import entry_labels
from bossa_core.analysis.sweep_summary import summarise_sweep
from bossa_core.audits.findings import Audit, run_audit
from bossa_core.best_search import find_best, model_of, shortfall
from bossa_core.datasets.arrays import save_arrays
from bossa_core.datasets.dataset import reasons_of
from bossa_core.datasets.loader import load_files
from bossa_core.datasets.spec import DatasetSpec
from bossa_core.errors import InputError, check_type
from bossa_core.evaluation.thresholds import OperatingPoint
from bossa_core.experiments.plan import Plan, make_plan
from bossa_core.experiments.plugins import load_plugin, load_plugins, renew_own_methods
from bossa_core.experiments.spec import DEFAULT_BUDGET, MEASURE_FIELDS, Spec, assemble_spec
from bossa_core.export.answers import answers_table
from bossa_core.export.tables import to_csv
from bossa_core.jobs.foreground import run_here
from bossa_core.library_threads import single_threaded_libraries
from bossa_core.models.evaluation import evaluate_model
from bossa_core.models.files import load_model, save_model
from bossa_core.models.model import Model
from bossa_core.models.result_specs import spec_of_id
from bossa_core.models.trainer import train_model
from bossa_core.results import store
from bossa_core.results.records import Sweep
from bossa_core.results.summaries import summarise_result
from bossa_core.storage.outputs import MODEL, PREDICTIONS
lazy from bossa_core.export.kit.contents import write_kit

Source = str | os.PathLike[str] | None
Files = str | os.PathLike[str] | Iterable[str | os.PathLike[str]]
Images = np.ndarray | Sequence[ArrayLike]


def compare(
    dataset: Source | Sequence[str | os.PathLike[str]] | Images = None,
    labels: ArrayLike | None = None,
    *,
    preset: str | None = None,
    spec: Source = None,
    scheduler: str | None = None,
    **settings: Any,
) -> pd.DataFrame:
    """Run a grid of configurations on one dataset or several, and return their scores and costs.

    Results are stored, so they appear in the dashboard and are never computed twice.

    Parameters
    ----------
    dataset : str, path-like or array of shape (n_images, height, width[, channels]), optional
        A catalogue name, a saved dataset, a folder, a zip, a table or an .npz file. It may be left out if `spec`
        names one. An array or a list of images needs `labels`, and is kept as a saved dataset. A list of names or
        paths runs the grid on each.
    labels : array-like of shape (n_images,), optional
        The class of each image of an array. The settings `group` and `split` may then be such arrays too.
    preset : str, optional
        A preset to start from, such as "fast".
    spec : str or path-like, optional
        A sweep's TOML file to start from, in place of a preset.
    scheduler : str, optional
        The address of a Dask scheduler to run on.
    **settings
        The options of `bossa-lab run`, with `_` for `-`. A method's parameter may be a list, and `channels` is a
        list of dicts.

    Returns
    -------
    DataFrame of shape (n_configurations, n_columns)
        Each finished configuration's settings, its means over the folds, and `folds` with each fold's scores.
        `intervals`, `per_group` and, with `by`, `subgroups` hold dicts.
        `attrs` holds the `sweep` id, the leading `metric`, the `majority` baseline's score in it, the `conclusion`,
        what it is `undermined_by`, `cautions`, validated `choices`, `failures`
        and, with `select=True`, the `selection`. With `baseline` it holds the `comparisons`. With several datasets it
        holds the `ranking` and the `rank_test`, and each dataset's own findings under `datasets`.

    Raises
    ------
    InputError
        If the data or a setting cannot work, or every configuration fails. A single failure is a warning.

    Examples
    --------
    >>> from bossa_core import compare
    >>> table = compare("tiles", limit=120, level=1, words=8, protocol="cv:2")
    >>> table["pooling"].tolist()
    ['bow', 'bossa']
    >>> len(table["folds"][0])
    2
    """
    check_type("scheduler", scheduler, str | None, "a Dask scheduler's address")
    plan = make_plan(_spec(dataset, labels, preset, spec, settings, several=True), here=not scheduler)
    return _table(plan, run_here(plan, scheduler=scheduler))


def auto(
    dataset: Source | Images,
    labels: ArrayLike | None = None,
    *,
    budget: float = DEFAULT_BUDGET,
    output: Source = None,
    **settings: Any,
) -> pd.DataFrame:
    """Find the best configuration for a dataset within a time budget.

    It tries channels that suit the images, cheapest first, and joins those that help. Each fold chooses on its own
    validation data, so the test score of the choice is the one to report. The same seed and budget try the same
    configurations again, and a larger budget builds on what is stored.

    Parameters
    ----------
    dataset : str, path-like or array of shape (n_images, height, width[, channels])
        As for `compare`.
    labels : array-like of shape (n_images,), optional
        The class of each image of an array.
    budget : float, default=60
        Seconds on the clock.
    output : str or path-like, optional
        A file for the choice's trained model, which `load_model` reads.
    **settings
        The options of `bossa-lab auto`, with `_` for `-`, such as `metric`, `protocol` and `seed`. `descriptor` adds
        to those that it tries.

    Returns
    -------
    DataFrame of shape (n_configurations, n_columns)
        As from `compare`. `attrs` also holds `chosen` and `cheapest`, each with its test scores, `intervals` and
        `config`, and the `next_budget` that would try more, if any.

    Raises
    ------
    InputError
        If the data or a setting cannot work. Running out of time before the plan's end is a warning.

    Examples
    --------
    >>> from bossa_core import auto
    >>> table = auto("tiles", budget=2, limit=120, protocol="cv:2")
    >>> chosen = table.attrs["chosen"]
    >>> chosen["config"]["descriptor"], chosen["accuracy"] > table.attrs["majority"]
    ('patch', True)
    """
    started = time.monotonic()
    check_type("budget", budget, numbers.Real, "a number of seconds")
    check_type("output", output, str | os.PathLike | None, "the path of a model's file")
    if output:
        MODEL.check(Path(output))
    plan = make_plan(_spec(dataset, labels, None, None, settings | {"budget": budget}))
    best = find_best(plan, started, for_model=bool(output))
    if output:
        save_model(model_of(plan, best), output)
    frame = _table(plan, best.sweep, shortfall(plan))
    frame.attrs |= best.summary()
    return frame


def train(
    dataset: Source | Images = None,
    labels: ArrayLike | None = None,
    *,
    preset: str | None = None,
    spec: Source = None,
    result: str | None = None,
    all_images: bool = False,
    **settings: Any,
) -> Model:
    """Train one configuration on a dataset, and return the model.

    Parameters
    ----------
    dataset : str, path-like or array of shape (n_images, height, width[, channels]), optional
        A catalogue name, a saved dataset, a folder, a zip, a table or an .npz file. It may be left out if `spec`
        names one. An array or a list of images needs `labels`, and is kept as a saved dataset.
    labels : array-like of shape (n_images,), optional
        The class of each image of an array. The settings `group` and `split` may then be such arrays too.
    preset : str, optional
        A preset to start from, such as "fast".
    spec : str or path-like, optional
        A sweep's TOML file to start from, in place of a preset.
    result : str, optional
        The id of a stored result, as in the column `id` of `compare`, or how it begins. Its configuration is trained
        on its dataset, so `dataset` is needed only if the images have moved.
    all_images : bool, default=False
        Whether to train on a given split's test part too.
    **settings
        The options of `bossa-lab train`, with one value each. The pooling is BOSSA unless they name another.

    Returns
    -------
    Model
        Its `trained_on` says which images were used.

    Examples
    --------
    >>> from bossa_core import train
    >>> model = train("tiles", limit=120, level=1, words=8)
    >>> model.labels.shape
    (120,)
    """
    check_type("result", result, str | None, "a result's id")
    if result is None:
        wanted = _spec(dataset, labels, preset, spec, settings)
    else:
        if not isinstance(dataset, str | os.PathLike | None):
            raise InputError("With a result, dataset is a name or a path.")
        _load_plugins(settings)
        given = {"source": dataset and os.fspath(dataset), "labels": labels, "preset": preset, "spec": spec}
        wanted = spec_of_id(result, settings | given)
    return train_model(wanted, all_images=all_images, notify=lambda note: warnings.warn(note, stacklevel=5))


def predict(model: Model | str | os.PathLike[str], files: Files, *, csv: Source = None) -> pd.DataFrame:
    """Label new images or videos with a trained model.

    Parameters
    ----------
    model : Model, str or path-like
        A model, or its file.
    files : str, path-like or an iterable of them
        Images, videos, folders or zips of them, or manifests.
    csv : str or path-like, optional
        A file to write the table to. It may replace only an earlier table of predictions.

    Returns
    -------
    DataFrame of shape (n_files, n_columns)
        Each file's `path`, any `label` from its manifest, the `predicted` class with its `probability`, whether the
        model is `unsure` and for what `reason`, and a `p_CLASS` for each class. `attrs["skipped"]` says by path why
        a file has no row.

    Raises
    ------
    InputError
        If no file can be read. A single unreadable file is a warning.

    Examples
    --------
    >>> from PIL import Image
    >>> from bossa_core import predict, train
    >>> Image.radial_gradient("L").save("gradient.png")
    >>> table = predict(train("tiles", limit=120, level=1, words=8), "gradient.png")
    >>> table["path"].tolist(), table["unsure"].tolist()
    (['gradient.png'], [True])
    """
    check_type("files", files, str | os.PathLike | Iterable, "a path, or a list of paths")
    check_type("csv", csv, str | os.PathLike | None, "the path of a CSV file")
    paths = [files] if isinstance(files, str | os.PathLike) else list(files)
    for path in paths:
        check_type("Each of files", path, str | os.PathLike, "a path")
    if csv:
        PREDICTIONS.check(Path(csv))
    loaded, (images, skipped) = _loaded(model), load_files(os.fspath(path) for path in paths)
    if not images:
        raise InputError(f"There is nothing to label. Skipped: {reasons_of(skipped) or 'nothing'}.")
    with single_threaded_libraries():
        table = answers_table(loaded.ask_files(images, top=0), loaded.classes, images)
    for note in [*loaded.caveats, *[f"Skipped {reasons_of(skipped)}."] * bool(skipped)]:
        warnings.warn(note, stacklevel=2)
    if csv:
        PREDICTIONS.write(Path(csv), to_csv(table))
    table.attrs["skipped"] = {file.path: file.reason for file in skipped}
    return table


def audit(dataset: str | os.PathLike[str], *, seed: int = 0, **settings: Any) -> Audit:
    """Find a dataset's copies, cropped and tilted ones too, and rank its likely wrong labels.

    No file is changed, and the findings are cached.

    Parameters
    ----------
    dataset : str or path-like
        A catalogue name, a saved dataset, a folder, a zip or a table.
    seed : int, default=0
        The seed of the folds that the labels are scored in.
    **settings
        The options of `bossa-lab inspect`, such as `classes` and `group`.

    Returns
    -------
    Audit
        Its `copies`, `suspects` and `cautions`. Its `write_manifest` writes a cleaned manifest.

    Raises
    ------
    InputError
        If the data or a setting cannot work.

    Examples
    --------
    >>> from bossa_core import audit
    >>> found = audit("tiles", classes=["brick", "grass"])
    >>> found.copies[0][:2]  # Tiles are turned and scaled views of a few photographs.
    ['brick/quadrant1_view1.jpg', 'brick/quadrant1_view2.jpg']
    >>> doubtful = [suspect.path for suspect in found.suspects if suspect.probability < 0.01]
    >>> found.write_manifest("cleaned.csv", drop=doubtful)  # doctest: +SKIP
    """
    if unknown := sorted(settings.keys() - {*DatasetSpec.model_fields, "max_side"}):
        raise InputError(f"audit has no setting {unknown[0]!r}. It takes seed and the options of inspect.")
    return run_audit(_spec(dataset, None, None, None, settings | {"seed": seed}))


def evaluate(
    model: Model | str | os.PathLike[str], dataset: str | os.PathLike[str], *, all_images: bool = False, **settings: Any
) -> dict[str, Any]:
    """Score a trained model on a labelled dataset, whose classes are matched to the model's by name.

    Parameters
    ----------
    model : Model, str or path-like
        A model, or its file.
    dataset : str or path-like
        A catalogue name, a saved dataset, a folder, a zip or a table.
    all_images : bool, default=False
        Whether to test on the whole of a dataset that has a given split, and not only on its test part.
    **settings
        How to read the dataset, such as `classes` and `group`. With two classes also `positive`, and `at_specificity`
        or `at_sensitivity`, which are met on the model's own validation data. `by` names a column of subgroups.

    Returns
    -------
    dict
        Each metric by name, and its 95% interval under `intervals`. `items` and `tested_on` say what was tested.
        `majority` is the score in the leading `metric` of always answering `majority_class`. `per_group` and, with
        `by`, `subgroups` are as in a comparison, and `threshold` is a probability of the `positive` class.
        `confusion` has a row per true class and a column per predicted one, in the order of `classes`. `copies` names
        the files that copy a training image; if there are any, `leak_free` holds the scores without their groups.
        `warnings` holds every caution, and `undermined_by` those that make the scores misleading.

    Examples
    --------
    >>> from bossa_core import evaluate, train
    >>> model = train("tiles", classes=["brick", "cat"], limit=40, level=1, words=8)
    >>> found = evaluate(model, "tiles", classes=["brick", "cat"])
    >>> found["classes"], len(found["copies"])
    (['brick', 'cat'], 40)
    """
    if unknown := sorted(settings.keys() - {*DatasetSpec.model_fields, *MEASURE_FIELDS, "plugin"}):
        raise InputError(f"evaluate takes no {unknown[0]}. It takes the options of `bossa-lab evaluate`.")
    wanted = _spec(dataset, None, None, None, settings)
    loaded = _loaded(model)
    point = OperatingPoint.of(wanted.model_dump())
    found = evaluate_model(loaded, wanted.dataset, all_images=all_images, point=point, by=wanted.by)
    for note in found["warnings"]:
        warnings.warn(note, stacklevel=2)
    return found


def _loaded(model: Model | str | os.PathLike[str]) -> Model:
    check_type("model", model, Model | str | os.PathLike, "a model, or the path of its file")
    return model if isinstance(model, Model) else load_model(Path(model))


def _load_plugins(settings: dict[str, Any]) -> None:
    """Load the installed plug-ins, and those that the setting `plugin` names, which is taken out."""
    load_plugins()
    plugins = settings.pop("plugin", None) or []
    for plugin in [plugins] if isinstance(plugins, str | os.PathLike) else plugins:
        load_plugin(plugin)
    renew_own_methods()


def paper_kit(sweep: str, folder: str | os.PathLike[str]) -> list[Path]:
    """Write a stored sweep's figures, tables, methods section and references, for a paper.

    Parameters
    ----------
    sweep : str
        A sweep's id, the start of its id, or its name.
    folder : str or path-like
        It is made if need be. Only the unedited files of an earlier kit are replaced.

    Returns
    -------
    list of Path
        The files that were written. `main.tex` shows them together.

    Raises
    ------
    InputError
        If the sweep is unknown or has no results, or a file of your own is in the way.

    Examples
    --------
    >>> from bossa_core import compare, paper_kit
    >>> table = compare("tiles", limit=120, level=1, words=8, protocol="cv:2")
    >>> files = paper_kit(table.attrs["sweep"], "kit")  # doctest: +SKIP
    """
    check_type("sweep", sweep, str, "a sweep's id or name, such as table.attrs['sweep']")
    check_type("folder", folder, str | os.PathLike, "the path of a folder")
    return write_kit(store.find_sweep(sweep), Path(folder))


def _spec(
    dataset: Any, labels: Any, preset: str | None, file: Source, settings: dict[str, Any], *, several: bool = False
) -> Spec:
    is_named = isinstance(dataset, str | os.PathLike | None)
    if labels is not None and is_named:
        raise InputError(
            "labels go with an array of images. To choose the classes of a folder or table, give label=RULE."
        )
    if labels is not None:
        arrays = [role for role in ("group", "split") if not isinstance(settings.get(role), str | None)]
        dataset = save_arrays(dataset, {"label": labels} | {role: settings.pop(role) for role in arrays}).id
        settings["saved_choices"] = False
    sources = list(dataset) if several and isinstance(dataset, list | tuple) else [dataset] * (dataset is not None)
    for source in sources:
        check_type("dataset", source, str | os.PathLike, "a name, a path, or an array of images with its labels")
    check_type("preset", preset, str | None, "a preset's name")
    check_type("spec", file, str | os.PathLike | None, "the path of a TOML file")
    _load_plugins(settings)
    return assemble_spec(preset, Path(file) if file else None, source=sources, **settings)


def _table(plan: Plan, sweep: Sweep, notes: Sequence[str] = ()) -> pd.DataFrame:
    """The results as a data frame. Failures, the plan's warnings and `notes` are issued as warnings."""
    results, failures = store.results_of(sweep), store.failures_of(sweep)
    if not results:
        raise InputError(next(iter(failures.values())))
    titles = entry_labels(sweep)
    failed = sweep.failed_datasets | {titles[result]: reason for result, reason in failures.items()}
    for note in (*(f"{label} failed: {reason}" for label, reason in failed.items()), *plan.warnings(), *notes):
        warnings.warn(note, stacklevel=3)
    rows = [summarise_result(result, sweep) for result in results]
    nested = {key: [row.pop(key) for row in rows] for key in ("intervals", "per_group", "subgroups") if key in rows[0]}
    frame = pd.json_normalize([row.pop("config") | row for row in rows], sep="_").assign(**nested)
    frame.attrs = summarise_sweep(sweep, results) | {"failures": failed}
    frame.attrs["cautions"] = [*frame.attrs["undermined_by"], *dataset_cautions(sweep, cautions)]
    return frame
