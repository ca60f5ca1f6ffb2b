"""The poolings on offer, by the name that `--pooling` takes."""

from bossa_core.registry import Registry
lazy from bossa_core.encoding.pooling import Pooling

POOLINGS: Registry[Pooling] = Registry(
    "bossa_core.encoding.poolings",
    {
        "bow": "bow:BOW",
        "bossa": "bossa:BOSSA",
        "soft": "soft:SOFT_SUM",
        "soft-max": "soft:SOFT_MAX",
        "llc": "llc:LLC",
        "vlad": "vlad:VLAD",
        "fisher": "fisher:FISHER",
        "mean": "mean:MEAN",
    },
)
