"""Turn a spec into a sweep: its partitions, its configurations, and the names that their results will have."""

import itertools
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime
from typing import Any

from bossa_core.datasets.dataset import Caution, Image, sentences
from bossa_core.datasets.loader import load_dataset
from bossa_core.datasets.outside_tests import load_for_testing
from bossa_core.datasets.sources import is_removed, resolve_spec
from bossa_core.environment import check_environment
from bossa_core.errors import InputError
from bossa_core.evaluation.thresholds import OperatingPoint
from bossa_core.experiments.baseline import baseline_positions
from bossa_core.experiments.budget import Search, plan_search
from bossa_core.experiments.config import Config
from bossa_core.experiments.estimates import Estimate, estimate, memory_objection
from bossa_core.experiments.folds import make_partition
from bossa_core.experiments.image_sizes import size_objection
from bossa_core.experiments.plugins import require_plugins
from bossa_core.experiments.sections import Planned, joined_contents, make_sections
from bossa_core.experiments.source_checks import check_sources
from bossa_core.experiments.spec import MAX_GRID, MEASURE_FIELDS, Spec, make_spec
from bossa_core.experiments.sweep_names import default_name
from bossa_core.features.corruption import CLEAN
from bossa_core.features.places import absolute_name, renamed
from bossa_core.progress import Progress, no_progress
from bossa_core.results import store
from bossa_core.results.decision_values import check_operating_point
from bossa_core.results.machine import usable_memory
from bossa_core.results.partition import Partition
from bossa_core.results.records import ENGINE_VERSION, Entry, Sweep
from bossa_core.results.subgroups import find_subgroups
from bossa_core.storage.files import content_id


@dataclass(frozen=True)
class Plan:
    """A sweep with all that running it needs: its partitions, their images, and its configurations."""

    sweep: Sweep
    partitions: dict[str, Partition]
    images: dict[str, list[Image]]  # By partition id.
    configs: dict[str, Config]  # By result id.
    # By result id, why one of several datasets can no longer be read. Unlike an objection, it is not stored.
    lost: dict[str, str] = field(default_factory=dict)

    def warnings(self) -> list[str]:
        """Skipped files, and whatever about each dataset's largest partition may mislead. They name files."""
        found = []
        for own in self.sweep.by_dataset():
            partitions = (self.partitions[entry.partition] for entry in own.entries if entry.partition)
            largest = max(partitions, key=lambda partition: len(partition.labels))
            cautions = [*largest.cautions, *_adjustments(self.configs[entry.result] for entry in own.entries)]
            cautions += _unreached_limits(own.spec["grid"], own.entries, largest)
            found += [self.sweep.about(own, sentence) for sentence in sentences(cautions)]
        return found

    def missing(self) -> list[Entry]:
        """The configurations that can run and have no stored result."""
        done = store.finished(entry.result for entry in self.sweep.entries)
        return [entry for entry in self.sweep.entries if entry.result not in done and not entry.objection]

    def work(self) -> list[tuple[Config, Partition]]:
        """The missing configurations, each with its partition."""
        entries = (entry for entry in self.missing() if entry.result not in self.lost)
        return [(self.configs[entry.result], self.partitions[entry.partition or ""]) for entry in entries]

    def estimate(self) -> Estimate:
        return estimate(self.work())

    def save(self) -> Sweep:
        """Store the partitions and the sweep. One that is already there keeps its name, notes, spec and date."""
        store.set_author(self.sweep.id, None)  # Whoever asks for it now may not be who made it.
        for partition in self.partitions.values():
            store.save_partition(partition)
        try:
            stored = store.load_sweep(self.sweep.id)
        except InputError:
            stored = None
        sweep = _with_entries_of(stored, self.sweep) if stored else self.sweep
        if sweep != stored:
            store.save_sweep(sweep)
        return sweep


def make_plan(spec: Spec, progress: Progress = no_progress, *, here: bool = True) -> Plan:
    """Read the datasets and work out what to run. Nothing is stored, and no pretrained network is loaded.

    Its sweep is the stored one if the same was asked for before, and otherwise a new one. Unless it is to run `here`,
    memory and installed extras are left for its workers to judge. Raises InputError if no configuration can run.
    """
    plan = _plan_of_several(spec, progress, here) if spec.more_datasets else _new_plan(spec, progress, here)[0]
    sweep = plan.sweep
    if earlier := next((each for each in store.list_sweeps() if _repeats(sweep, each)), None):
        return replace(plan, sweep=_with_entries_of(earlier, sweep))
    return replace(plan, sweep=sweep.model_copy(update={"id": _free_id(sweep)}))


def work_id(entries: Iterable[Entry], select: bool) -> str:
    """The id that sweeps share if they ask for the same results."""
    return content_id(sorted(entry.result for entry in entries), select)


def _repeats(request: Sweep, stored: Sweep) -> bool:
    """Whether it asks for the same results of the same dataset, under the stored sweep's first or present title."""
    titles = (stored.spec["name"], stored.spec["notes"]), (stored.name, stored.notes)
    return (
        request.work == stored.work
        and request.datasets == stored.datasets
        and all(request.spec.get(key) == stored.spec.get(key) for key in ("budget", "baseline", *MEASURE_FIELDS))
        and (request.spec["name"], request.notes) in titles
        and [entry.result for entry in request.entries] == [entry.result for entry in stored.entries]
    )


def _free_id(request: Sweep) -> str:
    """An id for a new sweep. It follows from the request, so that equal ones at once make one sweep."""
    if store.is_damaged_sweep(request.work):  # One of format 1, which gets its links back.
        return request.work
    asked = [entry.result for entry in request.entries], request.datasets, request.spec["name"], request.notes
    candidates = (content_id(request.work, *asked, number) for number in itertools.count())
    return next(identifier for identifier in candidates if not _belongs_to_another(identifier, request))


def _belongs_to_another(identifier: str, request: Sweep) -> bool:
    try:
        return not _repeats(request, store.load_sweep(identifier))
    except InputError as error:
        return store.path_of("sweeps", identifier).exists() and not isinstance(error, store.Damaged)


def _with_entries_of(stored: Sweep, planned: Sweep) -> Sweep:
    """The stored sweep with today's objections, cautions and subgroups, which a mended file may have changed."""
    names = "entries", "cautions", "subgroups", "sections"
    return stored.model_copy(update={name: getattr(planned, name) for name in names})


def _checked_grid(spec: Spec) -> tuple[list[Config], list[int]]:
    """The grid's configurations, and the position of each one's baseline if there is one. No dataset is read."""
    check_environment()
    configs = spec.configs()
    if (size := len(configs) * len(spec.sources)) > MAX_GRID:
        raise InputError(f"This makes {size:,} configurations, and the limit is {MAX_GRID:,}. List fewer values.")
    if len(spec.datasets) > 1 and not all(config.reads_pixels for config in configs):
        remedy = "Run each alone" if spec.more_datasets else "Put both in one table with a split column"
        raise InputError(f"A file of features describes one dataset. {remedy} instead.")
    return configs, baseline_positions(spec.baseline, [config.record() for config in configs]) if spec.baseline else []


def _plan_of_several(spec: Spec, progress: Progress, here: bool) -> Plan:
    """The datasets' plans as one. A dataset that cannot be planned gets a section that says why."""
    _checked_grid(spec)
    plans: list[Plan | None] = []
    planned: list[Planned | str] = []
    for source in spec.sources:
        try:
            plan, results = _new_plan(spec.model_copy(update={"dataset": source, "more_datasets": []}), progress, here)
            plans.append(plan)
            planned.append(Planned(plan.sweep, results))
        except InputError as error:
            plans.append(None)
            planned.append(str(error))
    sections = make_sections(spec.sources, planned)
    used = [plan for plan, section in zip(plans, sections, strict=True) if plan and not section.failure]
    first, *more = (
        plan.sweep.spec["dataset"] if plan else source.model_dump(mode="json")
        for plan, source in zip(plans, spec.sources, strict=True)
    )
    contents, names = joined_contents([plan.sweep for plan in used]), [each.dataset for each in sections]
    work = work_id(contents["entries"], spec.select)
    contents |= {"id": work, "work": work, "dataset": ", ".join(names), "sections": sections, "cautions": None}
    contents["name"] = spec.name or default_name(spec, contents["entries"], names)
    contents["spec"] = used[0].sweep.spec | {"dataset": first, "more_datasets": more}
    return _joined(used[0].sweep.model_copy(update=contents), used)


def _joined(sweep: Sweep, plans: Sequence[Plan]) -> Plan:
    return Plan(
        sweep,
        {key: partition for plan in plans for key, partition in plan.partitions.items()},
        {key: images for plan in plans for key, images in plan.images.items()},
        {key: config for plan in plans for key, config in plan.configs.items()},
    )


def _new_plan(spec: Spec, progress: Progress, here: bool = True) -> tuple[Plan, list[str]]:
    """The plan for one dataset, and the id of its result at each point of the grid."""
    configs, baselines = _checked_grid(spec)
    dataset = check_sources(
        load_for_testing(spec.dataset, spec.test, lambda each: load_dataset(each, progress)), configs
    )
    search = plan_search(spec, dataset) if spec.budget else Search(spec, configs, None)
    items = len(set(dataset.items))
    # A limit that leaves nothing out is none. Kept, it would be charted as that many items.
    configs = [replace(each, limit=None) if (each.limit or 0) > items else each for each in search.configs]
    by_limit: dict[int | None, Partition | str] = {}
    images = {}
    for limit in dict.fromkeys(config.limit for config in configs):
        try:
            partition, drawn = make_partition(dataset, search.spec, limit)
            by_limit[limit], images[partition.id] = partition, drawn
        except InputError as error:
            by_limit[limit] = str(error)
    # Settings that "auto" turns out to equal make one configuration.
    points = [_settled(config, by_limit[config.limit]) for config in configs]
    made = {config: make_entry(config, by_limit[config.limit], here) for config in dict.fromkeys(points)}
    for config, baseline in zip(points, map(points.__getitem__, baselines), strict=False):
        if config != baseline:
            made[config] = made[config].model_copy(update={"baseline": made[baseline].result})
    configs, entries = list(made), list(made.values())
    if all(entry.objection for entry in entries):
        raise InputError(entries[0].objection)
    partitions = {each.id: each for each in by_limit.values() if isinstance(each, Partition)}
    for partition in partitions.values():
        check_operating_point(OperatingPoint.of(dict(spec)), partition)
    work = work_id(entries, spec.select)
    notes, largest = next(iter(partitions.values())).notes, max(partitions.values(), key=lambda each: len(each.labels))
    sweep = Sweep(
        id=work,  # Until the caller gives it its own.
        work=work,
        name=spec.name or default_name(spec, entries, [dataset.name]),
        notes=spec.notes,
        dataset=dataset.name,
        spec=pinned(spec).model_dump(mode="json"),
        entries=entries,
        plugins={name: digest for config in configs for name, digest in config.plugins().items()},
        cautions=[*notes, *_adjustments(configs), *_unreached_limits(spec.grid, entries, largest)],
        next_budget=search.next_budget,
        subgroups={key: find_subgroups(dataset, own, spec.by) for key, own in images.items()} if spec.by else {},
        created=datetime.now(UTC).isoformat(),
    )
    plan = Plan(sweep, partitions, images, {entry.result: config for config, entry in made.items()})
    return plan, [made[config].result for config in points]


def _adjustments(configs: Iterable[Config]) -> list[Caution]:
    return list(dict.fromkeys(note for config in configs for note in config.adjustments()))


def _unreached_limits(grid: Mapping[str, Sequence[Any]], entries: Sequence[Entry], largest: Partition) -> list[Caution]:
    """A note for each limit that was dropped for being above the dataset's size."""
    items, kept = len(set(largest.items.tolist())), {entry.config["limit"] for entry in entries}
    return [
        Caution(f"The limit of {limit:,} is above the dataset's {items:,} items, so all of them are used")
        for limit in grid.get("limit", ())
        if None in kept and limit not in kept
    ]


def _settled(config: Config, partition: Partition | str) -> Config:
    return config if isinstance(partition, str) else config.settled(partition)


def obstacle(sweep: Sweep) -> str | None:
    """Why a stored sweep can never be continued here, if that is known without reading its images."""
    if sweep.engine != ENGINE_VERSION:
        return (
            "This sweep cannot be continued: another release of BOSSA Lab began it, whose methods give other numbers. "
            "Its finished results are kept. Use “Edit a copy”, or repeat its command, to run it as a new sweep."
        )
    if not sweep.has_sources:
        return (
            f"This sweep was imported, and the files of {sweep.dataset} did not come with it. "
            "Run its settings on your own copy of them; finished results are not computed again."
        )
    if all(is_removed(each["source"]) for each in sweep.sources):
        return f"This sweep cannot be continued, since {sweep.dataset} has been removed. Its finished results are kept."
    return None


def plan_again(sweep: Sweep, progress: Progress = no_progress) -> Plan:
    """The plan of a stored sweep, which finds its images. Raises InputError if it can no longer be reproduced."""
    if reason := obstacle(sweep):
        raise InputError(reason)
    require_plugins(sweep.plugins, "This sweep")
    if sweep.sections:
        return _several_again(sweep, progress)
    plan, _ = _new_plan(make_spec(sweep.spec), progress)
    if plan.sweep.work != sweep.work:
        raise InputError(
            f"The files of {sweep.dataset}, or BOSSA Lab's methods, have changed since this sweep began. "
            "Its finished results are kept. Run it again as a new sweep."
        )
    return replace(plan, sweep=_with_entries_of(sweep, plan.sweep))


def _several_again(sweep: Sweep, progress: Progress) -> Plan:
    """The plan of the datasets that are still as they were. What is missing on the others will fail."""
    plans, sweeps = [], []
    lost: dict[str, str] = {}
    for own in sweep.by_dataset():
        try:
            plans.append(plan_again(own, progress))
            sweeps.append(plans[-1].sweep)
        except InputError as error:
            sweeps.append(own)
            lost |= dict.fromkeys((entry.result for entry in own.entries), str(error))
    return replace(_joined(sweep.model_copy(update=joined_contents(sweeps)), plans), lost=lost)


def pinned(spec: Spec) -> Spec:
    """The spec with sources that mean the same to a worker, or to a later run started in another folder."""
    return spec.model_copy(update=renamed(spec.model_dump(), absolute_name)).with_datasets(resolve_spec)


def machine_objection(config: Config, partition: Partition, memory: float) -> str | None:
    """Why this machine cannot run the configuration in `memory` bytes, if it cannot."""
    networks = filter(None, (channel.extractor.method.source for channel in config.channels))
    objections = *(network.objection() for network in networks), memory_objection(config, partition, memory)
    return next(filter(None, objections), None)


def make_entry(config: Config, partition: Partition | str, here: bool = True) -> Entry:
    """A configuration's entry in a sweep. In place of a partition comes the reason that none could be made."""
    if isinstance(partition, str):
        identifier = content_id(partition, config.identity())
        return Entry(result=identifier, partition=None, config=config.record(), objection=partition)
    objections = [channel.objection() for channel in config.channels]
    objections += [size_objection(channel.extractor, partition) for channel in config.channels]
    if config.corrupt != CLEAN and not config.reads_pixels:
        objections.append("Features from a file are fixed, so their test images cannot be corrupted.")
    if config.shots and config.shots > partition.most_shots[0]:
        most, name = partition.most_shots
        objections.append(
            f"The class {name!r} has only {most:,} training item{'s' * (most != 1)}, too few for {config.shots:,} "
            f"shots. Use {most:,} or fewer, or all."
        )
    if here:
        objections.append(machine_objection(config, partition, usable_memory()))
    identifier = content_id(ENGINE_VERSION, partition.id, config.identity())
    objection = next(filter(None, objections), None)
    return Entry(result=identifier, partition=partition.id, config=config.record(), objection=objection)
