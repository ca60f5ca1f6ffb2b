"""The bookkeeping of what a configuration costs. The methods themselves know nothing of it."""

from collections import Counter
from collections.abc import Callable, Iterable, Mapping
from typing import Any

from bossa_core.threads import timed


class Ledger(dict[str, float]):
    """Processor seconds by stage, and counts of descriptors, bytes and images."""

    def run[Value](self, stage: str, function: Callable[..., Value], *arguments: Any, **keywords: Any) -> Value:
        """Call `function`, and charge its time to `stage`."""
        value, seconds = timed(function, *arguments, **keywords)
        self[stage] = self.get(stage, 0) + seconds
        return value


def total(ledgers: Iterable[Mapping[str, float]]) -> Ledger:
    sums: Counter[str] = Counter()
    for ledger in ledgers:
        sums.update(ledger)
    return Ledger(sums)
