"""What may leave this machine: never a path, and file names only on request."""

import dataclasses
import re
from collections.abc import Iterable, Mapping
from pathlib import PureWindowsPath

from bossa_core.datasets.builtin import catalogue
from bossa_core.datasets.dataset import Caution
from bossa_core.results.partition import Partition
from bossa_core.results.records import Sweep

WITHHELD = "The reason names a file or folder, so it is left out."
_ABSOLUTE_PATH = re.compile(r"(?<![\w./\\])(?:~?/|[A-Za-z]:[\\/]|\\\\)[^\s/]")


def without_source(sweep: Sweep) -> Sweep:
    """Only a catalogue name means the same on every machine. Any other source becomes empty, and reads nothing.

    Its cautions are left out too. They travel in its partitions, which `shared_partition` prepares.
    """
    dataset = sweep.spec["dataset"]
    source = dataset["source"] if dataset["source"] in catalogue.names() else ""
    return sweep.model_copy(update={"spec": sweep.spec | {"dataset": dataset | {"source": source}}, "cautions": None})


def shared_partition(partition: Partition, *, names: bool) -> Partition:
    """The partition with every caution's fact, and with file names only if `names`."""
    # A manifest may list files from anywhere. The Windows flavour of path reads both kinds of slash.
    relative = (
        [path.name if (path := PureWindowsPath(name)).anchor else name for name in partition.names] if names else []
    )
    leaks, notes = (
        [_shared_caution(each, names) for each in cautions] for cautions in (partition.leaks, partition.notes)
    )
    return dataclasses.replace(partition, names=relative, leaks=leaks, notes=notes)


def _shared_caution(caution: Caution, names: bool) -> Caution:
    return caution if names and not _ABSOLUTE_PATH.search(caution.names) else dataclasses.replace(caution, names="")


def shared_reasons(reasons: Mapping[str, str], partitions: Iterable[Partition], *, names: bool) -> dict[str, str]:
    """Why configurations failed. A path has no end that could be found, so a reason with one is withheld whole."""
    files = (
        set()
        if names or not reasons
        else {name.rpartition("/")[2] for partition in partitions for name in partition.names}
    )
    private = {
        reason
        for reason in set(reasons.values())
        if _ABSOLUTE_PATH.search(reason) or any(file in reason for file in files)
    }
    return {result: WITHHELD if reason in private else reason for result, reason in reasons.items()}
