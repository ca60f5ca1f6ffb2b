"""Validated choices: configurations chosen in each fold on validation data, with labels for charts and tables.

Each fold chooses its own configuration, so a choice's score is in no configuration's row. It is what conclusions quote.
"""

from collections.abc import Sequence
from typing import Any, NamedTuple

from bossa_core.analysis.comparisons import fair_sides, on_largest_partition, rival_methods
from bossa_core.analysis.conditions import condition_in_words
from bossa_core.analysis.labels import labels_by_id, method_label
from bossa_core.analysis.measures import in_a_sentence, metric_of
from bossa_core.analysis.percentages import percent
from bossa_core.analysis.selection import Selection, by_condition, by_method, by_partition, choose, validation_key
from bossa_core.results.records import Result

ANY_POOLING = "Any pooling"


class Choice(NamedTuple):
    """A `Selection` with the words that present it."""

    label: str  # Such as "BOSSA, validated choice".
    method: str
    chosen: str  # Which configurations, in how many folds.
    selection: Selection
    metric: str

    def sentence(self) -> str:
        """The choice's score and what was chosen, as a sentence."""
        among = f"{self.selection.candidates:,} configurations"
        return f"{self.label} ({percent(self.selection.mean(self.metric))}, among {among}): {self.chosen}."

    def summary(self) -> dict[str, Any]:
        """The choice as plain values, for JSON."""
        return {"label": self.label, "chosen": self.chosen, **self.selection.summary()}


def validated_choices(
    results: Sequence[Result], metric: str | None = None, *, overall: bool = False, named: Sequence[str] = ()
) -> list[Choice]:
    """Each pooling's choice among its configurations, and every narrower one that a conclusion rests on.

    `overall` adds the choice among all poolings, and those of other conditions. `named` is as for `labels_by_id`.
    """
    labels, conditions = labels_by_id(results, named), list(by_condition(results).values())
    metric = metric or metric_of(results)
    by = validation_key(metric, results)[0].removeprefix("validation_")
    kind = "validated choice" + f" by {in_a_sentence(by)}" * (by != metric_of(results))
    choices = []
    for own in conditions if overall else [on_largest_partition(results)]:
        for method, rival, selection in _selections(own, metric, overall):
            if selection and selection.candidates > 1:  # With one candidate, its own row has the score.
                against = f" against {method_label(rival)}" if rival else ""
                items = f", {own[0].config.get('limit') or 'all'} items" if len(by_partition(results)) > 1 else ""
                items += f", {words}" if (words := condition_in_words(own[0], results)) else ""
                label = f"{method_label(method)}, {kind}{against}{items}"
                choices.append(Choice(label, method, selection.describe(labels), selection, metric))
    return choices


def _selections(results: Sequence[Result], metric: str, overall: bool) -> list[tuple[str, str, Selection | None]]:
    """The selections on one partition, as (pooling, rival, selection).

    The rival is another pooling, if the choice was confined to the settings that both have tried, and otherwise empty.
    """
    methods = by_method(results)
    free = {method: choose(own, metric, method) for method, own in methods.items()}
    found = [(ANY_POOLING, "", choose(results, metric))] if overall and len(methods) > 1 else []
    found += [(method, "", selection) for method, selection in free.items()]
    for pair in rival_methods(methods, metric):
        sides = fair_sides(methods[pair[0]], methods[pair[1]], metric) or ()
        for method, rival, side in zip(pair, pair[::-1], sides, strict=False):
            if (own := free[method]) and side.chosen != own.chosen:
                found.append((method, rival, side))
    return found
