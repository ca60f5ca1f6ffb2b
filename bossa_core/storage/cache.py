"""The stage cache: arrays that can be computed again. Any failure in here is a miss, never an error."""

import contextlib
import functools
import io
import sqlite3
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import diskcache
import numpy as np

from bossa_core.environment import variable
from bossa_core.storage.files import DAMAGE, Arrays, array_to_json, json_to_array, pack_arrays, unpack_arrays
from bossa_core.storage.places import cache_folder

_DAMAGE = (OSError, sqlite3.Error, diskcache.Timeout, *DAMAGE)
# Packing copies a value, so the largest ones would double the peak memory of a big run.
LARGEST_VALUE = 200_000_000


class _BytesOnly(diskcache.Disk):
    """Storage that refuses all but bytes. diskcache's own unpickles whatever a row asks it to (CVE-2025-69872)."""

    def get(self, key: Any, raw: bool) -> Any:
        return key

    def fetch(self, mode: int, filename: str | None, value: Any, read: bool) -> Any:
        if mode != diskcache.core.MODE_BINARY:
            raise ValueError("The cache holds only bytes.")
        return super().fetch(mode, filename, value, read)


def size_limit() -> int:
    """How many bytes the cache may hold."""
    return int(variable("BOSSA_CACHE_GB", 8e9))


def _failing_as_a_miss() -> contextlib.suppress:
    size_limit()  # A bad setting is no miss: it would turn the cache off unnoticed.
    return contextlib.suppress(*_DAMAGE)


@functools.lru_cache(maxsize=4)
def _open(folder: Path) -> diskcache.Cache:
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    try:
        return diskcache.Cache(folder, disk=_BytesOnly, size_limit=size_limit())
    except sqlite3.DatabaseError as error:
        if isinstance(error, sqlite3.OperationalError):  # Locked, full or read-only: the index itself is sound.
            raise
        for file in [*folder.glob("cache.db*"), *folder.rglob("*.val")]:
            file.unlink(missing_ok=True)
        return diskcache.Cache(folder, disk=_BytesOnly, size_limit=size_limit())


def _store() -> diskcache.Cache:
    folder = cache_folder() / "stages"
    if not (folder / "cache.db").exists():
        _open.cache_clear()
    return _open(folder)


def get_arrays(key: str) -> Arrays | None:
    with _failing_as_a_miss():
        if (file := _store().get(key, read=True)) is not None:
            with file:
                return unpack_arrays(file)
    return None


def put_arrays(key: str, arrays: Mapping[str, np.ndarray]) -> None:
    if sum(array.nbytes for array in arrays.values()) <= LARGEST_VALUE:
        with _failing_as_a_miss():
            _store().set(key, io.BytesIO(pack_arrays(arrays)), read=True)


def contains(key: str) -> bool:
    with _failing_as_a_miss():
        return key in _store()
    return False


def get_json(key: str) -> Any:
    found = get_arrays(key)
    return array_to_json(found["json"]) if found else None


def put_json(key: str, value: object) -> None:
    put_arrays(key, {"json": json_to_array(value)})


def size() -> int:
    """The cache's size on disk, in bytes."""
    with _failing_as_a_miss():
        return int(_store().volume())
    return 0


def clear() -> None:
    with _failing_as_a_miss():
        _store().clear(retry=True)
