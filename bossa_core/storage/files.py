"""Atomic writes, content names and arrays without pickle."""

import contextlib
import functools
import hashlib
import io
import json
import os
import secrets
import time
import zlib
from collections.abc import Callable, Mapping
from pathlib import Path
from tokenize import TokenError
from typing import IO, Any
from zipfile import BadZipFile, ZipFile

import numpy as np

from bossa_core.errors import InputError
from bossa_core.storage.places import cache_folder, data_folder

Arrays = dict[str, np.ndarray]
# What reading a damaged file can raise: from the zip, from an array's header, or from fields of the wrong form.
DAMAGE = (
    *(BadZipFile, zlib.error, EOFError, RuntimeError),
    *(SyntaxError, TokenError),
    *(ValueError, LookupError, TypeError, AttributeError),
)


def content_id(*parts: object) -> str:
    """A short name that depends only on the JSON form of `parts`."""
    return hashlib.sha256(json.dumps(parts, sort_keys=True).encode()).hexdigest()[:20]


def when_free[Value](action: Callable[..., Value], *arguments: Any) -> Value:
    """Call `action`, again and again for two seconds if Windows refuses because another thread has the file open."""
    for _ in range(100 if os.name == "nt" else 0):
        with contextlib.suppress(PermissionError):
            return action(*arguments)
        time.sleep(0.02)
    return action(*arguments)


def remove(path: Path) -> None:
    with contextlib.suppress(FileNotFoundError):
        when_free(path.unlink)


def write_atomically(path: Path, content: bytes, *, durable: bool = True, private: bool = False) -> None:
    """Write a file so that readers see the old one or the new, never part. `durable` also outlasts a power cut."""
    draft, mode = path.with_name(f".{secrets.token_hex(8)}.part"), 0o600 if private else 0o666
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        try:
            with open(draft, "xb", opener=functools.partial(os.open, mode=mode)) as file:
                file.write(content)
                if durable:
                    file.flush()
                    os.fsync(file.fileno())
            when_free(draft.replace, path)
        finally:
            draft.unlink(missing_ok=True)
    except OSError as error:
        is_own = path.is_relative_to(data_folder()) or path.is_relative_to(cache_folder())
        remedy = " BOSSA_HOME can name another folder for BOSSA Lab's own files." * is_own
        raise InputError(
            f"Cannot write {path}: {error.strerror}. Nothing stored earlier was changed.{remedy}"
        ) from error


def json_to_array(value: object) -> np.ndarray:
    """Plain values as bytes, so that they can lie beside arrays in one file."""
    return np.frombuffer(json.dumps(value).encode(), np.uint8)


def array_to_json(array: np.ndarray) -> Any:
    return json.loads(array.tobytes())


def pack_arrays(arrays: Mapping[str, np.ndarray], *, compress: bool = False) -> bytes:
    """Named arrays as the content of an .npz file."""
    buffer = io.BytesIO()
    save: Any = np.savez_compressed if compress else np.savez
    save(buffer, allow_pickle=False, **arrays)
    return buffer.getvalue()


def unpack_arrays(source: bytes | Path | IO[bytes]) -> Arrays:
    """The inverse of `pack_arrays`. The zip's checksums turn damage into a BadZipFile."""
    try:
        with np.load(io.BytesIO(source) if isinstance(source, bytes) else source, allow_pickle=False) as archive:
            return dict(archive)
    except DAMAGE as error:
        raise BadZipFile("The arrays are damaged.") from error


def is_whole_zip(path: Path) -> bool:
    """Whether the file is there and every checksum in it is right. Each version of a file is read only once."""
    try:
        status = path.stat()
        return _is_whole_zip(path, status.st_mtime_ns, status.st_size)
    except OSError:
        return False


@functools.lru_cache(maxsize=100_000)
def _is_whole_zip(path: Path, *version: int) -> bool:
    with contextlib.suppress(*DAMAGE), when_free(ZipFile, path) as archive:
        return bool(archive.namelist()) and archive.testzip() is None
    return False
