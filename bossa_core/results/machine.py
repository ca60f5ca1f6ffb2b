"""The hardware and software that a result was measured on."""

import functools
import os
import platform
from pathlib import Path

import psutil
lazy import cv2
lazy import numba
lazy import numpy
lazy from llvmlite.binding import get_host_cpu_name

from bossa_core import __version__
from bossa_core.environment import variable
from bossa_core.results.records import Machine
lazy from bossa_core.encoding.vocabulary.tile_search import INSTRUCTIONS

_CONTAINER_LIMIT = Path("/sys/fs/cgroup/memory.max")


@functools.cache
def this_machine() -> Machine:
    """This computer's processor, memory and system."""
    return Machine(
        processor=f"{platform.machine()} {get_host_cpu_name()}",
        cores=os.cpu_count() or 1,
        memory_gb=round(psutil.virtual_memory().total / 2**30),
        system=platform.system(),
        integer_instructions=INSTRUCTIONS,
    )


def usable_memory() -> float:
    """Bytes that a run may plan to use: BOSSA_MEMORY_GB, or four fifths of the machine's or container's memory."""
    if stated := variable("BOSSA_MEMORY_GB"):
        return float(stated)
    total = psutil.virtual_memory().total
    if _CONTAINER_LIMIT.exists() and (limit := _CONTAINER_LIMIT.read_text().strip()).isdecimal():
        total = min(total, int(limit))
    return 0.8 * total


@functools.cache
def versions() -> dict[str, str]:
    """The versions of BOSSA Lab, Python and the libraries that compute results."""
    libraries = {"numpy": numpy.__version__, "numba": numba.__version__, "opencv": cv2.__version__}
    return {"bossa-lab": __version__, "python": platform.python_version(), **libraries}
