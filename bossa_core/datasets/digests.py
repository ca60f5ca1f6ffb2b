"""Digests of a file's content, and stamps that tell cheaply whether it has changed."""

import hashlib
import os
import time
from pathlib import Path

# A file changed this recently could change again within one tick of the file system's clock.
_SETTLING_NANOSECONDS = 20_000_000


def digest_of(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()


def digest_of_file(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def digest_of_patient(patient_id: str) -> str:
    """A short hash of an id, which tells patients apart without storing who they are. Empty for an empty id."""
    return patient_id and digest_of(patient_id.encode(errors="replace"))[:20]


def stamp_of(status: os.stat_result) -> str:
    """A file's size and times as text, or "" if it changed too recently for them to be trusted.

    The change time catches copies that keep size and date.
    """
    if abs(time.time_ns() - status.st_ctime_ns) < _SETTLING_NANOSECONDS:
        return ""
    return f"{status.st_size} {status.st_mtime_ns} {status.st_ctime_ns}"
