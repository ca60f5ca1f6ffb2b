"""What a search within a budget found: its choice, and the cheapest one that is nearly as good."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self

from bossa_core.analysis.labels import entry_labels, format_seconds, format_value
from bossa_core.analysis.measures import in_a_sentence, metric_of
from bossa_core.analysis.percentages import percent
from bossa_core.analysis.selection import Selection, choose, validation_key
from bossa_core.evaluation import splits
from bossa_core.results import store
from bossa_core.results.assessment import Assessment
from bossa_core.results.records import Result, Sweep

NOTHING_TO_CHOOSE_ON = "Nothing can be chosen, since no class has two training groups to validate on. Add more images."
_POINT = 0.01


@dataclass(frozen=True)
class Best:
    """Two choices among a search's finished results. Each fold makes both on its own validation data."""

    sweep: Sweep
    metric: str
    chosen: Selection
    cheapest: Selection  # The least processor time among those within a point of the best validation score.

    @classmethod
    def of(cls, sweep: Sweep, results: Sequence[Result], metric: str | None = None) -> Self | None:
        """None if there is no result with validation scores. Without a `metric`, the results' own decides."""
        metric = metric or metric_of(results)
        if not (results and (chosen := choose(results, metric))):
            return None
        name, by_cost = validation_key(metric, results)[0], sorted(results, key=_seconds)
        cheapest = tuple(
            next(each for each in by_cost if (each.folds[number].score(name) or 0) >= (best.score(name) or 0) - _POINT)
            for number, best in enumerate(chosen.folds)
        )
        return cls(sweep, metric, chosen, Selection(cheapest, chosen.candidates))

    def so_far(self) -> str:
        """A line on the leader, for progress. It has no test score, which should not decide when to stop."""
        score = percent(self.chosen.mean(f"validation_{self.metric}"))
        return (
            f"Best of {self.chosen.candidates} so far: {score} {in_a_sentence(self.metric)} in validation "
            f"({entry_labels(self.sweep)[usual(self.chosen).id]})."
        )

    def sentences(self) -> list[str]:
        """The two choices in words, and how the search was bounded."""
        chosen, cheapest = usual(self.chosen), usual(self.cheapest)
        found = [f"The choice {self._in_words(self.chosen)}."]
        if cheapest.id == chosen.id:
            found.append("Nothing cheaper comes within a point of it in validation.")
        else:
            found.append(f"The cheapest choice within a point of it in validation {self._in_words(self.cheapest)}.")
        partition = store.load_partition(chosen.partition)
        if partition.protocol == "given" and splits.VALIDATION not in partition.parts:
            found.append("It trains on the given training part with any validation part, and chooses by inner folds.")
        if (limit := chosen.config["limit"]) and "limit" not in self.sweep.spec["grid"]:
            found.append(f"To fit the budget it trains and tests on a sample of {limit:,} items. More time takes more.")
        return found

    def summary(self) -> dict[str, Any]:
        """Both choices' test scores, each with the configuration that most folds took, as plain values for JSON."""

        def plain(selection: Selection) -> dict[str, Any]:
            result, folds = usual(selection), [each.id for each in selection.chosen]
            own = {"config": result.config, "result": result.id, "results": folds, "seconds": _seconds(result)}
            return Assessment(selection.chosen).summary() | own

        return {"chosen": plain(self.chosen), "cheapest": plain(self.cheapest), "next_budget": self.sweep.next_budget}

    def _in_words(self, selection: Selection) -> str:
        result = usual(selection)
        channels: list[dict[str, Any]] = [result.config | {"channels": []}, *result.config["channels"]]
        shares = [[each.weight for each in fold.channels] or [1] for fold in result.folds]
        kept = [channel for channel, *weights in zip(channels, *shares, strict=True) if any(weights)]
        used = Counter(f"{format_value('descriptor', each['descriptor'])} at level {each['level']}" for each in kept)
        names = ", ".join(name + f" ({count} channels)" * (count > 1) for name, count in used.items())
        folds, count = len(selection.chosen), sum(each.id == result.id for each in selection.chosen)
        return (
            f"scores {percent(selection.mean(self.metric))} {in_a_sentence(self.metric)} on the test items. "
            f"{'It' if count == folds else f'In {count} of {folds} folds it'} "
            f"{'uses' if folds == 1 or len(kept) == 1 else 'draws on'} {names}, "
            f"for {format_seconds(_seconds(result))} of processor time per fold"
        )


def usual(selection: Selection) -> Result:
    """The result that most folds chose. The earlier fold's wins a tie."""
    counts = Counter(result.id for result in selection.chosen)
    return max(selection.chosen, key=lambda result: counts[result.id])


def _seconds(result: Result) -> float:
    return sum(result.seconds.values())
