"""The Pareto front of score against cost."""

from collections.abc import Mapping, Sequence

from bossa_core.analysis.comparisons import on_largest_partition
from bossa_core.analysis.measures import COSTS, Cost, machine_names
from bossa_core.analysis.selection import grouped
from bossa_core.results.records import Machine, Result


def pareto_front(costs: Sequence[float], scores: Sequence[float]) -> list[int]:
    """The positions, cheapest first, of the points that no other matches in both cost and score and beats in one."""
    front: list[int] = []
    for index in sorted(range(len(costs)), key=lambda index: (costs[index], -scores[index])):
        last = front[-1] if front else index
        if scores[index] > scores[last] or (costs[index], scores[index]) == (costs[last], scores[last]):
            front.append(index)
    return front


def front_of(results: Sequence[Result], metric: str, cost: str) -> list[Result]:
    """The Pareto front, cheapest first. For times it is found within each machine.

    Only the largest partition counts: a smaller `limit` is cheaper whatever the method, and has other test images.
    """
    front = []
    for own in comparable_sets(having(on_largest_partition(results), metric), COSTS[cost]).values():
        positions = pareto_front([COSTS[cost].of(each) for each in own], [each.mean(metric) or 0 for each in own])
        front += [own[position] for position in positions]
    return front


def having(results: Sequence[Result], metric: str) -> list[Result]:
    """The results that have this score."""
    return [result for result in results if result.mean(metric) is not None]


def comparable_sets(
    results: Sequence[Result], cost: Cost, machines: Mapping[Machine, str] | None = None
) -> dict[str, list[Result]]:
    """The sets of results whose costs may share an axis, by that axis' title."""
    machines = machines or machine_names(results)
    if not cost.is_time or len(machines) == 1:
        return {cost.title: list(results)}
    return grouped(results, lambda result: f"{machines[result.machine]} only:<br>{cost.title}")
