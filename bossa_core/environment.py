"""The BOSSA_* environment variables. Each is understood as people write it, or refused by name."""

import os
import re
from collections.abc import Callable
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from bossa_core.errors import InputError

_SIZE = re.compile(r"(?P<number>\d*\.?\d+(e-?\d{1,2})?) *((?P<prefix>[kmgt])(?P<binary>i)?b?)?", re.IGNORECASE)


def _size(text: str) -> float:
    """A size in bytes. A number without a unit counts gigabytes."""
    if not (size := _SIZE.fullmatch(text)):
        raise ValueError
    power = " kmgt".index((size["prefix"] or "g").lower())
    return float(size["number"]) * (1024 if size["binary"] else 1000) ** power


def _positive_size(text: str) -> float:
    if not (size := _size(text)):
        raise ValueError
    return size


def _threads(text: str) -> int | None:
    if text.lower() in ("all", "auto"):
        return None
    if int(text) < 1:
        raise ValueError
    return int(text)


def _folder(text: str) -> Path:
    """An absolute path that is no file. The folder need not exist yet."""
    if os.path.isfile(folder := Path(text).expanduser().absolute()):  # noqa: PTH113 (this one never raises)
        raise ValueError
    return folder


def _web_address(text: str) -> str:
    address = urlsplit(text)
    if address.scheme not in ("http", "https") or not address.hostname or address.port == 0:
        raise ValueError
    return text.rstrip("/")


# How to read each variable, and what to write if that fails.
_VARIABLES: dict[str, tuple[Callable[[str], Any], str]] = {
    "BOSSA_HOME": (_folder, "a folder"),
    "BOSSA_CACHE_GB": (_size, "a size, such as 8, 0.5, 8GB or 500MB"),
    "BOSSA_MEMORY_GB": (_positive_size, "a size above zero, such as 4, 0.5, 4GB or 500MB"),
    "BOSSA_THREADS": (_threads, "a whole number from 1 up, or all"),
    "BOSSA_DINOV2": (lambda text: os.path.expanduser(text), "a folder"),  # noqa: PTH111 (it may be a model's name)
    "BOSSA_PUBLIC_URL": (_web_address, "a whole address, such as https://lab.example.org"),
    "BOSSA_OWNER_TOKEN": (str, "text"),
    "BOSSA_ACCESS_CODE": (str, "text"),
}


def variable(name: str, default: Any = None) -> Any:
    """The variable's value, or `default` if it is unset or blank. Raises InputError if it cannot be understood."""
    read, expected = _VARIABLES[name]
    text = os.environ.get(name, "").strip()
    try:
        value = read(text) if text else None
    except ValueError, RuntimeError:  # The latter for the ~ of an unknown user.
        raise InputError(f"{name} is {text[:200]!r}, and must be {expected}. Change it, or unset it.") from None
    return default if value is None else value


def check_environment() -> None:
    """Raises InputError for the first variable that cannot be understood, so that no work begins with it."""
    for name in _VARIABLES:
        variable(name)
