"""Results as tables, and tables as CSV. Scores are fractions."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from bossa_core.experiments import store
from bossa_core.experiments.records import STAGES, Result
from bossa_core.reports.decisions import decisions
from bossa_core.reports.labels import flatten, format_value, labels_for, parameter_title, varying
from bossa_core.reports.measures import ARTEFACTS, COSTS, METRICS, RETRIEVAL_METRICS, SCORES, machine_names, spread
from bossa_core.reports.selection import grouped

TIME, QUERY_TIME = "Processor s per fold", "Query time (ms)"
# The columns that hold fractions, to be shown as percentages.
SCORE_COLUMNS = (*SCORES.values(), "Accuracy SD", "MAP SD", "Validation accuracy")
_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")


def results_table(results: Sequence[Result]) -> pd.DataFrame:
    """A row per result: the settings that differ, scores and costs. "MAP" alone always means classification."""
    flats, machines = [flatten(result.config) for result in results], machine_names(results)
    columns = {parameter_title(name): _column(name, flats) for name in dict.fromkeys(["pooling", *varying(flats)])}
    for metric, title in METRICS.items():
        columns[title] = [result.mean(metric) for result in results]
        if f"{title} SD" in SCORE_COLUMNS:
            columns[f"{title} SD"] = [spread(result, metric) for result in results]
    for metric, title in ({"validation_accuracy": "Validation accuracy"} | RETRIEVAL_METRICS).items():
        columns[title] = [result.mean(metric) for result in results]
    columns = {
        title: np.array(values, float) if title in SCORE_COLUMNS else values for title, values in columns.items()
    }
    if len(machines) > 1:
        columns["Machine"] = [machines[result.machine] for result in results]
    columns |= {
        TIME: [COSTS["time"].of(result) for result in results],
        QUERY_TIME: [1000 * result.query_seconds for result in results],
        "Signature length": [result.signature_length for result in results],
        **{f"{title} (MB)": [result.bytes[name] / 1e6 for result in results] for name, title in ARTEFACTS.items()},
        "Result": [result.id for result in results],
    }
    return pd.DataFrame(columns)


def _column(name: str, flats: Sequence[dict[str, Any]]) -> Any:
    """Numbers where every value is one, so that the column sorts by size."""
    values = [flat[name] for flat in flats]
    if any(isinstance(value, str) for value in values):
        return [None if value is None else format_value(name, value) for value in values]
    return pd.array(values)


def folds_table(results: Sequence[Result]) -> pd.DataFrame:
    """A row per result and fold, with every setting, under the names that the options and the JSON use."""
    machines, rows = machine_names(results), []
    for result, label in zip(results, labels_for(result.config for result in results), strict=True):
        settings = {"result": result.id, "label": label, **flatten(result.config)}
        costs = {
            "machine": machines[result.machine],
            **{f"mean_{stage}_seconds": result.seconds[stage] for stage in STAGES},
            "query_seconds": result.query_seconds,
            "signature_length": result.signature_length,
            **{f"{name}_bytes": result.bytes[name] for name in ARTEFACTS},
        }
        for number, fold in enumerate(result.folds, 1):
            scores = {name: getattr(fold, name) for name in (*SCORES, "validation_accuracy", "validation_map")}
            rows.append(settings | {"fold": number, "chosen_c": fold.c} | scores | costs)
    return pd.DataFrame(rows, dtype=object).convert_dtypes()


def predictions_table(results: Sequence[Result], *, names: bool = True) -> pd.DataFrame:
    """A row per result, fold and test item. `score` is the predicted class's decision value, for a video its mean.

    Without `names`, or where a bundle came without them, `path` is the item's number.
    """
    frames = []
    for identifier, own in grouped(results, lambda result: result.study).items():
        study = store.load_study(identifier)
        classes = pd.Index(study.classes)
        paths = pd.Categorical(study.names if names and study.names else [f"item {item + 1}" for item in study.items])
        decided = [decisions(study, store.load_scores(result.id)) for result in own]
        folds, images, truth, predicted, scores = (
            np.concatenate([getattr(each, name) for each in decided])
            for name in ("folds", "images", "truth", "predicted", "score")
        )
        columns = {
            "result": pd.Categorical([result.id for result in own]).repeat(len(decided[0].folds)),
            "fold": folds + 1,
            "path": paths[images],
            "label": pd.Categorical.from_codes(truth, classes),
            "predicted": pd.Categorical.from_codes(predicted, classes),
            "score": scores.astype(np.float32),
        }
        frames.append(pd.DataFrame(columns))
    empty = ["result", "fold", "path", "label", "predicted", "score"]
    return pd.concat(frames, ignore_index=True) if frames else pd.DataFrame(columns=empty)


def to_csv(frame: pd.DataFrame) -> bytes:
    """UTF-8. Text that a spreadsheet would run as a formula gets an apostrophe in front."""
    safe = frame.rename(columns=_inert)
    for name in safe.select_dtypes(exclude=["number", "bool"]):
        if risky := {value: _inert(value) for value in safe[name].dropna().unique() if _inert(value) != value}:
            safe[name] = safe[name].astype(object).replace(risky)
    return safe.to_csv(index=False, lineterminator="\r\n").encode()


def _inert(value: Any) -> Any:
    return f"'{value}" if isinstance(value, str) and value.lstrip(" ").startswith(_FORMULA_STARTS) else value
