"""Results as tables, and tables as CSV. Scores are fractions."""

from collections.abc import Sequence
from itertools import chain
from typing import Any

import numpy as np
import pandas as pd

from bossa_core.analysis.choices import Choice
from bossa_core.analysis.decisions import decisions
from bossa_core.analysis.filters import NO_FILTER, Filter
from bossa_core.analysis.labels import flatten, format_value, labels_by_id, parameter_title, varying
from bossa_core.analysis.measures import (
    ARTEFACTS,
    COSTS,
    Scored,
    in_a_sentence,
    machine_names,
    metric_of,
    metric_titles,
    score_titles,
    spread,
)
from bossa_core.analysis.selection import by_partition
from bossa_core.evaluation.metrics.registry import METRICS
from bossa_core.export.privacy import shared_subgroups
from bossa_core.results import store
from bossa_core.results.records import STAGES, Result, Sweep

TIME, QUERY_TIME = "Processor s per fold", "Query time (ms)"
CHOSEN = "Chosen on validation data"
_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")


def score_columns() -> list[str]:
    """The titles of the columns that hold fractions, to be shown as percentages."""
    further = [(f"{title} SD", f"Validation {in_a_sentence(metric)}") for metric, title in metric_titles().items()]
    rates = [metric.label for metric in METRICS.values() if metric.is_percentage and not metric.decides]
    return [*score_titles().values(), *rates, *chain(*further)]


def results_table(results: Sequence[Result], choices: Sequence[Choice] = (), only: Filter = NO_FILTER) -> pd.DataFrame:
    """A row per validated choice and then per result: the settings that differ, scores and costs.

    A choice has no settings, costs or result id of its own. "MAP" alone always means classification.
    """
    flats, machines = [flatten(result.config) for result in results], machine_names(results)
    rows: list[Scored] = [*(choice.selection for choice in choices), *results]
    blank = [None] * len(choices)
    columns: dict[str, Any] = {
        parameter_title(name): _column(name, [*blank, *(flat[name] for flat in flats)])
        for name in varying(flats, ["pooling", *only.varied])
    }
    columns[parameter_title("pooling")][: len(choices)] = [choice.label for choice in choices]
    lead = metric_of(results)
    titles = (
        {lead: ""}
        | metric_titles()
        | _further_measures(results)
        | score_titles()
        | {f"validation_{lead}": f"Validation {in_a_sentence(lead)}"}
    )
    for metric, title in titles.items():
        columns[title] = np.array([row.mean(metric) for row in rows], float)
        if metric in (lead, "accuracy", "map"):
            columns[f"{title} SD"] = np.array([spread(row, metric) for row in rows], float)
    if choices:
        columns[CHOSEN] = [*(choice.chosen for choice in choices), *[None] * len(results)]
    own: dict[str, list[Any]] = {"Machine": [machines[each.machine] for each in results]} if len(machines) > 1 else {}
    own |= {
        TIME: [COSTS["time"].of(result) for result in results],
        QUERY_TIME: [1000 * result.query_seconds for result in results],
        "Signature length": [result.signature_length for result in results],
        **{f"{title} (MB)": [result.bytes[name] / 1e6 for result in results] for name, title in ARTEFACTS.items()},
        "Result": [result.id for result in results],
    }
    columns |= {title: pd.array([*blank, *values]) for title, values in own.items()}
    return _stating(only, "Filter", pd.DataFrame(columns))


def _further_measures(results: Sequence[Result]) -> dict[str, str]:
    """The titles of the metrics that nothing is chosen by, if any of these results has them."""
    others = {name: metric.label for name, metric in METRICS.items() if not metric.decides}
    return {name: title for name, title in others.items() if any(each.mean(name) is not None for each in results)}


def _stating(only: Filter, title: str, frame: pd.DataFrame) -> pd.DataFrame:
    """The frame with the filter as a last column, since a CSV has no place for a caption."""
    return frame.assign(**{title: pd.Categorical([only.describe()]).repeat(len(frame))}) if only else frame


def _column(name: str, values: Sequence[Any]) -> Any:
    """A parameter's values as a column: numbers where every value is one, so that it sorts by size."""
    if any(isinstance(value, str) for value in values):
        return [None if value is None else format_value(name, value) for value in values]
    return pd.array(values)


def folds_table(results: Sequence[Result], only: Filter = NO_FILTER) -> pd.DataFrame:
    """A row per result and fold, with every setting, under the names that the options and the JSON use."""
    machines, lead, rows = machine_names(results), metric_of(results), []
    further_measures = _further_measures(results)
    for result, label in zip(results, labels_by_id(results, only.varied).values(), strict=True):
        settings = {"result": result.id, "label": label, **flatten(result.config)}
        costs = {
            "machine": machines[result.machine],
            **{f"mean_{stage}_seconds": result.seconds[stage] for stage in STAGES},
            "query_seconds": result.query_seconds,
            "signature_length": result.signature_length,
            **{f"{name}_bytes": result.bytes[name] for name in ARTEFACTS},
        }
        for number, fold in enumerate(result.folds, 1):
            scores = {
                name: fold.score(name)
                for name in (
                    *score_titles(),
                    *further_measures,
                    "validation_accuracy",
                    "validation_map",
                    f"validation_{lead}",
                )
            }
            rows.append(settings | {"fold": number, "chosen_c": fold.c} | scores | costs)
    return _stating(only, "filter", pd.DataFrame(rows, dtype=object).convert_dtypes())


def predictions_table(
    results: Sequence[Result], only: Filter = NO_FILTER, *, names: bool = True, sweep: Sweep | None = None
) -> pd.DataFrame:
    """A row per result, fold and test item, with each class's probability `p_CLASS` and decision value `score_CLASS`.

    `score` is the predicted class's decision value, for a video its mean. `group` is a number, and never an id.
    Without `names`, or where a bundle came without them, `path` is the item's number.
    Each filtered parameter gets a column, and so do the subgroups of a `sweep`, and its datasets if it has several.
    """
    frames, subgroups = [], shared_subgroups(sweep, names=names).subgroups if sweep else {}
    for identifier, own in by_partition(results).items():
        partition = store.load_partition(identifier)
        classes = pd.Index(partition.classes)
        paths = pd.Categorical(
            partition.names if names and partition.names else [f"item {item + 1}" for item in partition.items]
        )
        decided = [decisions(partition, store.predictions_of(result)) for result in own]
        folds, images, truth, predicted, scores, probabilities = (
            np.concatenate([getattr(each, name) for each in decided])
            for name in ("folds", "images", "truth", "predicted", "scores", "probabilities")
        )
        columns = {
            "result": pd.Categorical([result.id for result in own]).repeat(len(decided[0].folds)),
            "fold": folds + 1,
            "path": paths[images],
            "label": pd.Categorical.from_codes(truth, classes),
            "predicted": pd.Categorical.from_codes(predicted, classes),
            "score": scores[np.arange(len(scores)), predicted],
            "group": partition.groups[images] + 1,
            **{f"p_{name}": probabilities[:, at] for at, name in enumerate(classes)},
            **{f"score_{name}": scores[:, at] for at, name in enumerate(classes)},
        }
        if sweep and sweep.sections:
            columns = {"dataset": sweep.with_partition(identifier).dataset} | columns
        if found := subgroups.get(identifier):
            columns["subgroup"] = pd.Categorical(found.values)[np.array(found.of_images)[images]]
        for name in only.kept:
            values = pd.Categorical(_column(name, [flatten(result.config)[name] for result in own]))
            columns[name] = values.repeat(len(decided[0].folds))
        frames.append(pd.DataFrame(columns))
    empty = ["result", "fold", "path", "label", "predicted", "score", "group"]
    return _stating(only, "filter", pd.concat(frames, ignore_index=True) if frames else pd.DataFrame(columns=empty))


def to_csv(frame: pd.DataFrame) -> bytes:
    """The frame as UTF-8 CSV. Text that a spreadsheet would run as a formula gets an apostrophe in front."""
    safe = frame.rename(columns=_inert)
    for name in safe.select_dtypes(exclude=["number", "bool"]):
        if risky := {value: _inert(value) for value in safe[name].dropna().unique() if _inert(value) != value}:
            safe[name] = safe[name].astype(object).replace(risky)
    return safe.to_csv(index=False, lineterminator="\r\n").encode()


def _inert(value: Any) -> Any:
    return f"'{value}" if isinstance(value, str) and value.lstrip(" ").startswith(_FORMULA_STARTS) else value
