"""The scores and costs that results are compared by, and their names."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import Protocol

from bossa_core.analysis.labels import format_bytes, format_seconds
from bossa_core.results.records import FoldScore, Machine, Result

METRICS = {"accuracy": "Accuracy", "balanced_accuracy": "Balanced accuracy", "map": "MAP"}
RETRIEVAL_METRICS = {"retrieval_map": "Retrieval MAP", "retrieval_precision_at_10": "Retrieval precision at 10"}
SCORES = METRICS | RETRIEVAL_METRICS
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


def in_a_sentence(metric: str) -> str:
    name = SCORES[metric]
    return name if name.isupper() else name[0].lower() + name[1:]


def spread(result: Scored, metric: str) -> float | None:
    """The standard deviation between folds. None with a single fold."""
    values = [getattr(fold, metric) for fold in result.folds]
    if len(values) < 2 or None in values:
        return None
    mean = sum(values) / len(values)
    return (sum((value - mean) ** 2 for value in values) / (len(values) - 1)) ** 0.5


def machine_names(results: Iterable[Result]) -> dict[Machine, str]:
    machines = dict.fromkeys(result.machine for result in results)
    return {machine: f"Machine {number}" for number, machine in enumerate(machines, 1)}


def pareto_front(costs: Sequence[float], scores: Sequence[float]) -> list[int]:
    """The positions, cheapest first, of the points that no other matches in both cost and score and beats in one."""
    front: list[int] = []
    for index in sorted(range(len(costs)), key=lambda index: (costs[index], -scores[index])):
        last = front[-1] if front else index
        if scores[index] > scores[last] or (costs[index], scores[index]) == (costs[last], scores[last]):
            front.append(index)
    return front
