"""The cache of stages' outputs. Each is kept with what it cost, so that a hit is charged like the real thing."""

import contextlib
import threading
from typing import NamedTuple

from cachetools import LRUCache

from bossa_core.pipeline.costs import Ledger
from bossa_core.storage import cache
from bossa_core.storage.files import Arrays, array_to_json, json_to_array

_MEMORY = 256_000_000


class Output(NamedTuple):
    arrays: Arrays
    ledger: Ledger


class StageCache:
    """The disk cache, with a run's most recently used outputs also in memory."""

    def __init__(self) -> None:
        self._recent: LRUCache[str, Output] = LRUCache(
            _MEMORY, lambda output: sum(each.nbytes for each in output.arrays.values())
        )
        self._lock = threading.Lock()
        self._written: set[str] = set()
        self.received: dict[str, Output] = {}  # From other machines.
        self.was_warm = False  # Whether it has given out any earlier run's work.

    def __contains__(self, key: str) -> bool:
        return key in self._recent or key in self.received or cache.contains(key)

    def get(self, key: str, *, remember: bool = True) -> Output | None:
        if key in self.received:
            return self.received[key]
        with self._lock:
            if key in self._recent:
                return self._recent[key]
        if (arrays := cache.get_arrays(key)) is None:
            return None
        output = Output(arrays, Ledger(array_to_json(arrays.pop("_cost"))))
        self.was_warm |= bool(arrays) and key not in self._written
        if remember:
            self._remember(key, output)
        return output

    def put(self, key: str, output: Output, *, remember: bool = True) -> None:
        self._written.add(key)
        cache.put_arrays(key, output.arrays | {"_cost": json_to_array(output.ledger)})
        if remember:
            self._remember(key, output)

    def _remember(self, key: str, output: Output) -> None:
        with self._lock, contextlib.suppress(ValueError):  # One that is larger than the whole budget.
            self._recent[key] = output
