"""How every Numba function here is compiled."""

import threading
import time
from collections.abc import Callable
from typing import Any

import numba
from numba.core import event

from bossa_core import threads

# A number inside compiled code, where Python's and NumPy's scalar types are one.
Scalar = Any


def compiled(function: Callable[..., Any]) -> Any:
    """Compile on first use, keep the machine code on disk, and release the GIL so that threads run side by side."""
    # Sums may be reordered so that they vectorise. The order is fixed at compile time, so results repeat exactly.
    return numba.njit(cache=True, nogil=True, error_model="numpy", fastmath={"reassoc", "contract", "nsz", "nnan"})(
        function
    )


class _RefundCompilation(event.Listener, threading.local):
    """Compiling, or loading compiled code, is no method's cost."""

    depth = 0
    started = 0.0

    def on_start(self, _: event.Event) -> None:
        if self.depth == 0:
            self.started = time.thread_time()
        self.depth += 1

    def on_end(self, _: event.Event) -> None:
        self.depth -= 1
        if self.depth == 0:
            threads.refund(time.thread_time() - self.started)


event.register("numba:compiler_lock", _RefundCompilation())
