"""Turn a spec into a sweep: its studies, its configurations, and the names that their results will have."""

import contextlib
from dataclasses import dataclass
from datetime import UTC, datetime

from bossa_core.datasets.loading import load_dataset
from bossa_core.datasets.model import Image, Progress, no_progress
from bossa_core.datasets.sources import resolve_spec
from bossa_core.encoding.registry import POOLINGS
from bossa_core.errors import InputError
from bossa_core.experiments import store
from bossa_core.experiments.estimates import memory_objection
from bossa_core.experiments.records import ENGINE_VERSION, Entry, Sweep
from bossa_core.experiments.settings import Config
from bossa_core.experiments.spec import Spec, make_spec
from bossa_core.experiments.study import Study, make_study
from bossa_core.features.registry import DESCRIPTORS
from bossa_core.storage.files import content_id


@dataclass(frozen=True)
class Plan:
    sweep: Sweep
    studies: dict[str, Study]
    images: dict[str, list[Image]]  # By study id.

    def warnings(self) -> list[str]:
        """Skipped files, and whatever about the dataset may mislead. They name files."""
        return list(dict.fromkeys(warning for study in self.studies.values() for warning in study.warnings))

    def missing(self) -> list[Entry]:
        """The configurations that can run and have no stored result."""
        done = store.finished(entry.result for entry in self.sweep.entries)
        return [entry for entry in self.sweep.entries if entry.result not in done and not entry.objection]

    def save(self) -> Sweep:
        """Store the sweep. One that is already there keeps its date, and its name and notes unless given anew."""
        sweep = self.sweep
        with contextlib.suppress(InputError):
            old = store.load_sweep(sweep.id)
            kept = {"name": sweep.spec["name"] or old.name, "notes": sweep.notes or old.notes, "created": old.created}
            sweep = sweep.model_copy(update=kept)
        for study in self.studies.values():
            store.save_study(study)
        store.save_sweep(sweep)
        return sweep


def make_plan(spec: Spec, progress: Progress = no_progress) -> Plan:
    """Reads the dataset and stores nothing. Raises InputError if not one configuration can run."""
    configs = spec.configs()
    dataset = load_dataset(spec.dataset, progress)
    by_limit: dict[int | None, Study | str] = {}
    images = {}
    for limit in dict.fromkeys(config.limit for config in configs):
        try:
            study, drawn = make_study(dataset, spec, limit)
            by_limit[limit], images[study.id] = study, drawn
        except InputError as error:
            by_limit[limit] = str(error)
    entries = [make_entry(config, by_limit[config.limit]) for config in configs]
    if all(entry.objection for entry in entries):
        raise InputError(entries[0].objection)
    sweep = Sweep(
        id=content_id(sorted(entry.result for entry in entries), spec.select),
        name=spec.name or f"{dataset.name}, {len(entries)} configuration{'s' * (len(entries) > 1)}",
        notes=spec.notes,
        dataset=dataset.name,
        spec=pinned(spec).model_dump(mode="json"),
        entries=entries,
        created=datetime.now(UTC).isoformat(),
    )
    return Plan(sweep, {study.id: study for study in by_limit.values() if isinstance(study, Study)}, images)


def plan_again(sweep: Sweep, progress: Progress = no_progress) -> Plan:
    """The plan of a stored sweep, which finds its images. Raises InputError if they are gone or have changed."""
    if not sweep.spec["dataset"]["source"]:
        raise InputError(
            f"This sweep was imported, and the files of {sweep.dataset} did not come with it. "
            "Run its settings on your own copy of them; finished results are not computed again."
        )
    plan = make_plan(make_spec(sweep.spec), progress)
    if plan.sweep.id != sweep.id:
        raise InputError(
            f"The files of {sweep.dataset}, or BOSSA Lab's methods, have changed since this sweep began. "
            "Its finished results are kept. Run it again as a new sweep."
        )
    return plan


def pinned(spec: Spec) -> Spec:
    """The spec with a source that means the same to a worker, or to a later run started in another folder."""
    return spec.model_copy(update={"dataset": resolve_spec(spec.dataset)})


def make_entry(config: Config, study: Study | str) -> Entry:
    plain = config.model_dump(mode="json")
    # Without defaults, so that a parameter added in a later release renames no result.
    settings = config.model_dump(mode="json", exclude_defaults=True)
    if isinstance(study, str):
        return Entry(result=content_id(study, settings), study=None, config=plain, objection=study)
    channels, weights = config.all_channels(), []
    objection = next(filter(None, (channel.objection() for channel in channels)), None) or memory_objection(
        config, study
    )
    try:
        weights = list(filter(None, (DESCRIPTORS[channel.descriptor].load_weights() for channel in channels)))
    except InputError as error:
        objection = str(error)
    editions = filter(None, (POOLINGS[channel.pooling].edition for channel in channels))
    return Entry(
        result=content_id(ENGINE_VERSION, study.id, settings, weights, *editions),
        study=study.id,
        config=plain,
        objection=objection,
    )
