"""A model's evaluation on a dataset, as sentences and tables for the terminal and the Search page."""

from collections.abc import Mapping
from typing import Any

from bossa_core.analysis import measure_tables
from bossa_core.analysis.majority import Majority
from bossa_core.analysis.measures import in_a_sentence
from bossa_core.analysis.percentages import percent
from bossa_core.analysis.text_tables import TextTable
from bossa_core.evaluation.thresholds import OperatingPoint
from bossa_core.results.assessment import Measures
from bossa_core.wording import counted


def evaluation_sentence(found: Mapping[str, Any]) -> str:
    """The score in the leading metric, and a remark unless it clearly beats the majority baseline."""
    metric, baseline = found["metric"], Majority(found["majority"], found["majority_class"])
    text = (
        f"The model reaches {percent(found[metric])} {in_a_sentence(metric)} on {found['dataset']}: "
        f"{counted(found['items'], 'item')} from {found['tested_on']}."
    )
    if baseline.is_beaten_by((found["intervals"][metric] or [found[metric]])[0]):
        return text
    beat = "clearly beat" if baseline.is_beaten_by(found[metric]) else "beat"
    return f"{text} It does not {beat} always answering {baseline.answer}, which scores {percent(baseline.score)}."


def evaluation_notes(found: Mapping[str, Any]) -> list[str]:
    """Sentences on the positive class and the threshold. None with more than two classes."""
    if not found["positive"]:
        return []
    where = "" if found["threshold"] is None else f", and lies at a probability of {percent(found['threshold'])}"
    return [
        measure_tables.positives_note(found["positive"], Measures.from_summary(found)),
        f"{measure_tables.threshold_rule(OperatingPoint.of(found))}{where}.",
    ]


def evaluation_tables(found: Mapping[str, Any]) -> dict[str, TextTable]:
    """By title: the measures, also without copies if there are any, and those per group and by subgroup."""
    columns = {"Score": Measures.from_summary(found)}
    if (clean := found["leak_free"]) and clean["items"]:
        columns[f"Without copies ({counted(clean['items'], 'item')})"] = Measures.from_summary(clean)
    tables = {"Measures, with 95% intervals": measure_tables.side_by_side(columns)}
    if found["per_group"]:
        per_group = Measures.from_summary(found["per_group"])
        tables[measure_tables.per_group_title(per_group)] = measure_tables.side_by_side({"Score": per_group})
    if subgroups := {value: Measures.from_summary(each) for value, each in found.get("subgroups", {}).items()}:
        tables["By subgroup"] = measure_tables.subgroup_rows(subgroups)
    return tables
