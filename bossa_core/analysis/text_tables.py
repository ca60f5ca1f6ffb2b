"""Small tables of ready text, which the Results page and the report both show."""

from collections.abc import Sequence

from bossa_core.analysis.comparisons import equal_length_matches
from bossa_core.analysis.conditions import condition_in_words
from bossa_core.analysis.labels import labels_by_id, method_label
from bossa_core.analysis.measures import COSTS, in_a_sentence, machine_names, score_titles
from bossa_core.analysis.pareto import front_of
from bossa_core.analysis.percentages import percent, points
from bossa_core.analysis.selection import select
from bossa_core.evaluation.statistics import Difference
from bossa_core.results.records import Result

TextTable = list[dict[str, str]]


def selection_rows(results: Sequence[Result], metric: str) -> TextTable:
    """A row per choice made on validation data, with its test score."""
    labels, rows, several = labels_by_id(results), [], len({result.partition for result in results}) > 1
    for selection in select(results, metric):
        among = method_label(selection.pooling) if selection.pooling else "All"
        rows.append(
            ({"Items": str(selection.chosen[0].config.get("limit") or "all")} if several else {})
            | ({"With": words} if (words := condition_in_words(selection.chosen[0], results)) else {})
            | {
                "Among": f"{among} ({selection.candidates:,})",
                f"Test {in_a_sentence(metric)}": percent(selection.mean(metric)),
                "Chosen on validation data": selection.describe(labels),
            }
        )
    return rows


def equal_length_rows(results: Sequence[Result], metric: str) -> TextTable:
    """A row per comparison of BoW and BOSSA at about equal signature length."""
    return [
        {
            "BoW's length": f"{match.second.chosen[0].signature_length:,}",
            "BOSSA's length": f"{match.first.chosen[0].signature_length:,}",
            "BoW": percent(match.difference.second),
            "BOSSA": percent(match.difference.first),
            "Difference (points)": points(match.difference.value),
            "95% interval": interval_text(match.difference),
            "Verdict on BOSSA": match.difference.verdict,
        }
        for match in equal_length_matches(results, metric)
    ]


def front_rows(results: Sequence[Result], metric: str, cost: str) -> TextTable:
    """A row per result on the Pareto front."""
    labels, machines = labels_by_id(results), machine_names(results)
    return [
        {"On the Pareto front": labels[result.id], score_titles()[metric]: percent(result.mean(metric) or 0)}
        | {COSTS[cost].name: COSTS[cost].text(result)}
        | ({"Measured on": machines[result.machine]} if COSTS[cost].is_time and len(machines) > 1 else {})
        for result in front_of(results, metric, cost)
    ]


def interval_text(difference: Difference) -> str:
    """A difference's 95% interval, in points."""
    return " to ".join(map(points, difference.interval)) if difference.interval else "too few groups"
