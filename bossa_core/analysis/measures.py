"""The scores and costs that results are compared by, and their names."""

import math
import statistics
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Protocol

from bossa_core.analysis.labels import format_bytes, format_seconds
from bossa_core.evaluation.metrics.registry import METRICS
from bossa_core.results.records import Entry, FoldScore, Machine, Result

RETRIEVAL_METRICS = {"retrieval_map": "Retrieval MAP", "retrieval_precision_at_10": "Retrieval precision at 10"}
ARTEFACTS = {
    "images": "Reduced pixels",
    "files": "PNG files",
    "descriptors": "Descriptors",
    "signatures": "Signatures",
    "model": "Model",
}


class Scored(Protocol):
    """A result, or a choice among results."""

    @property
    def folds(self) -> list[FoldScore]: ...

    def mean(self, metric: str) -> float | None: ...


@dataclass(frozen=True)
class Cost:
    """One kind of cost, such as time or storage, and how to read it from a result."""

    name: str
    title: str
    of: Callable[[Result], float]
    is_time: bool = False

    def text(self, result: Result) -> str:
        return (format_seconds if self.is_time else format_bytes)(self.of(result))


COSTS = {
    "time": Cost("Time", "Processor seconds per fold", lambda result: sum(result.seconds.values()), is_time=True),
    "query": Cost("Query time", "Processor seconds per query image", lambda result: result.query_seconds, is_time=True),
    "storage": Cost(
        "Storage",
        "Bytes of reduced pixels, descriptors, signatures and model",
        lambda result: sum(size for name, size in result.bytes.items() if name != "files"),
    ),
    "signatures": Cost("Signature size", "Bytes of all signatures", lambda result: result.bytes["signatures"]),
    "model": Cost("Model size", "Bytes of the model", lambda result: result.bytes["model"]),
}


def metric_titles() -> dict[str, str]:
    """The title of each metric that settings can be chosen by, by key."""
    return {name: metric.label for name, metric in METRICS.items() if metric.decides}


def score_titles() -> dict[str, str]:
    """The titles of the metrics and of the retrieval scores, by key."""
    return metric_titles() | RETRIEVAL_METRICS


def in_a_sentence(metric: str) -> str:
    """A score's title as it is written inside a sentence."""
    name = score_titles()[metric]
    return name if name[:2].isupper() else name[0].lower() + name[1:]


def spread(result: Scored, metric: str) -> float | None:
    """The standard deviation between folds. None with a single fold."""
    values = [value for fold in result.folds if (value := fold.score(metric)) is not None]
    return statistics.stdev(values) if len(values) >= max(2, len(result.folds)) else None


def machine_names(results: Iterable[Result]) -> dict[Machine, str]:
    """ "Machine 1", "Machine 2" and so on, for the machines that these results were measured on."""
    machines = dict.fromkeys(result.machine for result in results)
    return {machine: f"Machine {number}" for number, machine in enumerate(machines, 1)}


def metric_of(results: Iterable[Result | Entry]) -> str:
    """The metric that leads: the one that chose C, on the largest set where the limits differ in it."""
    ran = [each.config for each in results if each.partition]
    metric = max(ran, key=lambda config: config.get("limit") or math.inf, default={}).get("metric", "")
    return metric if metric in METRICS else "accuracy"  # An imported sweep's own metric may not be installed here.


def headline_metrics(results: Iterable[Result]) -> tuple[str, str]:
    """The two scores that a short table or a pair of charts shows: the leading one, and MAP or else accuracy."""
    metric = metric_of(results)
    return metric, "accuracy" if metric == "map" else "map"
