"""A dataset in figures, for `inspect` and the Datasets page."""

import dataclasses
import statistics
from collections import Counter
from collections.abc import Sequence
from typing import Any

from bossa_core.datasets.cautions import copy_sets, file_indices
from bossa_core.datasets.dataset import Dataset, sentences
from bossa_core.wording import counted


def summarise(dataset: Dataset, max_side: int) -> dict[str, Any]:
    """The dataset's counts, sizes and warnings as plain values for JSON. A video counts as one item."""
    files = file_indices(dataset)
    classes = Counter(sorted(dataset.images[file].label for file in files))
    [(majority, majority_count)] = classes.most_common(1)
    sides, warnings = [max(image.width, image.height) for image in dataset.images], sentences(dataset.cautions)
    if shrunk := sum(side > max_side for side in sides):
        warnings.append(
            f"The size bound shrinks {counted(shrunk, 'image')} to a longest side of {max_side} px before level 0. "
            f"A bound of {max(sides)} keeps every original."
        )
    return {
        "name": dataset.name,
        "description": dataset.description,
        "credit": dataset.credit,
        "items": len(files),
        "images": len(dataset.images),
        "is_video": dataset.is_video,
        "classes": dict(classes),
        "groups": len(set(dataset.groups)),
        "grouping": dataclasses.asdict(dataset.grouping),
        "copies": [[dataset.images[file].name for file in same] for same in copy_sets(dataset)],
        "splits": [
            {part: sum(split[file] == part for file in files) for part in ("train", "val", "test", "unused")}
            for split in dataset.splits
        ],
        "sizes": {
            "width": _spread([image.width for image in dataset.images]),
            "height": _spread([image.height for image in dataset.images]),
        },
        "grey_scales": [scale._asdict() for scale in dataset.scales],
        "max_side": max_side,
        "shrunk": shrunk,
        "majority": {"label": majority, "accuracy": majority_count / len(files)},
        "skipped": [dataclasses.asdict(file) for file in dataset.skipped],
        "warnings": warnings,
    }


def _spread(values: Sequence[int]) -> dict[str, int]:
    return {"min": min(values), "median": statistics.median_low(values), "max": max(values)}


def grouping_text(summary: dict[str, Any]) -> str:
    """A summary's grouping rule as a sentence, with its example."""
    rule, example = summary["grouping"]["rule"], summary["grouping"]["example"]
    return f"Grouped by {rule}." + f" For example, {example}." * bool(example)
