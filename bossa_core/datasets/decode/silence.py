"""A context in which the decoding libraries neither warn nor log, in the calling thread only.

Their messages never name the file, and pydicom's quote malformed values, a patient's among them.
"""

import contextlib
import logging
import threading
import warnings
from collections.abc import Iterator
from typing import Any


class _Silence(threading.local):
    """A filter for both `warnings` and `logging`. `warnings.catch_warnings` is not safe among threads."""

    is_on = False

    def match(self, module: str) -> bool:
        return self.is_on

    def filter(self, record: logging.LogRecord) -> bool:
        return not self.is_on


_silence = _Silence()
for _library in ("pydicom", "tifffile", "imagecodecs"):
    logging.getLogger(_library).addFilter(_silence)


@contextlib.contextmanager
def quiet_decoders() -> Iterator[None]:
    filters: Any = warnings.filters
    filters.insert(0, rule := ("ignore", None, Warning, _silence, 0))
    _silence.is_on = True
    try:
        yield
    finally:
        _silence.is_on = False
        with contextlib.suppress(ValueError):  # Another thread may have reset the filters.
            filters.remove(rule)
