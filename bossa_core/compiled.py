"""How every Numba function here is compiled, and where its machine code is kept."""

import contextlib
import logging
import threading
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numba
from numba.core import caching, codegen, event
from numba.core.runtime import rtsys

from bossa_core import threads
from bossa_core.code_digest import code_digest
from bossa_core.errors import InputError
from bossa_core.storage.places import cache_folder

# A number inside compiled code, where Python's and NumPy's scalar types are one.
Scalar = Any
log = logging.getLogger(__name__)
_CHOSEN_FEATURES = numba.config.CPU_FEATURES  # type: ignore[attr-defined]
# The processor's instruction sets that compiled code may use, by LLVM's names.
FEATURES = frozenset(
    feature[1:]
    for feature in (codegen.get_host_cpu_features() if _CHOSEN_FEATURES is None else _CHOSEN_FEATURES).split(",")
    if feature.startswith("+")
)
# Neither flag changes a rounding. Reordered sums and fused products would, and differently on each processor.
_OPTIONS: dict[str, Any] = {"nogil": True, "error_model": "numpy", "fastmath": {"nsz", "nnan"}}


class _InCacheFolder(caching.InTreeCacheLocator):
    """The place for machine code when neither the installation nor the user's home can be written."""

    def __init__(self, function: Callable[..., Any], file: str) -> None:
        super().__init__(function, file)
        self._cache_path = str(Path(cache_folder(), "compiled", self.get_suitable_cache_subpath(file)))


class _CodeFiles(caching.CompileResultCacheImpl):
    _locator_classes = [*caching.CompileResultCacheImpl._locator_classes, _InCacheFolder]  # noqa: RUF012


class _CodeCache(caching.FunctionCache):
    """Numba's cache of machine code, where a file that cannot be read or written costs only a compilation."""

    _impl_class = _CodeFiles

    def _index_key(self, sig: Any, codegen: Any) -> Any:
        """Numba watches only the function's own file, though callees and constants of other files are built in."""
        fields = [getattr(argument, "fields", None) for argument in sig]  # Of named tuples.
        return sig, codegen.magic_tuple(), code_digest(self._py_func, _OPTIONS, fields)

    def load_overload(self, sig: Any, target_context: Any) -> Any:
        # Numba would first import all that its compiler needs, a third of a second. Running takes only its runtime.
        rtsys.initialize(target_context)
        try:
            return self._load_overload(sig, target_context)
        except Exception:  # Unpickling a damaged file can raise anything.
            log.warning("The compiled code of %s in %s is damaged, and is compiled again.", self._name, self.cache_path)
            with contextlib.suppress(OSError):
                self.flush()
            return None

    def save_overload(self, sig: Any, data: Any) -> None:
        with contextlib.suppress(Exception):  # Saving reads the index, which stays damaged on a read-only disk.
            super().save_overload(sig, data)


def compiled(function: Callable[..., Any]) -> Any:
    """Compile on first use, keep the machine code on disk, and release the GIL so that threads run side by side.

    Arithmetic is done as written, so it rounds alike on every processor. A sum of floats therefore does not
    vectorise along its terms: see `arithmetic/` for those, and for exp and log.
    """
    dispatcher: Any = numba.njit(**_OPTIONS)(function)
    with contextlib.suppress(RuntimeError, InputError):  # No folder can be written: each process compiles for itself.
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
