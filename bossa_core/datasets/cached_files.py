"""The cache as the user sees it: the stage cache, and the files unpacked or generated beside it."""

import contextlib
import shutil
from pathlib import Path

from bossa_core.storage import cache
from bossa_core.storage.places import cache_folder


def generated_folder() -> Path:
    """The folder for every file that the readers unpack or make. They make a file again when it is gone."""
    folder = cache_folder() / "datasets"
    with contextlib.suppress(OSError):  # Whoever writes there reports the cause.
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)  # Private, since a zip may hold medical images.
    return folder


def is_generated(path: Path) -> bool:
    """Whether the file exists and is not empty, as a power cut can leave one that was just written."""
    try:
        return path.stat().st_size > 0
    except OSError:
        return False


def cache_size() -> int:
    """The bytes that the cache takes on disk."""
    size = cache.size()
    for path in generated_folder().rglob("*"):
        with contextlib.suppress(OSError):  # Another process may be clearing it.
            size += path.stat().st_size if path.is_file() else 0
    return size


def clear_cache() -> None:
    """Delete the cache. Results, downloads and uploads are not part of it, and stay."""
    cache.clear()
    shutil.rmtree(generated_folder(), ignore_errors=True)
