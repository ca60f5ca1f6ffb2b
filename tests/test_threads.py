import threading
import time
import weakref

import numpy as np
import pytest

from bossa_core.compiled import compiled
from bossa_core.threads import parallel_map, timed


@pytest.fixture(autouse=True)
def two_threads(monkeypatch):
    monkeypatch.setenv("BOSSA_THREADS", "2")


def test_nested_maps_keep_their_order_and_pass_errors_on():
    assert parallel_map(lambda a: parallel_map(lambda b: a * b, range(3)), range(3)) == [
        [0, 0, 0],
        [0, 1, 2],
        [0, 2, 4],
    ]
    with pytest.raises(ZeroDivisionError):
        parallel_map(lambda a: parallel_map(lambda b: 1 / b, [1, a]), [1, 0, 1])


def test_a_nested_maps_values_are_freed_while_every_thread_is_busy():
    """This is what lets descriptors stream."""
    both = threading.Barrier(2)

    def is_freed(_):
        both.wait()
        value = weakref.ref(parallel_map(np.zeros, [1, 2])[0])
        freed = value() is None
        both.wait()
        return freed

    assert parallel_map(is_freed, range(2)) == [True, True]


def test_the_clock_counts_other_threads_work_but_not_compiling():
    def spin(seconds):
        until = time.thread_time() + seconds
        while time.thread_time() < until:
            pass

    assert timed(parallel_map, spin, [0.02] * 4)[1] >= 0.08
    start = time.thread_time()
    _, charged = timed(compiled(lambda n: np.arange(n).sum()), 5)
    assert charged < (time.thread_time() - start) / 2
