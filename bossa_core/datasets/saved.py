"""Datasets that the owner added. Each is one small JSON file; an upload has a zip beside it."""

import contextlib
import io
import os
import re
import secrets
import zipfile
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path

from pydantic import BaseModel, ConfigDict, ValidationError

from bossa_core.datasets import limits
from bossa_core.datasets.builtin import catalogue
from bossa_core.datasets.digests import digest_of
from bossa_core.datasets.layouts.listing import clean_name
from bossa_core.datasets.layouts.rules import check_rule
from bossa_core.datasets.spec import ROLES, DatasetSpec
from bossa_core.datasets.typed_paths import typed_path
from bossa_core.errors import InputError
from bossa_core.storage.files import remove as remove_file
from bossa_core.storage.files import write_atomically
from bossa_core.storage.places import data_folder
lazy from bossa_core.datasets.layouts.archives import forget, open_zip

_ID = re.compile(r"saved-[0-9a-f]{12}")
_LONGEST_NAME = 200
_UNREADABLE = ".unreadable"  # The suffix of an empty file beside the record.
_UNNAMED = "Uploaded folder"


class SavedDataset(BaseModel):
    """Where an added dataset lies, and the owner's choices for it."""

    model_config = ConfigDict(frozen=True, defer_build=True)

    id: str  # Never changes. Use it as `DatasetSpec.source`.
    name: str
    path: str = ""  # The user's own folder, zip or manifest. Empty for an upload.
    classes: tuple[str, ...] = ()
    label: str = "auto"
    group: str = "auto"
    split: str = "auto"
    offered: bool = False  # Whether the visitors of a shared server may use it.

    @property
    def is_upload(self) -> bool:
        return not self.path

    @property
    def location(self) -> Path:
        return _file(self.id, ".zip") if self.is_upload else Path(self.path)

    @property
    def is_readable(self) -> bool:
        """False while its files are gone, and from a failed reading until one succeeds."""
        return os.path.lexists(self.location) and not _file(self.id, _UNREADABLE).exists()

    @property
    def spec(self) -> DatasetSpec:
        return DatasetSpec(source=self.id, classes=self.classes, label=self.label, group=self.group, split=self.split)


def list_saved() -> list[SavedDataset]:
    """The saved datasets that can be read, in order of name."""
    records = []
    for file in _folder().glob("saved-*.json"):
        with contextlib.suppress(OSError, ValidationError):  # One damaged record must not hide the others.
            record = SavedDataset.model_validate_json(file.read_bytes())
            if record.id == file.stem and _ID.fullmatch(record.id):
                records.append(record)
    return sorted(records, key=lambda record: (record.name.casefold(), record.id))


def damaged() -> dict[str, str]:
    """By id, a sentence about each record that `list_saved` cannot read."""
    files, whole = sorted(_folder().glob("saved-*.json")), {record.id for record in list_saved()}
    return {
        file.stem: f"The saved dataset datasets/{file.name} is damaged or cannot be read. Its images"
        f"{f' are in datasets/{file.stem}.zip' if file.with_suffix('.zip').exists() else ' are where they were'}: "
        "add them again, and delete that record."
        for file in files
        if file.stem not in whole and file.exists()
    }


def find(id_or_name: str) -> SavedDataset | None:
    """The saved dataset of this id or name, in any letter case, or None."""
    wanted = clean_name(id_or_name).strip().casefold()
    return next((record for record in list_saved() if wanted in (record.id, record.name.casefold())), None)


def get(id_or_name: str) -> SavedDataset:
    """The saved dataset of this id or name. Raises InputError if there is none."""
    if (record := find(id_or_name)) is None:
        is_id = _ID.fullmatch(id_or_name)  # Which means nothing to a reader.
        absent = "This saved dataset is no longer here." if is_id else f"There is no saved dataset {id_or_name!r}."
        raise InputError(damaged().get(id_or_name, f"{absent} It may have been removed."))
    return record


def note_reading(spec: DatasetSpec, *, succeeded: bool) -> None:
    """Remember how reading a resolved spec ended, if it is a saved dataset under its own choices."""
    record = find(spec.source) if _ID.fullmatch(spec.source) else None
    if record and (spec.classes, spec.rules()) == (record.classes, record.spec.rules()):
        with contextlib.suppress(OSError):  # A read-only home must still read its datasets.
            if succeeded:
                _file(record.id, _UNREADABLE).unlink(missing_ok=True)
            elif os.path.lexists(record.location):  # One whose drive is away is offered again when that returns.
                _file(record.id, _UNREADABLE).touch()


def predates_label_rules(source: str) -> bool:
    """Whether this is the id of a dataset that version 0.1 saved, when the top folder was always the class."""
    return bool(_ID.fullmatch(source)) and "label" not in get(source).model_fields_set


def add_path(path: str | Path, name: str = "") -> SavedDataset:
    """Remember a folder, a zip or a manifest where it lies. Nothing is copied."""
    location = typed_path(path)
    if not str(path).strip() or not os.path.lexists(location):
        raise InputError(f"There is no folder or file at {str(path)!r}.")
    return _write(_new_record(name, location.name if location.is_dir() else location.stem, str(location)))


def add_zip(file_name: str, content: bytes, name: str = "") -> SavedDataset:
    """Keep an uploaded zip."""
    limits.check_bytes(len(content), limits.MAX_UPLOAD_BYTES, file_name)
    with open_zip(io.BytesIO(content), file_name):
        return _add_upload(content, _new_record(name, Path(file_name).stem))


def add_folder(files: Iterable[tuple[str, bytes]], name: str = "") -> SavedDataset:
    """Keep an uploaded folder, given as relative names and contents. It is stored as a zip, and confined like one."""
    contents = {clean_name(file).replace("\\", "/"): content for file, content in files}
    if not contents:
        raise InputError("The uploaded folder is empty.")
    limits.check_file_count(len(contents), "The uploaded folder")
    limits.check_bytes(sum(map(len, contents.values())), limits.MAX_UPLOAD_BYTES, "The uploaded folder")
    tops = {file.partition("/")[0] for file in contents}
    return _add_upload(_zipped(contents), _new_record(name, tops.pop() if len(tops) == 1 else ""))


def add_arrays(contents: Mapping[str, bytes]) -> SavedDataset:
    """Keep the files that were made of a program's arrays. Their content gives the id, so they are kept only once."""
    content = _zipped(contents)
    mark = digest_of(content)[:12]
    if (record := find(f"saved-{mark}")) and record.location.is_file():
        return record
    return _add_upload(
        content, record or _new_record("", f"Arrays {mark[:6]}").model_copy(update={"id": f"saved-{mark}"})
    )


def update(
    id_or_name: str, *, classes: Sequence[str] | None = None, offered: bool | None = None, **rules: str
) -> SavedDataset:
    """Change the choices that are given, and keep the others. The `rules` are those for label, group and split."""
    for role in ROLES:
        check_rule(role, rules.get(role, "auto"))
    changes = {"classes": None if classes is None else tuple(classes), "offered": offered, **rules}
    record = get(id_or_name)
    changes = {key: new for key, new in changes.items() if new not in (None, getattr(record, key))}
    return _write(record.model_copy(update=changes))


def rename(id_or_name: str, name: str) -> SavedDataset:
    record = get(id_or_name)
    return _write(record.model_copy(update={"name": _checked_name(name, own_id=record.id)}))


def remove(id_or_name: str) -> None:
    """Forget the dataset, and delete BOSSA Lab's own copies of it. The user's files and all results stay."""
    record = get(id_or_name)
    try:
        for suffix in (".zip", _UNREADABLE, ".json"):
            remove_file(_file(record.id, suffix))
    except OSError as error:
        raise InputError(f"Cannot remove {record.name}: {error.strerror}.") from error
    forget(record.location)


def _folder() -> Path:
    return data_folder() / "datasets"


def _file(dataset_id: str, suffix: str) -> Path:
    return _folder() / f"{dataset_id}{suffix}"


def _write(record: SavedDataset) -> SavedDataset:
    unset = {"label"} - record.model_fields_set  # See `predates_label_rules`.
    write_atomically(_file(record.id, ".json"), record.model_dump_json(indent=2, exclude=unset).encode())
    return record


def _zipped(contents: Mapping[str, bytes]) -> bytes:
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w") as archive:
        for file, content in contents.items():
            archive.writestr(zipfile.ZipInfo(file), content)
    return packed.getvalue()


def _add_upload(content: bytes, record: SavedDataset) -> SavedDataset:
    write_atomically(record.location, content, private=True)
    return _write(record)


def _is_taken(name: str, own_id: str = "") -> bool:
    other = find(name)
    return name.casefold() in catalogue.names() or bool(_ID.fullmatch(name)) or bool(other and other.id != own_id)


def _checked_name(name: str, own_id: str = "") -> str:
    name = clean_name(name).strip()
    if not 0 < len(name) <= _LONGEST_NAME:
        raise InputError(f"A dataset's name needs 1 to {_LONGEST_NAME} characters.")
    if _is_taken(name, own_id):
        raise InputError(f"There is already a dataset named {name!r}. Choose another name.")
    return name


def _new_record(chosen: str, suggested: str, path: str = "") -> SavedDataset:
    """A record under the chosen name, which must be free, or else the suggested one, numbered until it is."""
    name = base = _checked_name(chosen) if chosen.strip() else clean_name(suggested).strip()[:_LONGEST_NAME] or _UNNAMED
    number = 1
    while _is_taken(name):
        number += 1
        name = f"{base} ({number})"
    return SavedDataset(id=f"saved-{secrets.token_hex(6)}", name=name, path=path, label="auto")
