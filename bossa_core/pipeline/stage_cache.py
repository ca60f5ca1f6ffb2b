"""The cache of stages' outputs. Each is kept with what it cost, so that a hit is charged like the real thing."""

import threading
from collections import OrderedDict
from typing import NamedTuple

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
        self._recent: OrderedDict[str, Output] = OrderedDict()
        self._bytes = 0
        self._lock = threading.Lock()

    def __contains__(self, key: str) -> bool:
        return key in self._recent or cache.contains(key)

    def get(self, key: str, *, remember: bool = True) -> Output | None:
        with self._lock:
            if key in self._recent:
                self._recent.move_to_end(key)
                return self._recent[key]
        if (arrays := cache.get_arrays(key)) is None:
            return None
        output = Output(arrays, Ledger(array_to_json(arrays.pop("_cost"))))
        if remember:
            self._remember(key, output)
        return output

    def put(self, key: str, output: Output, *, remember: bool = True) -> None:
        cache.put_arrays(key, output.arrays | {"_cost": json_to_array(output.ledger)})
        if remember:
            self._remember(key, output)

    def _remember(self, key: str, output: Output) -> None:
        with self._lock:
            if key not in self._recent:
                self._recent[key] = output
                self._bytes += _size(output)
            while self._bytes > _MEMORY:
                self._bytes -= _size(self._recent.popitem(last=False)[1])


def _size(output: Output) -> int:
    return sum(array.nbytes for array in output.arrays.values())
