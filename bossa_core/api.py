"""Whole comparisons and models, through the runner, cache and store that the dashboard uses."""

import os
import warnings
from pathlib import Path
from typing import Any

import pandas as pd

from bossa_core.analysis.choices import validated_choices
from bossa_core.analysis.conclusions import cautions, conclusion, undermining
from bossa_core.analysis.labels import labels_for
from bossa_core.analysis.selection import select
from bossa_core.encoding.encoder import renew_own_poolings
from bossa_core.errors import InputError, check_type
from bossa_core.experiments.plan import make_plan
from bossa_core.experiments.spec import Spec, assemble_spec
from bossa_core.jobs.foreground import run_here
from bossa_core.models.model import Model
from bossa_core.models.trainer import train_model
from bossa_core.results import store
from bossa_core.results.summaries import summarise_result

Source = str | os.PathLike[str] | None


def compare(
    dataset: Source = None,
    *,
    preset: str | None = None,
    spec: Source = None,
    scheduler: str | None = None,
    **settings: Any,
) -> pd.DataFrame:
    """Run a comparison, or fetch what is stored of it, and return a row per configuration.

    `settings` are the options of `bossa-lab run`; a method's may be a list. The frame's `attrs` hold the
    `sweep` id, the `conclusion`, what it is `undermined_by`, `cautions`, `failures` and, with `select=True`,
    the `selection`.
    """
    check_type("scheduler", scheduler, str | None, "a Dask scheduler's address")
    wanted = _spec(dataset, preset, spec, settings)
    plan = make_plan(wanted, here=not scheduler)
    sweep = run_here(plan, scheduler=scheduler)
    results, failures = store.results_of(sweep), store.failures_of(sweep)
    if not results:
        raise InputError(next(iter(failures.values())))
    labels = dict(
        zip(
            (entry.result for entry in sweep.entries),
            labels_for([entry.config for entry in sweep.entries]),
            strict=True,
        )
    )
    failed = {labels[result]: reason for result, reason in failures.items()}
    for note in (*(f"{label} failed: {reason}" for label, reason in failed.items()), *plan.warnings()):
        warnings.warn(note, stacklevel=2)
    rows = [summarise_result(result) for result in results]
    frame = pd.json_normalize([row.pop("config") | row for row in rows], sep="_")
    frame.attrs = {
        "sweep": sweep.id,
        "choices": [choice.summary() for choice in validated_choices(results)],
        "conclusion": conclusion(results),
        "undermined_by": undermining(results),
        "cautions": [*undermining(results), *cautions(results)],
        "failures": failed,
    }
    if wanted.select:
        frame.attrs["selection"] = [selection.summary() for selection in select(results)]
    return frame


def train(
    dataset: Source = None, *, preset: str | None = None, spec: Source = None, all_images: bool = False, **settings: Any
) -> Model:
    """Train one configuration. A given split's test part is left out unless `all_images` is set.

    The model's `trained_on` says which images were used.
    """
    wanted = _spec(dataset, preset, spec, settings)
    return train_model(wanted, all_images=all_images, notify=lambda note: warnings.warn(note, stacklevel=4))


def _spec(dataset: Source, preset: str | None, file: Source, settings: dict[str, Any]) -> Spec:
    check_type("dataset", dataset, str | os.PathLike | None, "a name, or the path of a folder, zip or manifest")
    check_type("preset", preset, str | None, "a preset's name")
    check_type("spec", file, str | os.PathLike | None, "the path of a TOML file")
    renew_own_poolings()
    return assemble_spec(preset, Path(file) if file else None, source=dataset and os.fspath(dataset), **settings)
