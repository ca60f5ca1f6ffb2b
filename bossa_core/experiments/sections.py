"""Join the sweeps of several datasets into one, with a section for each."""

from collections.abc import Sequence
from pathlib import PureWindowsPath
from typing import Any, NamedTuple

from bossa_core.datasets import saved
from bossa_core.datasets.sources import is_removed
from bossa_core.datasets.spec import DatasetSpec
from bossa_core.errors import InputError
from bossa_core.results.records import Section, Sweep


class Planned(NamedTuple):
    """One dataset's sweep, and the id of its result at each point of the grid."""

    sweep: Sweep
    results: list[str]


def make_sections(sources: Sequence[DatasetSpec], planned: Sequence[Planned | str]) -> list[Section]:
    """A section for each dataset, given its sweep or the reason that it has none. Raises InputError if none has one."""
    sections: list[Section] = []
    owners: dict[str, str] = {}
    for source, own in zip(sources, planned, strict=True):
        name = _unused(_name_of(source) if isinstance(own, str) else own.sweep.dataset, sections)
        if isinstance(own, str):
            sections.append(Section(dataset=name, failure=own))
            continue
        partitions = [entry.partition for entry in own.sweep.entries if entry.partition]
        if twin := next((owners[each] for each in partitions if each in owners), None):
            sections.append(Section(dataset=name, failure=f"It has the images of {twin}, which would count twice."))
        else:
            owners |= dict.fromkeys(partitions, name)
            sections.append(
                Section(dataset=name, work=own.sweep.work, results=own.results, cautions=own.sweep.cautions)
            )
    if not owners:
        raise InputError(" ".join(["No dataset can run.", *(f"{each.dataset}: {each.failure}" for each in sections)]))
    return sections


def joined_contents(sweeps: Sequence[Sweep]) -> dict[str, Any]:
    """The fields of a sweep that hold all of these sweeps' entries and subgroups."""
    return {
        "entries": list({entry.result: entry for sweep in sweeps for entry in sweep.entries}.values()),
        "subgroups": {partition: own for sweep in sweeps for partition, own in sweep.subgroups.items()},
    }


def _name_of(dataset: DatasetSpec) -> str:
    """A name for a dataset that could not be read. It holds no folder, since names are exported."""
    if is_removed(dataset.source):
        return "A removed dataset"
    record = saved.find(dataset.source)
    return record.name if record else PureWindowsPath(dataset.source).name or "A dataset"


def _unused(name: str, sections: Sequence[Section]) -> str:
    candidates = (name, *(f"{name} ({number})" for number in range(2, len(sections) + 2)))
    return next(each for each in candidates if all(section.dataset != each for section in sections))
