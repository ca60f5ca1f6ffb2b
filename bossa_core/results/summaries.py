"""A result as plain values, for `run --json` and the Python API."""

import math
from typing import Any

from bossa_core.evaluation.metrics.registry import METRICS
from bossa_core.evaluation.predictions import Predictions
from bossa_core.results import store
from bossa_core.results.records import Result


def summarise_result(result: Result) -> dict[str, Any]:
    """The stored fields with the means over folds, and each fold's per-class AP and confusion matrix."""
    fields, partition = result.model_dump(mode="json", exclude={"metrics"}), store.load_partition(result.partition)
    for fold, (tested, values) in zip(fields["folds"], store.load_values(result.id).by_fold(partition), strict=True):
        predictions = Predictions(values.scores, partition.labels[tested], partition.items[tested])
        precisions = [None if math.isnan(value) else value for value in predictions.average_precisions.tolist()]
        fold["average_precision"] = dict(zip(partition.classes, precisions, strict=True))
        fold["confusion"] = predictions.confusion.tolist()
    means = {name: result.mean(name) for name in (*METRICS, "retrieval_map", "retrieval_precision_at_10")}
    return {"config": fields.pop("config"), **means, "classes": partition.classes, **fields}
