"""The folder of a paper kit. Its index has each file's digest, so that a new kit replaces only unedited files."""

import hashlib
import json
import os
from collections.abc import Mapping
from pathlib import Path

from bossa_core.errors import InputError
from bossa_core.storage.files import DAMAGE, remove, write_atomically

INDEX = "kit.json"
_KEY = "BOSSA Lab paper kit"


def with_index(files: Mapping[str, bytes]) -> dict[str, bytes]:
    """The files by name, and last their index."""
    digests = {name: _digest(content) for name, content in files.items()}
    return {**files, INDEX: json.dumps({_KEY: digests}, indent=1).encode()}


def write_kit_folder(folder: Path, files: Mapping[str, bytes]) -> list[Path]:
    """Write the files with their index, and remove what else an earlier kit left there, unless it was edited.

    Raises InputError, before anything is written, if a file of the user's is in the way.
    """
    if os.path.lexists(folder) and not folder.is_dir():
        raise InputError(f"Cannot write the kit to {folder}: it is not a folder.")
    indexed, earlier = with_index(files), _earlier_digests(folder)
    present = {path.name: path for path in folder.glob("*")}
    unedited = {name for name, path in present.items() if name in earlier and _file_digest(path) == earlier[name]}
    unedited |= {INDEX} if earlier else set()
    # An equal file loses nothing, which also lets a write that was cut short be repeated.
    if in_the_way := [
        name
        for name, content in indexed.items()
        if os.path.lexists(folder / name) and name not in unedited and _file_digest(folder / name) != _digest(content)
    ]:
        raise InputError(
            f"Cannot write the kit to {folder}: it would replace {', '.join(in_the_way)}, which you made or edited. "
            "Nothing was written. Choose another folder, or move those files."
        )
    for name in unedited - indexed.keys():
        remove(present[name])
    for name, content in indexed.items():
        write_atomically(folder / name, content, durable=False)
    return [folder / name for name in indexed]


def _earlier_digests(folder: Path) -> dict[str, str]:
    try:
        return dict(json.loads((folder / INDEX).read_bytes())[_KEY])
    except (OSError, *DAMAGE):
        return {}


def _file_digest(path: Path) -> str | None:
    return _digest(path.read_bytes()) if path.is_file() and not path.is_symlink() else None


def _digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()
