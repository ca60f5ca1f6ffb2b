"""Choose among configurations in each fold by their validation scores, and report that choice's test score."""

import math
from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterable, Sequence
from dataclasses import dataclass
from typing import Any

from bossa_core.analysis.conditions import Condition, condition_of
from bossa_core.analysis.labels import method_of
from bossa_core.analysis.measures import metric_of
from bossa_core.results.assessment import Assessment
from bossa_core.results.records import FoldScore, Result, mean_over


@dataclass(frozen=True)
class Selection:
    """The configuration that each fold chose among some candidates. Its score is the test score of those choices."""

    chosen: tuple[Result, ...]  # One for each fold.
    candidates: int
    pooling: str | None = None  # None for a choice among all poolings.

    @classmethod
    def of(cls, result: Result) -> Selection:
        """The selection that takes one configuration in every fold."""
        return cls((result,) * len(result.folds), 1, method_of(result.config))

    @property
    def partition(self) -> str:
        return self.chosen[0].partition

    @property
    def folds(self) -> list[FoldScore]:
        return [result.folds[number] for number, result in enumerate(self.chosen)]

    def mean(self, metric: str) -> float:
        """A score's mean over the folds. NaN if a chosen configuration lacks it, as the map solver lacks retrieval."""
        mean = mean_over(self.folds, metric)
        return math.nan if mean is None or any(each.mean(metric) is None for each in self.chosen) else mean

    def summary(self) -> dict[str, Any]:
        """The selection as plain values, for JSON."""
        folds = zip(self.chosen, self.folds, strict=True)
        return {
            "pooling": self.pooling,
            "study": self.partition,
            "candidates": self.candidates,
            **Assessment(self.chosen).summary(),
            "folds": [{"result": result.id, "config": result.config, **fold.model_dump()} for result, fold in folds],
        }

    def describe(self, labels: dict[str, str]) -> str:
        """What was chosen, given each result's label by id."""
        counts = Counter(labels[result.id] for result in self.chosen).most_common()
        if len(counts) == 1:
            return counts[0][0]
        return "; ".join(f"{label} ({count} of {len(self.chosen)} folds)" for label, count in counts)


def validation_key(metric: str, results: Iterable[Result]) -> tuple[str, str]:
    """The validation score to choose by, and the one that settles ties.

    Format 1 kept only validation accuracy and MAP, so among its results accuracy stands in for the other metrics.
    """
    name = f"validation_{metric.removeprefix('retrieval_')}"
    if all(result.mean(name) is None for result in results):
        name = "validation_accuracy"
    return name, "validation_accuracy" if name == "validation_map" else "validation_map"


def choose(results: Sequence[Result], metric: str | None = None, pooling: str | None = None) -> Selection | None:
    """Each fold's best result in validation, among results of one condition. None without validation scores.

    Without a `metric`, the results' own decides. The earlier result wins a full tie.
    """
    main, tie = validation_key(metric or metric_of(results), results)
    usable = [result for result in results if result.mean(main) is not None]
    if not usable:
        return None

    def best(number: int) -> Result:
        return max(usable, key=lambda each: [each.folds[number].score(name) or 0 for name in (main, tie)])

    return Selection(tuple(map(best, range(len(usable[0].folds)))), len(usable), pooling)


def select(results: Sequence[Result], metric: str | None = None) -> list[Selection]:
    """The choice among all results of each condition and, if there are several poolings, the choice within each."""
    selections = []
    for own in by_condition(results).values():
        selections.append(choose(own, metric))
        if len(methods := by_method(own)) > 1:
            selections += [choose(group, metric, method) for method, group in methods.items()]
    return [selection for selection in selections if selection]


def leading(results: Sequence[Result], metric: str, count: int) -> list[Result]:
    """The `count` results with the best validation scores, in their given order."""
    main = validation_key(metric, results)[0]
    best = {result.id for result in sorted(results, key=lambda result: -(result.mean(main) or 0))[:count]}
    return [result for result in results if result.id in best]


def leading_note(shown: Sequence[Result], results: Sequence[Result]) -> str:
    """A sentence on which results `leading` kept. Empty if it left none out."""
    is_ranked = any(result.mean("validation_accuracy") is not None for result in shown)
    order = "with the best validation scores" if is_ranked else "that come first"
    return f"The {len(shown)} of {len(results):,} {order}. The table has them all." if len(shown) < len(results) else ""


def by_method(results: Iterable[Result]) -> dict[str, list[Result]]:
    return grouped(results, lambda result: method_of(result.config))


def by_partition(results: Iterable[Result]) -> dict[str, list[Result]]:
    return grouped(results, lambda result: result.partition)


def by_condition(results: Iterable[Result]) -> dict[Condition, list[Result]]:
    return grouped(results, condition_of)


def grouped[Item, Key: Hashable](items: Iterable[Item], key: Callable[[Item], Key]) -> dict[Key, list[Item]]:
    """The items in lists by key, in their given order."""
    groups = defaultdict(list)
    for item in items:
        groups[key(item)].append(item)
    return dict(groups)
