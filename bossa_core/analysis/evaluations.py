"""A model's evaluation on a dataset, as a sentence and a table for the terminal and the Search page."""

from collections.abc import Mapping
from typing import Any

from bossa_core.analysis.measure_tables import score_text
from bossa_core.analysis.measures import in_a_sentence
from bossa_core.analysis.percentages import percent
from bossa_core.analysis.text_tables import TextTable
from bossa_core.evaluation.metrics.registry import METRICS
from bossa_core.wording import counted


def evaluation_sentence(found: Mapping[str, Any]) -> str:
    """The score in the model's own metric, or in accuracy where these items leave that undefined."""
    metric = found["metric"] if found.get(found["metric"]) is not None else "accuracy"
    return (
        f"The model reaches {percent(found[metric])} {in_a_sentence(metric)} on {found['dataset']}: "
        f"{counted(found['items'], 'item')} from {found['tested_on']}."
    ) + (f" The positive class is {found['positive']}." if found["positive"] else "")


def evaluation_rows(found: Mapping[str, Any]) -> TextTable:
    """A row per metric, with a further column for the items that are free of copies, if some are not."""
    columns = {"Score, with 95% interval": found}
    if (clean := found["leak_free"]) and clean["items"]:
        columns[f"Without copies ({counted(clean['items'], 'item')})"] = clean
    return [
        {"Measure": METRICS[name].label}
        | {title: score_text(name, each[name], each["intervals"][name]) for title, each in columns.items()}
        for name in found["intervals"]
    ]
