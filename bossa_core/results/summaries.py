"""A result as plain values, for `run --json` and the Python API."""

import math
from typing import Any

from bossa_core.results.assessment import Assessment
from bossa_core.results.leak_free import leak_free
from bossa_core.results.partition import Partition
from bossa_core.results.records import Result, Sweep


def summarise_result(result: Result, sweep: Sweep | None = None) -> dict[str, Any]:
    """The stored fields with every measure and its interval, and each fold's per-class AP and confusion matrix.

    With its `sweep`, it has that sweep's subgroups too.
    """
    fields, assessment = result.model_dump(mode="json", exclude={"metrics"}), Assessment.of(result)
    classes = assessment.partition.classes
    for fold, predictions in zip(fields["folds"], assessment.test, strict=True):
        precisions = [None if math.isnan(value) else value for value in predictions.average_precisions.tolist()]
        fold["average_precision"] = dict(zip(classes, precisions, strict=True))
        fold["confusion"] = predictions.confusion.tolist()
    measures = assessment.summary(sweep.subgroups.get(result.partition) if sweep else None)
    retrieval = {name: result.mean(name) for name in ("retrieval_map", "retrieval_precision_at_10")}
    leaks = {"grouping": _grouping(assessment.partition), "leak_free": leak_free(assessment)}
    dataset = sweep.with_partition(result.partition).dataset if sweep else assessment.partition.dataset
    return {
        "dataset": dataset,
        "config": fields.pop("config"),
        **measures,
        **retrieval,
        "classes": classes,
        **leaks,
        **fields,
    }


def _grouping(partition: Partition) -> dict[str, Any]:
    groups = len(set(partition.groups.tolist()))
    return {"rule": partition.grouping, "groups": groups, "on_both_sides": len(partition.leaked_groups)}
