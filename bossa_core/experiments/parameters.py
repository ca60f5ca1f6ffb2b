"""Every parameter that a grid can vary, gathered from the files that declare them."""

import functools
from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import Any, Literal

from bossa_core.encoding.registry import POOLINGS
from bossa_core.features.registry import DESCRIPTORS
from bossa_core.parameter import Parameter, ranged
lazy from bossa_core.classify.classifier import SOLVER, WEIGHTS, C
lazy from bossa_core.classify.objective import CLASS_WEIGHT, METRIC
lazy from bossa_core.classify.registry import KERNEL
lazy from bossa_core.encoding.encoder import POOLING, PYRAMID
lazy from bossa_core.features.corruption import CORRUPT
lazy from bossa_core.features.extractor import DESCRIPTOR, POSITION
lazy from bossa_core.features.wavelet import LEVEL, WAVELET

LIMIT = Parameter(
    "Limit",
    "How many items to use, drawn by class and group. All by default.",
    ranged(int, ge=2),
    usual=(100, 200, 500, 1000),
    form="{} items",
)
SHOTS = Parameter(
    "Shots",
    "Training items per class, or all, which is the default. The test items stay the same.",
    ranged(int, ge=1) | Literal["all"],
    usual=(1, 2, 5, 10, 20, 50, "all"),
    form="{} shots",
)
# These belong to a whole configuration. Every other parameter belongs to a channel.
CLASSIFIER_PARAMETERS = ("c", "metric", "class_weight", "solver", "weights", "limit", "shots", "corrupt")


def parameters() -> Mapping[str, Parameter]:
    """The parameters by name, in the order of the stages. Their help states their defaults.

    Methods that declare the same name share one parameter, whose `default` is None if they differ in it.
    """
    return _gathered(DESCRIPTORS.revision, POOLINGS.revision)


@functools.lru_cache(maxsize=1)
def _gathered(*revisions: int) -> dict[str, Parameter]:
    def common(**own: Parameter) -> dict[str, Parameter]:
        return _merged([("", own)])

    pooled = _merged(
        (each.label, each.parameters | {"kernel": replace(KERNEL, default=each.kernel)}) for each in POOLINGS.values()
    )
    vocabulary = {name: pooled.pop(name) for name in ("words", "sample", "search")}
    kernel = {"kernel": pooled.pop("kernel")}
    return {
        **common(level=LEVEL, wavelet=WAVELET, descriptor=DESCRIPTOR),
        **_merged((each.label, each.parameters) for each in DESCRIPTORS.values()),
        **common(position=POSITION) | vocabulary | common(pooling=POOLING) | pooled | common(pyramid=PYRAMID) | kernel,
        **common(
            c=C,
            metric=METRIC,
            class_weight=CLASS_WEIGHT,
            solver=SOLVER,
            weights=WEIGHTS,
            limit=LIMIT,
            shots=SHOTS,
            corrupt=CORRUPT,
        ),
    }


def _merged(methods: Iterable[tuple[str, Mapping[str, Parameter]]]) -> dict[str, Parameter]:
    """Each name's first declaration, with the defaults of all the labelled methods added to its help."""
    first: dict[str, Parameter] = {}
    users: dict[str, dict[Any, list[str]]] = defaultdict(lambda: defaultdict(list))
    for label, own in methods:
        for name, parameter in own.items():
            first.setdefault(name, parameter)
            users[name][parameter.default].append(label)
    for name, parameter in first.items():
        if len(users[name]) > 1:
            listed = "; ".join(f"{as_text(value)} for {', '.join(labels)}" for value, labels in users[name].items())
            first[name] = replace(parameter, default=None, help=f"{parameter.help} Default: {listed}.")
        elif parameter.default is not None and name != "pooling":  # A comparison has two poolings by default.
            first[name] = replace(parameter, help=f"{parameter.help} Default: {as_text(parameter.default)}.")
    return first


def as_text(value: Any) -> str:
    """A value as a user would type it."""
    return str(value).removesuffix(".0") if isinstance(value, float) else str(value)
