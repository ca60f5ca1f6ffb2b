"""Results, partitions and sweeps on disk. They are the user's data: written atomically, and never evicted."""

import contextlib
import dataclasses
import functools
import json
import os
import re
from collections.abc import Callable, Collection, Iterable
from datetime import datetime
from pathlib import Path
from typing import Any

import numpy as np
from pydantic import TypeAdapter

from bossa_core.datasets.dataset import Caution
from bossa_core.errors import InputError
from bossa_core.evaluation.metrics.registry import METRICS
from bossa_core.evaluation.predictions import Predictions
from bossa_core.evaluation.thresholds import USUAL_POINT, OperatingPoint
from bossa_core.results.decision_values import DecisionValues, fold_predictions, metric_versions, remeasured
from bossa_core.results.migrations import upgraded
from bossa_core.results.partition import Partition
from bossa_core.results.records import FORMAT, Result, Sweep
from bossa_core.storage.files import (
    DAMAGE,
    array_to_json,
    content_id,
    is_whole_zip,
    json_to_array,
    pack_arrays,
    remove,
    unpack_arrays,
    when_free,
    write_atomically,
)
from bossa_core.storage.places import data_folder

_CAUTIONS = TypeAdapter(list[Caution])
_CAUTION_FIELDS = ("leaks", "notes")
_ID = "[0-9a-f]{20}"


class Damaged(InputError):
    """The error for a stored file that exists and cannot be read."""


def path_of(kind: str, identifier: str, suffix: str = ".json") -> Path:
    """The path of a stored file. The id is checked first, because ids arrive in links."""
    if not re.fullmatch(_ID, identifier):
        raise InputError(f"{identifier[:40]!r} is not the id of any stored {kind.removesuffix('s')}.")
    return data_folder() / kind / f"{identifier}{suffix}"


def save_result(result: Result, values: DecisionValues) -> None:
    # The summary goes last, so a result that can be seen is whole.
    write_atomically(path_of("results", result.id, ".npz"), pack_arrays(values._asdict()))
    write_atomically(path_of("results", result.id), result.model_dump_json().encode())
    clear_failures([result.id])


def load_result(identifier: str, point: OperatingPoint = USUAL_POINT) -> Result:
    """The result, with any metric that was added or changed since it was stored computed from its decision values."""
    return _load(path_of("results", identifier), "result", point)


def load_scores(identifier: str) -> np.ndarray:
    """Decision values of shape (test rows, classes), in the order of `Partition.test_rows`."""
    return load_values(identifier).scores


def load_values(identifier: str) -> DecisionValues:
    """A result's decision values on test and validation images."""
    return _read(path_of("results", identifier, ".npz"), "score file")


def predictions_of(result: Result) -> list[Predictions]:
    """Each fold's test predictions, calibrated, and at the result's operating point."""
    partition = load_partition(result.partition)
    folds = load_values(result.id).by_fold(partition)
    return [fold_predictions(partition, *fold, result.operating_point)[0] for fold in folds]


def finished(identifiers: Iterable[str], point: OperatingPoint = USUAL_POINT) -> dict[str, Result]:
    """By id, the results that are stored whole. A damaged one counts as missing, and so is computed again."""
    found = {}
    for identifier in _present(identifiers):
        with contextlib.suppress(InputError):
            found[identifier] = _whole_result(identifier, point)
    return found


def damage_of(sweep: Sweep, done: Collection[str]) -> list[str]:
    """Why each of the sweep's unreadable partitions and results cannot be read. `done` are known to be whole."""
    partitions = filter(None, dict.fromkeys(entry.partition for entry in sweep.entries))
    suspects = _present(entry.result for entry in sweep.entries if entry.result not in done)
    problems = []
    checks: list[tuple[Callable[[str], object], str]] = [(load_partition, each) for each in partitions]
    for check, identifier in checks + [(_whole_result, each) for each in suspects]:
        try:
            check(identifier)
        except InputError as error:
            problems.append(str(error))
    return problems


def _whole_result(identifier: str, point: OperatingPoint = USUAL_POINT) -> Result:
    result = load_result(identifier, point)
    if not is_whole_zip(path := path_of("results", identifier, ".npz")):
        raise _damaged(path, "score file")
    return result


def _present(results: Iterable[str]) -> list[str]:
    """The ids of the results that have a summary file, whole or not."""
    if len(wanted := list(results)) <= 50:
        return [result for result in wanted if path_of("results", result).exists()]
    names = _names_in("results")
    return [result for result in wanted if f"{result}.json" in names]


def results_of(sweep: Sweep) -> list[Result]:
    """The sweep's finished results, in its order and at its operating point."""
    return list(finished((entry.result for entry in sweep.entries), OperatingPoint.of(sweep.spec)).values())


def save_failure(identifier: str, reason: str) -> None:
    write_atomically(path_of("failures", identifier, ".txt"), reason.encode())


def failures_of(sweep: Sweep) -> dict[str, str]:
    """The reason for each configuration that failed, by result id."""
    present, reasons = _names_in("failures"), {}
    for entry in sweep.entries:
        if entry.objection and not path_of("results", entry.result).exists():
            reasons[entry.result] = entry.objection
        elif f"{entry.result}.txt" in present:
            with contextlib.suppress(FileNotFoundError, UnicodeError):  # Without its reason it is tried again.
                reasons[entry.result] = when_free(path_of("failures", entry.result, ".txt").read_text, "utf-8")
    return reasons


def clear_failures(identifiers: Iterable[str]) -> None:
    for identifier in identifiers:
        remove(path_of("failures", identifier, ".txt"))


def pack_partition(partition: Partition) -> bytes:
    """The partition as the bytes of an .npz file."""
    fields = {field.name: getattr(partition, field.name) for field in dataclasses.fields(partition)}
    arrays = {name: fields.pop(name) for name, value in list(fields.items()) if isinstance(value, np.ndarray)}
    fields |= {name: _CAUTIONS.dump_python(fields[name]) for name in _CAUTION_FIELDS}
    return pack_arrays(arrays | {"json": json_to_array({"format": FORMAT, **fields})}, compress=True)


def unpack_partition(content: bytes) -> Partition:
    """The partition in the bytes of an .npz file of any format."""
    arrays = unpack_arrays(content)
    fields = upgraded("partition", array_to_json(arrays.pop("json")), "The partition")
    del fields["format"]
    fields |= {name: _CAUTIONS.validate_python(fields[name]) for name in _CAUTION_FIELDS}
    fields |= arrays
    return Partition(**fields)


def save_partition(partition: Partition) -> None:
    """Store the partition. It keeps the leaks already stored, and the notes, since format 1 has them nowhere else."""
    with contextlib.suppress(InputError):
        stored = load_partition(partition.id)
        named_last = sorted([*stored.leaks, *partition.leaks], key=lambda leak: bool(leak.names))
        leaks = list({leak.fact: leak for leak in named_last}.values())
        partition = dataclasses.replace(partition, leaks=leaks, notes=stored.notes)
    write_atomically(path_of("studies", partition.id, ".npz"), pack_partition(partition))


def load_partition(identifier: str) -> Partition:
    return _load(path_of("studies", identifier, ".npz"), "partition")


def partition_of(sweep: Sweep, identifier: str) -> Partition:
    """One of the sweep's partitions, with that sweep's name for the dataset and its notes about the files."""
    partition = load_partition(identifier)
    own = sweep.with_partition(identifier)
    notes = partition.notes if own.cautions is None else own.cautions
    if (own.dataset, notes) == (partition.dataset, partition.notes):
        return partition
    return dataclasses.replace(partition, dataset=own.dataset, notes=notes)


def save_sweep(sweep: Sweep) -> None:
    """Store the sweep. A damaged file in its place is set aside, since its notes may still be legible."""
    if is_damaged_sweep(sweep.id):
        set_sweep_aside(sweep.id)
    write_atomically(path_of("sweeps", sweep.id), sweep.model_dump_json().encode())


def set_author(identifier: str, author: str | None) -> None:
    """Note the one viewer who has asked for a sweep, or with None that it is not one viewer's alone."""
    if author:
        write_atomically(path_of("authors", identifier, ".txt"), content_id(author).encode())
    elif path_of("authors", identifier, ".txt").exists():
        remove(path_of("authors", identifier, ".txt"))


def is_author(identifier: str, author: str) -> bool:
    with contextlib.suppress(OSError):
        return when_free(path_of("authors", identifier, ".txt").read_bytes) == content_id(author).encode()
    return False


def load_sweep(identifier: str) -> Sweep:
    return _load(path_of("sweeps", identifier), "sweep")


def is_damaged_sweep(identifier: str) -> bool:
    try:
        load_sweep(identifier)
    except InputError as error:
        return isinstance(error, Damaged)
    return False


def set_sweep_aside(identifier: str) -> None:
    """Take a sweep that cannot be read off the list. Its file is only renamed, and its results stay."""
    path = path_of("sweeps", identifier)
    try:
        when_free(path.replace, path.with_suffix(".damaged"))
    except FileNotFoundError:
        return
    except OSError as error:
        raise InputError(f"Cannot rename {path}: {error.strerror}.") from error


def list_sweeps() -> list[Sweep]:
    """The stored sweeps that can be read, newest first."""
    return sorted(_read_sweeps()[0], key=lambda sweep: sweep.created, reverse=True)


def unreadable_sweeps() -> dict[str, InputError]:
    """By id, the error of each sweep that cannot be read: it is `Damaged`, or a later release wrote it."""
    return _read_sweeps()[1]


def _read_sweeps() -> tuple[list[Sweep], dict[str, InputError]]:
    sweeps, problems = [], {}
    for name in sorted(_names_in("sweeps")):
        if stored := re.fullmatch(rf"({_ID})\.json", name):
            try:
                sweeps.append(load_sweep(stored[1]))
            except InputError as error:
                if path_of("sweeps", stored[1]).exists():  # Or it was deleted just now.
                    problems[stored[1]] = error
    return sweeps, problems


def find_sweep(text: str) -> Sweep:
    """The stored sweep with this name, this id, or an id that begins so."""
    sweeps = list_sweeps()
    named = [sweep for sweep in sweeps if sweep.name == text]
    found = named or [sweep for sweep in sweeps if sweep.id.startswith(text)]
    if len(found) > 1:
        raise InputError(
            f"{text!r} fits {len(found)} sweeps. Give one of these ids: {', '.join(s.id for s in found[:8])}."
        )
    if not found:
        unreadable = (error for identifier, error in unreadable_sweeps().items() if identifier.startswith(text))
        raise next(unreadable, InputError(f"There is no sweep {text!r}. `bossa-lab list` shows them all."))
    return found[0]


def delete_sweep(identifier: str) -> None:
    """Delete a sweep with the results and partitions that no other uses. They stay while any sweep is unreadable."""
    entries = load_sweep(identifier).entries
    remove(path_of("sweeps", identifier))
    set_author(identifier, None)
    sweeps, unreadable = _read_sweeps()
    if unreadable:
        return
    others = [entry for sweep in sweeps for entry in sweep.entries]
    for result in {entry.result for entry in entries} - {entry.result for entry in others}:
        for kind, suffix in (("results", ".json"), ("results", ".npz"), ("failures", ".txt")):
            remove(path_of(kind, result, suffix))
    for partition in filter(None, {entry.partition for entry in entries} - {entry.partition for entry in others}):
        for kind in ("studies", "thumbnails"):
            remove(path_of(kind, partition, ".npz"))


def _names_in(kind: str) -> set[str]:
    try:
        return set(os.listdir(data_folder() / kind))  # noqa: PTH208 (several times faster, and pages poll this)
    except FileNotFoundError, NotADirectoryError:
        return set()


def _load(path: Path, what: str, point: OperatingPoint = USUAL_POINT) -> Any:
    try:
        status = path.stat()
    except OSError:
        raise InputError(f"There is no {what} {path.stem} here. If it was made elsewhere, import its bundle.") from None
    return _remembered(path, what, point, status.st_mtime_ns, status.st_size, METRICS.revision)


@functools.lru_cache(maxsize=20_000)
def _remembered(path: Path, what: str, point: OperatingPoint, *version: int) -> Any:
    record = _read(path, what)
    if what == "result" and not (
        point == record.operating_point and record.metrics.items() >= metric_versions().items()
    ):
        return remeasured(record, load_partition(record.partition), load_values(record.id), point)
    return record


def _read(path: Path, what: str) -> Any:
    try:
        content = when_free(path.read_bytes)
        if what == "score file":
            return DecisionValues(**unpack_arrays(content))
        if what == "partition":
            return unpack_partition(content)
        fields = upgraded(what, json.loads(content), f"The {what} {path.stem}")
        record = (Result if what == "result" else Sweep).model_validate(fields)
        datetime.fromisoformat(record.created)
        if record.id != path.stem or (isinstance(record, Sweep) and not _has_whole_spec(record)):
            raise ValueError("it does not hold the record that it should")
        return record
    except InputError:
        raise
    except (OSError, *DAMAGE) as error:
        raise _damaged(path, what) from error


def _has_whole_spec(sweep: Sweep) -> bool:
    """Whether the spec has its keys. Values are not checked, so a sweep opens even where its pooling is missing."""
    return (
        sweep.spec.keys() >= {"name", "notes", "grid", "channels", "dataset"}
        and all("source" in each for each in sweep.datasets.values())
        and len(sweep.sources) == max(len(sweep.sections), 1)
    )


def _damaged(path: Path, what: str) -> Damaged:
    return Damaged(f"The {what} {path.parent.name}/{path.name} is damaged or cannot be read.")
