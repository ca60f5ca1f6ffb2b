"""The folders that BOSSA Lab reads and writes."""

import contextlib
from collections.abc import Iterator
from pathlib import Path

import platformdirs

from bossa_core.environment import variable

_PACKAGE = Path(__file__).resolve().parents[1]
# A wheel carries the dashboard and `data/` inside the package; a checkout has them beside it.
APP_FOLDER = _PACKAGE / "app" if (_PACKAGE / "app").is_dir() else _PACKAGE.parent
CATALOGUE_FOLDER = APP_FOLDER / "data"
_moved_caches: list[Path] = []


def data_folder() -> Path:
    """The folder of the user's own data: results, sweeps, models, downloads and uploads. Never evicted."""
    return variable("BOSSA_HOME") or platformdirs.user_data_path("bossa-lab", appauthor=False)


def cache_folder() -> Path:
    """The folder for whatever can be computed again. It may be deleted at any time."""
    if _moved_caches:
        return _moved_caches[-1]
    if variable("BOSSA_HOME"):
        return data_folder() / "cache"
    return platformdirs.user_cache_path("bossa-lab", appauthor=False)


@contextlib.contextmanager
def cache_in(folder: Path) -> Iterator[None]:
    """Make this the `cache_folder` meanwhile, for every thread."""
    _moved_caches.append(folder)
    try:
        yield
    finally:
        _moved_caches.pop()
