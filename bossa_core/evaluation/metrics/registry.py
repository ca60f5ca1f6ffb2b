"""The metrics on offer, by their key in results."""

from bossa_core.evaluation.metrics.metric import Metric
from bossa_core.registry import Registry

METRICS: Registry[Metric] = Registry(
    "bossa_core.evaluation.metrics",
    {
        "accuracy": "accuracy:ACCURACY",
        "balanced_accuracy": "accuracy:BALANCED_ACCURACY",
        "map": "average_precision:MAP",
        "auc": "roc:AUC",
        "f1": "rates:F1",
        "brier": "brier:BRIER",
        "sensitivity": "rates:SENSITIVITY",
        "specificity": "rates:SPECIFICITY",
        "ppv": "rates:PPV",
        "npv": "rates:NPV",
    },
)


def metrics_for(n_classes: int) -> dict[str, Metric]:
    """The metrics that apply to so many classes."""
    return {name: metric for name, metric in METRICS.items() if n_classes == 2 or not metric.binary_only}
