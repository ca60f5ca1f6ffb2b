"""Each claim of a paper beside what was measured."""

import pkgutil
from collections.abc import Sequence
from typing import NamedTuple

from bossa_core.experiments.records import Result
from bossa_core.papers.catalogue import NOT_MEASURED, papers

NO_RESULT = "No result"


class Claim(NamedTuple):
    claim: str
    paper: str
    measured: str
    holds: bool | None  # None if it was not measured, or if this data cannot tell.
    rule: str  # How `holds` was decided.

    @property
    def verdict(self) -> str:
        if self.holds is None:
            return NO_RESULT if self.measured == NOT_MEASURED.measured else "Cannot tell"
        return "Holds" if self.holds else "Does not hold"


def check_claims(preset_name: str, results: Sequence[Result]) -> list[Claim]:
    """Empty for a preset that reproduces no paper. The results must be stored, since their scores are read."""
    claims = []
    for record in papers()[preset_name].claims if preset_name in papers() else []:
        check = pkgutil.resolve_name(f"bossa_core.papers.{record['check']}")
        claims.append(Claim(record["claim"], record["paper"], *check(results, **record["figures"])))
    return claims
