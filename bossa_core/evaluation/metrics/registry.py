"""The metrics on offer, by their key in results."""

from bossa_core.evaluation.metrics.metric import Metric
from bossa_core.registry import Registry

METRICS: Registry[Metric] = Registry(
    "bossa_core.evaluation.metrics",
    {
        "accuracy": "accuracy:ACCURACY",
        "balanced_accuracy": "accuracy:BALANCED_ACCURACY",
        "map": "average_precision:MAP",
    },
)
