"""A leaderboard: validated choices and leading results of one condition, each with the interval of its test score."""

from collections.abc import Collection, Mapping, Sequence
from typing import NamedTuple

from bossa_core.analysis.best import usual
from bossa_core.analysis.choices import Choice
from bossa_core.analysis.comparisons import score_interval
from bossa_core.analysis.selection import Selection, leading
from bossa_core.evaluation.intervals import Interval
from bossa_core.results.records import Result

MOST_RESULTS = 8


class Row(NamedTuple):
    """One line of a leaderboard."""

    label: str
    result: Result  # For a validated choice, the one that most folds chose.
    score: float
    interval: Interval | None  # None with too few groups.
    is_choice: bool


def leaderboard(
    results: Sequence[Result], choices: Sequence[Choice], metric: str, labels: Mapping[str, str], kept: Collection[str]
) -> list[Row]:
    """The choices and then the results, each by falling test score.

    Of many results it has those that lead in validation, and those whose ids are `kept`.
    """

    def row(label: str, selection: Selection, *, is_choice: bool) -> Row:
        return Row(label, usual(selection), selection.mean(metric), score_interval(selection, metric), is_choice)

    scored = [result for result in results if result.mean(metric) is not None]
    listed = {*kept, *(result.id for result in leading(scored, metric, MOST_RESULTS))}
    rows = [row(choice.label, choice.selection, is_choice=True) for choice in choices if scored]
    rows += [row(labels[each.id], Selection.of(each), is_choice=False) for each in scored if each.id in listed]
    return sorted(rows, key=lambda row: (not row.is_choice, -row.score))
