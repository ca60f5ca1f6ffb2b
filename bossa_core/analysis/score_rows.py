"""The scores that a paper quotes: each validated choice and each leading configuration, with its 95% interval."""

from collections.abc import Sequence
from typing import NamedTuple

from bossa_core.analysis.choices import validated_choices
from bossa_core.analysis.comparisons import on_largest_partition, score_interval
from bossa_core.analysis.labels import labels_by_id, method_of
from bossa_core.analysis.selection import Selection, leading
from bossa_core.evaluation.intervals import Interval
from bossa_core.results.records import Result


class ScoreRow(NamedTuple):
    """A choice's or a configuration's mean test score."""

    label: str
    method: str
    score: float
    interval: Interval | None  # None with too few groups.


def score_rows(results: Sequence[Result], metric: str, most: int, *, overall: bool = False) -> list[ScoreRow]:
    """The choices and the `most` leading results in the conclusion's condition. `overall` adds the choice of all."""
    own = on_largest_partition(results)
    labels = labels_by_id(own)
    sides = [(each.label, each.method, each.selection) for each in validated_choices(own, metric, overall=overall)]
    sides += [(labels[each.id], method_of(each.config), Selection.of(each)) for each in leading(own, metric, most)]
    return [ScoreRow(label, method, side.mean(metric), score_interval(side, metric)) for label, method, side in sides]
