"""A sweep with its partitions and results as one zip, which opens on another machine without the images."""

import contextlib
import dataclasses
import io
import json
import threading
import zipfile
import zlib
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import NamedTuple

from pydantic import TypeAdapter, ValidationError

from bossa_core.datasets.layouts.archives import open_zip
from bossa_core.datasets.limits import check_bytes
from bossa_core.errors import InputError
from bossa_core.experiments.spec import load_preset, preset_names
from bossa_core.export import bundle_checks as checks
from bossa_core.export.privacy import shared_partition, shared_reasons, shared_subgroups, without_source
from bossa_core.export.thumbnails import pack_thumbnails, thumbnails
from bossa_core.results import store
from bossa_core.results.decision_values import DecisionValues
from bossa_core.results.migrations import upgraded
from bossa_core.results.partition import Partition
from bossa_core.results.records import FORMAT, Entry, Result, Sweep
from bossa_core.storage.files import DAMAGE, is_whole_zip, unpack_arrays, write_atomically

MAX_BUNDLE_BYTES = 2_000_000_000
MAX_UNPACKED_BYTES = 4_000_000_000
_WRITERS = 8  # Storing mostly waits for the disk to confirm each file.
_INDEX = "bundle.json"


class Imported(NamedTuple):
    """An imported sweep, and how many of its results were not here before."""

    sweep: Sweep
    new_results: int


class _Contents(NamedTuple):
    sweep: Sweep
    failures: dict[str, str]
    partitions: dict[str, Partition]
    results: list[Result]
    illustrated: list[str]  # The partitions that have thumbnails.


def partitions_of(sweep: Sweep) -> list[Partition]:
    """The sweep's partitions, each with the notes about that sweep's files."""
    return [store.partition_of(sweep, identifier) for identifier in _partition_ids(sweep)]


def _partition_ids(sweep: Sweep) -> list[str]:
    return list(dict.fromkeys(entry.partition for entry in sweep.entries if entry.partition))


def export_bundle(sweep: Sweep, *, names: bool = False, images: bool = False) -> bytes:
    """The sweep as a zip. With `names` it holds file names, and with `images` a thumbnail of each image."""
    # Results travel as they are stored, and not at this sweep's threshold, since other sweeps may share them.
    partitions, results = partitions_of(sweep), store.finished(entry.result for entry in sweep.entries).values()
    reasons = store.failures_of(sweep) | {entry.result: entry.objection for entry in sweep.entries if entry.objection}
    reasons = shared_reasons(reasons, partitions, names=names)
    entries = [e.model_copy(update={"objection": reasons[e.result]}) if e.objection else e for e in sweep.entries]
    index = {
        "format": FORMAT,
        "sweep": _shared_sweep(shared_subgroups(sweep, names=names), entries).model_dump(mode="json"),
        "results": [result.id for result in results],
        "failures": {e.result: reasons[e.result] for e in sweep.entries if e.result in reasons and not e.objection},
        "thumbnails": [partition.id for partition in partitions] if images else [],
    }
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:  # Only the text is worth compressing.
        archive.writestr(_INDEX, json.dumps(index), zipfile.ZIP_DEFLATED)
        for partition in partitions:
            shared = shared_partition(partition, names=names)
            archive.writestr(f"studies/{partition.id}.npz", store.pack_partition(shared))
            if images:
                pictures = thumbnails(sweep, partition, range(len(partition.labels)))
                archive.writestr(f"thumbnails/{partition.id}.npz", pack_thumbnails(pictures))
        for result in results:
            archive.writestr(f"results/{result.id}.json", result.model_dump_json(), zipfile.ZIP_DEFLATED)
            archive.writestr(f"results/{result.id}.npz", store.path_of("results", result.id, ".npz").read_bytes())
            check_bytes(buffer.tell(), MAX_BUNDLE_BYTES, "Only part of this sweep's bundle already")
    return buffer.getvalue()


def _shared_sweep(sweep: Sweep, entries: list[Entry]) -> Sweep:
    """The sweep without its path and former title. A preset's name stays, since Papers finds its runs by it."""
    public = {"", *(load_preset(preset).name for preset in preset_names())}
    name = sweep.spec["name"] if sweep.spec["name"] in public else sweep.name
    spec = sweep.spec | {"name": name, "notes": sweep.notes}
    return without_source(sweep.model_copy(update={"spec": spec, "entries": entries}))


def import_bundle(source: bytes | Path, name: str = "The bundle") -> Imported:
    """Check a bundle whole, and then store it. What is already here stays as it is, unless damaged."""
    if isinstance(source, Path) and source.exists() and not source.is_file():
        raise InputError(f"{source} is not a file. Give the zip that `bossa-lab export` wrote.")
    check_bytes(len(source) if isinstance(source, bytes) else source.stat().st_size, MAX_BUNDLE_BYTES, name)
    file = io.BytesIO(source) if isinstance(source, bytes) else source.open("rb")
    with file, open_zip(file, name) as archive:
        check_bytes(sum(each.file_size for each in archive.infolist()), MAX_UNPACKED_BYTES, f"Unpacked, {name}")
        if _INDEX not in archive.namelist():
            raise InputError(f"{name} is cut off or is not a BOSSA Lab bundle: it has no {_INDEX}.")
        return _store(_checked(archive, name), archive)


def _checked(archive: zipfile.ZipFile, name: str) -> _Contents:
    @contextlib.contextmanager
    def reading(member: str) -> Iterator[bytes]:
        try:
            checks.require(member in archive.NameToInfo, "it is missing")
            check_bytes(archive.getinfo(member).file_size, checks.MAX_PART_BYTES, "it")
            yield archive.read(member)
        except (*DAMAGE, OSError, MemoryError) as error:
            raise InputError(f"{name} was refused, and nothing was imported. In {member}: {_cause(error)}.") from error

    with reading(_INDEX) as content:
        index = upgraded("bundle", json.loads(content), "it")
        sweep = without_source(checks.checked_sweep(index["sweep"]))
        checks.require((_local_sweep(sweep) or sweep).work == sweep.work, "another sweep here has its id")
        entries = {entry.result: entry for entry in sweep.entries}
        failures = TypeAdapter(dict[str, str]).validate_python(index["failures"])
        wanted = _partition_ids(sweep)
        checks.require({*index["results"], *failures} <= entries.keys(), "it lists results that are not the sweep's")
        checks.require({*index["thumbnails"]} <= {*wanted}, "it lists partitions that are not the sweep's")
    partitions, results = {}, []
    for identifier in wanted:
        with reading(f"studies/{identifier}.npz") as content:
            partitions[identifier] = partition = checks.checked_partition(content, identifier)
            checks.check_subgroups(sweep, partition)
            checks.check_same_partition(partition, _local_partition(partition))
        if identifier in index["thumbnails"]:
            with reading(f"thumbnails/{identifier}.npz") as content:
                checks.check_thumbnails(content, partition)
    for identifier in dict.fromkeys(index["results"]):
        with reading(f"results/{identifier}.json") as content:
            partition = partitions[entries[identifier].partition or ""]
            results.append(checks.checked_result(content, entries[identifier], partition))
        with reading(f"results/{identifier}.npz") as content:
            checks.check_values(content, partition)
    return _Contents(_with_notes(sweep, partitions), failures, partitions, results, index["thumbnails"])


def _with_notes(sweep: Sweep, partitions: dict[str, Partition]) -> Sweep:
    """The sweep with each dataset's cautions, which travelled in its partitions."""
    notes = {own.dataset: partitions[_partition_ids(own)[0]].notes for own in sweep.by_dataset()}
    sections = [section.model_copy(update={"cautions": notes.get(section.dataset)}) for section in sweep.sections]
    return sweep.model_copy(update={"sections": sections} if sections else {"cautions": notes[sweep.dataset]})


def _cause(error: Exception) -> str:
    if isinstance(error, ValidationError):
        first = error.errors()[0]
        return f"{'.'.join(map(str, first['loc'])) or 'a value'} is wrong ({first['msg']})"
    if isinstance(error, zipfile.BadZipFile | zlib.error | EOFError | json.JSONDecodeError | UnicodeError):
        return "it is damaged"
    if isinstance(error, KeyError):
        return f"{str(error)[:60]} is missing"
    return str(error)[:300].rstrip(".") if isinstance(error, ValueError) else "it does not have the expected form"


def _local_sweep(sweep: Sweep) -> Sweep | None:
    """The stored sweep with this one's id. None if it is missing or damaged."""
    with contextlib.suppress(store.Damaged):
        if store.path_of("sweeps", sweep.id).exists():
            return store.load_sweep(sweep.id)
    return None


def _local_partition(partition: Partition) -> Partition:
    """The stored partition with this one's id, or this one if none can be read."""
    with contextlib.suppress(InputError):
        return store.load_partition(partition.id)
    return partition


def _store(contents: _Contents, archive: zipfile.ZipFile) -> Imported:
    """Store checked contents. The sweep goes last, so that an import that was cut short can be repeated."""
    for partition in contents.partitions.values():
        local = _local_partition(partition)
        store.save_partition(dataclasses.replace(local, names=local.names or partition.names, leaks=partition.leaks))
        path = store.path_of("thumbnails", partition.id, ".npz")
        if partition.id in contents.illustrated and not is_whole_zip(path):
            write_atomically(path, archive.read(f"thumbnails/{partition.id}.npz"))
    present = store.finished(entry.result for entry in contents.sweep.entries)
    new = [result for result in contents.results if result.id not in present]

    def save(result: Result) -> None:
        with reading:
            content = archive.read(f"results/{result.id}.npz")
        store.save_result(result, DecisionValues(**unpack_arrays(content)))

    reading = threading.Lock()
    with ThreadPoolExecutor(_WRITERS) as pool:
        list(pool.map(save, new))
    if here := _local_sweep(contents.sweep):
        if not here.has_sources and any(note.names for each in contents.partitions.values() for note in each.notes):
            store.save_sweep(here := _with_notes(here, contents.partitions))
        return Imported(here, len(new))
    for identifier in contents.failures.keys() - present.keys() - {result.id for result in new}:
        store.save_failure(identifier, contents.failures[identifier])
    store.save_sweep(contents.sweep)
    return Imported(contents.sweep, len(new))
