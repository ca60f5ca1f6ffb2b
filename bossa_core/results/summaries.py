"""A result as plain values, for `run --json` and the Python API."""

import math
from typing import Any

from bossa_core.evaluation.metrics import measure
from bossa_core.results import store
from bossa_core.results.records import Result

_MEANS = ("accuracy", "balanced_accuracy", "map", "retrieval_map", "retrieval_precision_at_10")


def summarise_result(result: Result) -> dict[str, Any]:
    """The stored fields with the means over folds, and each fold's per-class AP and confusion matrix."""
    fields, study, scores = result.model_dump(mode="json"), store.load_study(result.study), store.load_scores(result.id)
    folds, images = study.test_rows
    for number, fold in enumerate(fields["folds"]):
        tested = images[folds == number]
        metrics = measure(scores[folds == number], study.labels[tested], study.items[tested])
        precisions = [None if math.isnan(value) else value for value in metrics.average_precision.tolist()]
        fold |= {
            "average_precision": dict(zip(study.classes, precisions, strict=True)),
            "confusion": metrics.confusion.tolist(),
        }
    means = {name: result.mean(name) for name in _MEANS}
    return {"config": fields.pop("config"), **means, "classes": study.classes, **fields}
