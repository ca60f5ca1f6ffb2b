"""What a sweep found, as plain values, for `run --json` and the Python API."""

from collections.abc import Sequence
from typing import Any

from bossa_core.analysis.choices import validated_choices
from bossa_core.analysis.comparisons import majority_score
from bossa_core.analysis.conclusions import conclusion, undermining
from bossa_core.analysis.measures import metric_of
from bossa_core.analysis.resistance import resistances
from bossa_core.analysis.selection import select
from bossa_core.results.records import Result, Sweep


def summarise_sweep(sweep: Sweep, results: Sequence[Result]) -> dict[str, Any]:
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
