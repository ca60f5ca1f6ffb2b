"""Scores on the clean test items of a split that leaks: those whose group was not learned from."""

from typing import Any

from bossa_core.evaluation.intervals import mean_scores
from bossa_core.evaluation.metrics.registry import METRICS
from bossa_core.results.assessment import Assessment


def leak_free(assessment: Assessment) -> dict[str, Any] | None:
    """The number of clean test `items` and each metric on them, or None if no group lies on both sides."""
    partition = assessment.partition
    if not partition.leaked_groups:
        return None
    (folds, images), clean = partition.test_rows, partition.clean_rows
    masks = (clean[folds == number] for number in range(len(partition.parts)))
    kept = [fold.subset(mask) for fold, mask in zip(assessment.test, masks, strict=True) if mask.any()]
    items = len(set(partition.items[images[clean]].tolist()))
    return {"items": items, **(mean_scores(kept) if kept else dict.fromkeys(METRICS))}
