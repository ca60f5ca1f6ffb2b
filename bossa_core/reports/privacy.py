"""What may leave this machine: never a path, and file names only on request."""

import dataclasses
import re
from collections.abc import Iterable, Mapping
from pathlib import PureWindowsPath

from bossa_core.datasets import catalogue
from bossa_core.experiments.records import Sweep
from bossa_core.experiments.study import Study

WITHHELD = "The reason names a file or folder, so it is left out."
_ABSOLUTE_PATH = re.compile(r"(?<![\w./\\])(?:~?/|[A-Za-z]:[\\/]|\\\\)[^\s/]")


def without_source(sweep: Sweep) -> Sweep:
    """Only a catalogue name means the same on every machine. Any other source becomes empty, and reads nothing."""
    dataset = sweep.spec["dataset"]
    source = dataset["source"] if dataset["source"] in catalogue.names() else ""
    return sweep.model_copy(update={"spec": sweep.spec | {"dataset": dataset | {"source": source}}})


def shared_study(study: Study, *, names: bool) -> Study:
    if not names:
        return dataclasses.replace(study, names=[], warnings=[])
    # A manifest may list files from anywhere. The Windows flavour of path reads both kinds of slash.
    relative = [path.name if (path := PureWindowsPath(name)).anchor else name for name in study.names]
    warnings = [warning for warning in study.warnings if not _ABSOLUTE_PATH.search(warning)]
    return dataclasses.replace(study, names=relative, warnings=warnings)


def shared_reasons(reasons: Mapping[str, str], studies: Iterable[Study], *, names: bool) -> dict[str, str]:
    """Why configurations failed. A path has no end that could be found, so a reason with one is withheld whole."""
    files = set() if names or not reasons else {name.rpartition("/")[2] for study in studies for name in study.names}
    private = {
        reason
        for reason in set(reasons.values())
        if _ABSOLUTE_PATH.search(reason) or any(file in reason for file in files)
    }
    return {result: WITHHELD if reason in private else reason for result, reason in reasons.items()}
