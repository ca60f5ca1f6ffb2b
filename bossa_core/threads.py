"""One pool of threads for all the work, and a clock that charges that work fairly."""

import functools
import itertools
import os
import threading
import time
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor, wait
from typing import Any

from bossa_core.environment import variable
from bossa_core.progress import Progress


class _ThreadState(threading.local):
    in_pool = False
    # Processor time that other threads spent on this one's behalf, less what it spent compiling.
    credit = 0.0


_state = _ThreadState()


def thread_count() -> int:
    """How many threads work at once: BOSSA_THREADS, or else the usable cores."""
    usable = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    return int(variable("BOSSA_THREADS", usable))


def processor_seconds() -> float:
    """A clock of the processor time spent by and for this thread. Waiting and compiling do not move it."""
    return time.thread_time() + _state.credit


def refund(seconds: float) -> None:
    """Take work that is no method's cost off this thread's clock."""
    _state.credit -= seconds


def timed[Value](function: Callable[..., Value], *arguments: Any, **keywords: Any) -> tuple[Value, float]:
    """The function's value, and the processor seconds that it took."""
    start = processor_seconds()
    value = function(*arguments, **keywords)
    return value, max(processor_seconds() - start, 0.0)


@functools.cache
def _pool(threads: int) -> ThreadPoolExecutor:
    return ThreadPoolExecutor(threads, "bossa", initializer=lambda: setattr(_state, "in_pool", True))


def parallel_map[Item, Value](
    function: Callable[[Item], Value], items: Iterable[Item], *, at_once: int | None = None
) -> list[Value]:
    """`[function(item) for item in items]` on the shared pool, started in order.

    Calls may nest. A caller inside the pool works through its own items while idle threads join in,
    so nesting neither deadlocks nor runs more threads than there are cores.
    """
    queue = list(items)
    values: list[Any] = [None] * len(queue)
    tickets = itertools.count()
    stop = threading.Event()

    def work() -> None:
        try:
            while not stop.is_set() and (index := next(tickets)) < len(queue):
                values[index] = function(queue[index])
        except BaseException:
            stop.set()
            raise

    workers = min(thread_count(), len(queue), at_once or len(queue))
    takes_part = _state.in_pool or workers <= 1
    # A cancelled helper lingers in the pool's queue, and must not keep the items and values alive from there.
    errand = [work]
    helpers = [_pool(thread_count()).submit(lambda: timed(errand[0])) for _ in range(workers - takes_part)]
    try:
        if takes_part:
            work()
        else:
            wait(helpers)
    finally:
        stop.set()
        started = [helper for helper in helpers if not helper.cancel()]
        wait(started)
        errand.clear()
    _state.credit += sum(helper.result()[1] for helper in started)
    return values


def tracked_map[Item, Value](
    function: Callable[[Item], Value],
    items: Iterable[Item],
    stage: str,
    progress: Progress,
    *,
    at_once: int | None = None,
) -> list[Value]:
    """`parallel_map`, telling `progress` about each finished item. If that raises, the rest are not started."""
    queue, finished = list(items), itertools.count(1)

    def step(item: Item) -> Value:
        value = function(item)
        progress(stage, next(finished), len(queue))
        return value

    if queue:
        progress(stage, 0, len(queue))
    return parallel_map(step, queue, at_once=at_once)
