"""Results, studies and sweeps on disk. They are the user's data: written atomically, and never evicted."""

import contextlib
import dataclasses
import functools
import json
import os
import re
from collections.abc import Iterable
from pathlib import Path
from typing import Any
from zipfile import BadZipFile

import numpy as np

from bossa_core.errors import InputError
from bossa_core.experiments.migrations import upgraded
from bossa_core.experiments.records import FORMAT, Result, Sweep
from bossa_core.experiments.study import Study
from bossa_core.storage.files import (
    array_to_json,
    json_to_array,
    pack_arrays,
    remove,
    unpack_arrays,
    when_free,
    write_atomically,
)
from bossa_core.storage.places import data_folder

_DAMAGE = (ValueError, KeyError, TypeError, EOFError, BadZipFile)


def path_of(kind: str, identifier: str, suffix: str = ".json") -> Path:
    """Ids arrive in links, so they are checked before they become part of a path."""
    if not re.fullmatch("[0-9a-f]{20}", identifier):
        raise InputError(f"{identifier[:40]!r} is not the id of any stored {kind.removesuffix('s')}.")
    return data_folder() / kind / f"{identifier}{suffix}"


def save_result(result: Result, scores: np.ndarray) -> None:
    # The summary goes last, so a result that can be seen is whole.
    write_atomically(path_of("results", result.id, ".npz"), pack_arrays({"scores": scores}))
    write_atomically(path_of("results", result.id), result.model_dump_json().encode())
    clear_failures([result.id])


def load_result(identifier: str) -> Result:
    return _load(path_of("results", identifier), "result")


def load_scores(identifier: str) -> np.ndarray:
    """Decision values of shape (test rows, classes), in the order of `Study.test_rows`."""
    try:
        return _read(path_of("results", identifier, ".npz"), "scores")
    except InputError as error:
        if isinstance(error.__cause__, (FileNotFoundError, *_DAMAGE)):
            # With its summary set aside the result counts as missing, so resuming its sweep computes it again.
            with contextlib.suppress(OSError):
                path_of("results", identifier).replace(path_of("results", identifier, ".damaged"))
        raise InputError(f"{error} Run its sweep again.") from error


def finished(identifiers: Iterable[str]) -> dict[str, Result]:
    """Those of the results that are stored. A damaged one counts as missing, and so is computed again."""
    wanted, found = list(identifiers), {}
    present = _names_in("results") if len(wanted) > 50 else None
    for identifier in wanted:
        if present is None or f"{identifier}.json" in present:
            with contextlib.suppress(InputError):
                found[identifier] = load_result(identifier)
    return found


def results_of(sweep: Sweep) -> list[Result]:
    return list(finished(entry.result for entry in sweep.entries).values())


def save_failure(identifier: str, reason: str) -> None:
    write_atomically(path_of("failures", identifier, ".txt"), reason.encode())


def failures_of(sweep: Sweep) -> dict[str, str]:
    """The reason for each configuration that failed, by result id."""
    present, reasons = _names_in("failures"), {}
    for entry in sweep.entries:
        if entry.objection and not path_of("results", entry.result).exists():
            reasons[entry.result] = entry.objection
        elif f"{entry.result}.txt" in present:
            with contextlib.suppress(FileNotFoundError):
                reasons[entry.result] = when_free(path_of("failures", entry.result, ".txt").read_text, "utf-8")
    return reasons


def clear_failures(identifiers: Iterable[str]) -> None:
    for identifier in identifiers:
        remove(path_of("failures", identifier, ".txt"))


def pack_study(study: Study) -> bytes:
    fields = {field.name: getattr(study, field.name) for field in dataclasses.fields(study)}
    arrays = {name: fields.pop(name) for name, value in list(fields.items()) if isinstance(value, np.ndarray)}
    return pack_arrays(arrays | {"json": json_to_array({"format": FORMAT, **fields})}, compress=True)


def unpack_study(content: bytes) -> Study:
    arrays = unpack_arrays(content)
    fields = upgraded("study", array_to_json(arrays.pop("json")), "The study")
    del fields["format"]
    return Study(**fields | arrays)


def save_study(study: Study) -> None:
    write_atomically(path_of("studies", study.id, ".npz"), pack_study(study))


def load_study(identifier: str) -> Study:
    return _load(path_of("studies", identifier, ".npz"), "study")


def save_sweep(sweep: Sweep) -> None:
    write_atomically(path_of("sweeps", sweep.id), sweep.model_dump_json().encode())


def load_sweep(identifier: str) -> Sweep:
    return _load(path_of("sweeps", identifier), "sweep")


def list_sweeps() -> list[Sweep]:
    """Newest first."""
    sweeps = []
    for name in _names_in("sweeps"):
        with contextlib.suppress(InputError):
            sweeps.append(load_sweep(name.removesuffix(".json")))
    return sorted(sweeps, key=lambda sweep: sweep.created, reverse=True)


def find_sweep(text: str) -> Sweep:
    """By its id, the start of its id, or its name."""
    sweeps = list_sweeps()
    found = [sweep for sweep in sweeps if sweep.name == text] or [
        sweep for sweep in sweeps if sweep.id.startswith(text)
    ]
    if len(found) > 1:
        raise InputError(
            f"{text!r} fits {len(found)} sweeps. Give one of these ids: {', '.join(s.id for s in found[:8])}."
        )
    if not found:
        raise InputError(f"There is no sweep {text!r}. `bossa-lab list` shows them all.")
    return found[0]


def delete_sweep(identifier: str) -> None:
    """Also deletes the results and studies that no other sweep uses."""
    entries = load_sweep(identifier).entries
    remove(path_of("sweeps", identifier))
    others = [entry for sweep in list_sweeps() for entry in sweep.entries]
    for result in {entry.result for entry in entries} - {entry.result for entry in others}:
        for path in (
            path_of("results", result),
            path_of("results", result, ".npz"),
            path_of("failures", result, ".txt"),
        ):
            remove(path)
    for study in {entry.study for entry in entries} - {entry.study for entry in others}:
        if study:
            remove(path_of("studies", study, ".npz"))
            remove(path_of("thumbnails", study, ".npz"))


def _names_in(kind: str) -> set[str]:
    try:
        return set(os.listdir(data_folder() / kind))  # noqa: PTH208 (several times faster, and pages poll this)
    except (FileNotFoundError, NotADirectoryError):
        return set()


def _load(path: Path, what: str) -> Any:
    try:
        status = path.stat()
    except OSError:
        raise InputError(f"There is no {what} {path.stem} here. If it was made elsewhere, import its bundle.") from None
    return _remembered(path, what, status.st_mtime_ns, status.st_size)


@functools.lru_cache(maxsize=20_000)
def _remembered(path: Path, what: str, *version: int) -> Any:
    return _read(path, what)


def _read(path: Path, what: str) -> Any:
    try:
        content = when_free(path.read_bytes)
        if what == "scores":
            return unpack_arrays(content)["scores"]
        if what == "study":
            return unpack_study(content)
        fields = upgraded(what, json.loads(content), f"The {what} {path.stem}")
        return (Result if what == "result" else Sweep).model_validate(fields)
    except InputError:
        raise
    except (OSError, *_DAMAGE) as error:
        raise InputError(f"The stored {what} {path.stem} is damaged or cannot be read.") from error
