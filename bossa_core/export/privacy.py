"""Sweeps, partitions and failures as they may be exported: never with a path, and with file names on request."""

import dataclasses
import re
from collections.abc import Iterable, Mapping
from pathlib import PureWindowsPath

from bossa_core.datasets.builtin import catalogue
from bossa_core.datasets.dataset import Caution
from bossa_core.features.places import public_name, renamed
from bossa_core.results.partition import Partition
from bossa_core.results.records import Subgroups, Sweep

WITHHELD = "The reason names a file or folder, so it is left out."
_DATASET_WITHHELD = "The reason may name a file or folder, so it is left out."
_ABSOLUTE_PATH = re.compile(r"(?<![\w./\\])(?:~?/|[A-Za-z]:[\\/]|\\\\)[^\s/]")


def without_source(sweep: Sweep) -> Sweep:
    """The sweep with empty sources, except for catalogue names, which mean the same on every machine.

    Its cautions are left out too. They travel in its partitions, which `shared_partition` prepares.
    """
    spec = sweep.spec_with(lambda each: each if each["source"] in catalogue.names() else each | {"source": ""})
    sections = [
        section.model_copy(update={"cautions": None, "failure": section.failure and _DATASET_WITHHELD})
        for section in sweep.sections
    ]
    return sweep.model_copy(update={"spec": spec | renamed(spec, public_name), "cautions": None, "sections": sections})


def shared_partition(partition: Partition, *, names: bool) -> Partition:
    """The partition with every caution's fact, and with file names only if `names`."""
    # A manifest may list files from anywhere. The Windows flavour of path reads both kinds of slash.
    relative = [path.name if (path := PureWindowsPath(name)).anchor else name for name in partition.names if names]
    leaks, notes = ([_shared_caution(each, names) for each in kind] for kind in (partition.leaks, partition.notes))
    return dataclasses.replace(partition, names=relative, leaks=leaks, notes=notes)


def shared_subgroups(sweep: Sweep, *, names: bool) -> Sweep:
    """The sweep with a number in place of each subgroup's value that may identify someone, unless `names` is set."""

    def masked(own: Subgroups) -> Subgroups:
        values = [f"subgroup {at + 1}" if at in own.private else value for at, value in enumerate(own.values)]
        return own.model_copy(update={"values": values})

    return (
        sweep if names else sweep.model_copy(update={"subgroups": {k: masked(v) for k, v in sweep.subgroups.items()}})
    )


def _shared_caution(caution: Caution, names: bool) -> Caution:
    return caution if names and not _ABSOLUTE_PATH.search(caution.names) else dataclasses.replace(caution, names="")


def shared_reasons(reasons: Mapping[str, str], partitions: Iterable[Partition], *, names: bool) -> dict[str, str]:
    """The reasons for failures, with those that name a file withheld whole, since a path's end cannot be found."""
    files = {name.rpartition("/")[2] for partition in partitions if reasons and not names for name in partition.names}
    private = {text for text in {*reasons.values()} if _ABSOLUTE_PATH.search(text) or any(f in text for f in files)}
    return {result: WITHHELD if reason in private else reason for result, reason in reasons.items()}
