"""How every Numba function here is compiled."""

import contextlib
import logging
import threading
import time
from collections.abc import Callable
from typing import Any

import numba
from numba.core import caching, event

from bossa_core import threads

# A number inside compiled code, where Python's and NumPy's scalar types are one.
Scalar = Any
log = logging.getLogger(__name__)


class _CodeCache(caching.FunctionCache):
    """Numba's cache of machine code, where a file that cannot be read or written costs only a compilation."""

    def load_overload(self, sig: Any, target_context: Any) -> Any:
        try:
            return super().load_overload(sig, target_context)
        except Exception:  # Unpickling a damaged file can raise anything.
            log.warning("The compiled code of %s in %s is damaged, and is compiled again.", self._name, self.cache_path)
            with contextlib.suppress(OSError):
                self.flush()
            return None

    def save_overload(self, sig: Any, data: Any) -> None:
        with contextlib.suppress(Exception):  # Saving reads the index, which stays damaged on a read-only disk.
            super().save_overload(sig, data)


def compiled(function: Callable[..., Any]) -> Any:
    """Compile on first use, keep the machine code on disk, and release the GIL so that threads run side by side."""
    # Sums may be reordered so that they vectorise. The order is fixed at compile time, so results repeat exactly.
    decorator = numba.njit(nogil=True, error_model="numpy", fastmath={"reassoc", "contract", "nsz", "nnan"})
    dispatcher: Any = decorator(function)
    with contextlib.suppress(RuntimeError):  # No folder can be written, so each process compiles for itself.
        dispatcher._cache = _CodeCache(function)
    return dispatcher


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
