"""What a classifier aims at: the metric that chooses its C, and how much each class weighs."""

from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from bossa_core.evaluation.metrics.registry import METRICS
from bossa_core.parameter import Parameter

AUTO = "auto"
UNEQUAL = 1.5  # Classes are unequal if the largest has more than this many times the items of the smallest.
_WHEN = f"where one class has over {UNEQUAL} times the training items of another"

METRIC = Parameter(
    "Metric",
    f"The score that chooses C and settings, and gives the verdict. auto is balanced accuracy {_WHEN}, else accuracy.",
    str,
    AUTO,
    choices=lambda: (AUTO, *(name for name, metric in METRICS.items() if metric.decides)),
    form="tuned for {}",
    single=True,
)
CLASS_WEIGHT = Parameter(
    "Class weight",
    f"balanced makes every class weigh the same in the SVM, however few its images. auto does so {_WHEN}.",
    str,
    AUTO,
    choices=lambda: (AUTO, "balanced", "none"),
    form="class weight {}",
)


@dataclass(frozen=True)
class Objective:
    """Values of `METRIC` and `CLASS_WEIGHT`."""

    metric: str = AUTO
    class_weight: str | tuple[float, ...] = AUTO  # `KernelSVM` also takes a weight for each class.

    def settled(self, labels: np.ndarray, items: np.ndarray) -> Self:
        """The objective with "auto" decided by the class sizes among these training images' items."""
        sizes = np.unique(labels[np.unique(items, return_index=True)[1]], return_counts=True)[1]
        metric, weight = (
            ("balanced_accuracy", "balanced") if sizes.max() > UNEQUAL * sizes.min() else ("accuracy", "none")
        )
        decided: dict[str, Any] = {"metric": metric, "class_weight": weight}
        return replace(self, **{name: value for name, value in decided.items() if getattr(self, name) == AUTO})

    def row_weights(self, labels: np.ndarray, used: np.ndarray) -> np.ndarray:
        """Each row's factor of C, or 0 if it is not `used`. If balanced: the mean class size over its own class's."""
        weights = used * (np.array(self.class_weight)[labels] if isinstance(self.class_weight, tuple) else 1.0)
        if self.class_weight == "balanced":
            _, classes, sizes = np.unique(labels[used], return_inverse=True, return_counts=True)
            weights[used] = (sizes.mean() / sizes)[classes]
        return weights
