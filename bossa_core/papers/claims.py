"""Each claim of a paper beside what was measured."""

import math
import pkgutil
from collections.abc import Sequence
from typing import Any, NamedTuple

from bossa_core.analysis.conditions import is_plain
from bossa_core.analysis.labels import labels_for
from bossa_core.papers.catalogue import NOT_MEASURED, Finding, papers
from bossa_core.papers.levels import CONTROL
from bossa_core.results.records import Entry, Result

NO_RESULT = "No result"
_MOST_NAMED = 3


class Claim(NamedTuple):
    """A row of the table of claims: the paper's figure, the measured one, and the verdict."""

    claim: str
    paper: str
    measured: str  # Ends by naming the claim's configurations that could not run.
    holds: bool | None  # None if it was not measured, or if this data cannot tell.
    rule: str  # How `holds` was decided.
    verdict: str


def check_claims(preset_name: str, results: Sequence[Result], entries: Sequence[Entry] = ()) -> list[Claim]:
    """The paper's claims, judged on stored results. Empty for a preset that reproduces no paper.

    `entries` are those of the finished sweep: any that has no result could not run. The papers trained on
    every training item and tested on clean images, so only such results count.
    """
    results = [result for result in results if is_plain(result.config)]
    entries = [entry for entry in entries if is_plain(entry.config)]
    done = {result.id for result in results}
    labels = labels_for(entry.config for entry in entries)
    failed = [(label, entry.config) for label, entry in zip(labels, entries, strict=True) if entry.result not in done]
    judged_size = max((_size(result.config) for result in results), default=0)
    claims = []
    for record in papers()[preset_name].claims if preset_name in papers() else []:
        finding = pkgutil.resolve_name(f"bossa_core.papers.{record['check']}")(results, **record["figures"])
        lacking = [label for label, config in failed if _rests_on(record, config, judged_size)]
        measured = finding.measured + _could_not_run(lacking)
        claims.append(Claim(record["claim"], record["paper"], measured, finding.holds, finding.rule, _verdict(finding)))
    return claims


def _verdict(finding: Finding) -> str:
    if finding.holds is None:
        return NO_RESULT if finding == NOT_MEASURED else "Cannot tell"
    return "Holds" if finding.holds else "Does not hold"


def _rests_on(record: dict[str, Any], config: dict[str, Any], judged_size: float) -> bool:
    """Whether a claim would have used this configuration. `data/claims.toml` explains the keys."""
    if config["wavelet"] == CONTROL and not record.get("control"):
        return False
    if _size(config) < judged_size and not record.get("smaller_sets"):
        return False
    return any(all(config[name] == value for name, value in settings.items()) for settings in record["rests_on"])


def _size(config: dict[str, Any]) -> float:
    return config["limit"] or math.inf


def _could_not_run(labels: list[str]) -> str:
    others = f" and {len(labels) - _MOST_NAMED} more" if len(labels) > _MOST_NAMED else ""
    return f". Could not run: {'; '.join(labels[:_MOST_NAMED])}{others}" if labels else ""
