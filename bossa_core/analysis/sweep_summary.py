"""What a sweep found, as plain values, for `run --json` and the Python API."""

from collections.abc import Sequence
from typing import Any

from bossa_core.analysis.baselines import baseline_comparisons
from bossa_core.analysis.choices import validated_choices
from bossa_core.analysis.comparisons import majority_score
from bossa_core.analysis.conclusions import conclusion, undermining
from bossa_core.analysis.dataset_findings import dataset_cautions
from bossa_core.analysis.dataset_table import dataset_table
from bossa_core.analysis.measures import metric_of
from bossa_core.analysis.ranks import ranking
from bossa_core.analysis.resistance import resistances
from bossa_core.analysis.selection import select
from bossa_core.results import store
from bossa_core.results.records import Result, Sweep


def summarise_sweep(sweep: Sweep, results: Sequence[Result]) -> dict[str, Any]:
    """What the sweep found on its one dataset or its several, with the comparisons if it has a baseline."""
    found = _of_several(sweep) if sweep.sections else _of_one(sweep, results)
    comparisons = [each.summary() for each in baseline_comparisons(sweep)]
    return found | ({"comparisons": comparisons} if sweep.spec.get("baseline") else {})


def _of_several(sweep: Sweep) -> dict[str, Any]:
    """The ranking, and under `datasets` what a sweep of each alone would give."""
    ranked = ranking(dataset_table(sweep))
    return {
        "sweep": sweep.id,
        "metric": ranked.table.metric,
        "majority": None,
        "conclusion": ranked.sentence(),
        "undermined_by": dataset_cautions(sweep),
        **ranked.summary(),
        "datasets": [{"dataset": own.dataset} | _of_one(own, store.results_of(own)) for own in sweep.by_dataset()],
    }


def _of_one(sweep: Sweep, results: Sequence[Result]) -> dict[str, Any]:
    """The sweep's id, its validated choices and its conclusion, with the selection if that was asked for."""
    return {
        "sweep": sweep.id,
        "choices": [choice.summary() for choice in validated_choices(results)],
        "metric": (metric := metric_of(results or sweep.entries)),
        "majority": majority_score(results, metric),
        "conclusion": conclusion(results),
        "resistance": [each.summary() for each in resistances(results, metric)],
        "undermined_by": undermining(results),
    } | ({"selection": [each.summary() for each in select(results)]} if sweep.spec["select"] else {})
