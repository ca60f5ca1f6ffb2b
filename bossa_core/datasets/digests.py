"""Two ways to know a file again: by its content, and cheaply by what the file system says about it."""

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
    """Tells patients apart without storing who they are."""
    return patient_id and digest_of(patient_id.encode(errors="replace"))[:20]


def stamp_of(status: os.stat_result) -> str:
    """Changes with any edit; the change time catches copies that keep size and date. Empty if it cannot be trusted."""
    if abs(time.time_ns() - status.st_ctime_ns) < _SETTLING_NANOSECONDS:
        return ""
    return f"{status.st_size} {status.st_mtime_ns} {status.st_ctime_ns}"
