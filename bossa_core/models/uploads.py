"""A model's answers for uploaded images and zips of them. Nothing is written to the disk."""

import contextlib
import io
import math
import time
from collections.abc import Callable, Iterable
from typing import NamedTuple

from bossa_core.datasets import limits
from bossa_core.datasets.dataset import Skipped
from bossa_core.datasets.layouts.archives import members_in_memory, open_zip
from bossa_core.datasets.layouts.listing import clean_name
from bossa_core.errors import InputError
from bossa_core.models.model import Answer, Model
from bossa_core.progress import Progress, no_progress
from bossa_core.threads import parallel_map

_AT_ONCE = 8


class BatchLimits(NamedTuple):
    """How much one batch may hold and take."""

    files: int = limits.MAX_FILES
    unpacked_bytes: int = limits.MAX_UNPACKED_BYTES
    seconds: float = math.inf


class Batch(NamedTuple):
    """The answers by file name, and the files that have none."""

    answers: dict[str, Answer]
    skipped: list[Skipped]


class _File(NamedTuple):
    name: str
    size: int
    read: Callable[[], bytes]


def is_zip(name: str) -> bool:
    return name.lower().endswith(".zip")


def answer_uploads(
    model: Model, uploads: Iterable[tuple[str, bytes]], most: BatchLimits, progress: Progress = no_progress
) -> Batch:
    """Classify uploads, given by name and content. Raises InputError beyond the limits; a bad file is only skipped."""

    def answer(file: _File) -> Answer | Skipped:
        try:
            return model.ask(file.read(), "it", top=0)
        except InputError as error:
            return Skipped(file.name, str(error).removeprefix("Cannot read it: ").removesuffix("."))

    batch, deadline = Batch({}, []), time.monotonic() + most.seconds
    with contextlib.ExitStack() as archives:
        files = _listed(uploads, archives, batch.skipped)
        if len(files) > most.files:
            raise InputError(f"The batch has {len(files):,} files, and the limit is {most.files:,}. Upload a part.")
        limits.check_bytes(sum(file.size for file in files), most.unpacked_bytes, "Unpacked, the batch")
        for at in range(0, len(files), _AT_ONCE):
            if time.monotonic() > deadline:
                batch.skipped.extend(
                    Skipped(file.name, f"the limit of {most.seconds:g} s ran out") for file in files[at:]
                )
                break
            progress("Labelling", at, len(files))
            for file, outcome in zip(some := files[at : at + _AT_ONCE], parallel_map(answer, some), strict=True):
                if isinstance(outcome, Skipped):
                    batch.skipped.append(outcome)
                else:
                    batch.answers[file.name] = outcome
    return batch


def _listed(
    uploads: Iterable[tuple[str, bytes]], archives: contextlib.ExitStack, skipped: list[Skipped]
) -> list[_File]:
    """The files, still unread. Browsers give no folders, so an upload whose name is taken is numbered."""
    files, taken = [], set[str]()
    for given, content in uploads:
        name, number = clean_name(given), 1
        while name in taken:
            name = f"{clean_name(given)} ({(number := number + 1)})"
        taken.add(name)
        if not is_zip(given):
            files.append(_File(name, len(content), io.BytesIO(content).read))
            continue
        members, unusable = members_in_memory(archives.enter_context(open_zip(io.BytesIO(content), name)))
        files += [_File(f"{name}/{inner}", size, read) for inner, size, read in members]
        skipped += [Skipped(f"{name}/{file.path}", file.reason) for file in unusable]
    return files
