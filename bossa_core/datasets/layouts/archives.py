"""Zips, unpacked into the cache. Members are stored by number, so no name in an archive ever becomes a path."""

import contextlib
import functools
import lzma
import re
import shutil
import stat
import threading
import zipfile
import zlib
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import IO

from filelock import FileLock

from bossa_core.datasets import limits
from bossa_core.datasets.cached_files import generated_folder
from bossa_core.datasets.dataset import Skipped
from bossa_core.datasets.layouts.listing import clean_name
from bossa_core.datasets.layouts.trees import Tree, is_clutter, is_outside, is_text
from bossa_core.errors import InputError
from bossa_core.progress import Progress
from bossa_core.storage.files import content_id

_ENCRYPTED, _UTF8_NAME = 0x1, 0x800  # Bits of a member's flags.
_DAMAGE = (zipfile.BadZipFile, zlib.error, lzma.LZMAError, EOFError, UnicodeDecodeError)


@contextlib.contextmanager
def open_zip(source: Path | IO[bytes], name: str) -> Iterator[zipfile.ZipFile]:
    """Open a zip. Raises InputError if it is damaged, encrypted or beyond the limits."""
    try:
        archive = zipfile.ZipFile(source)
    except (*_DAMAGE, NotImplementedError) as error:
        raise InputError(f"{name} is not a zip file, or is cut off.") from error
    with archive:
        members = archive.infolist()
        limits.check_file_count(len(members), name)
        # zipfile never yields more than a member's declared size.
        limits.check_bytes(sum(member.file_size for member in members), limits.MAX_UNPACKED_BYTES, f"Unpacked, {name}")
        if any(member.flag_bits & _ENCRYPTED for member in members):
            raise InputError(f"{name} is protected by a password. Unpack it yourself and give the folder.")
        yield archive


def unpack(path: Path, name: str, progress: Progress) -> Tree:
    """The files of a zip, in the cache. Only those that are not there yet are unpacked."""
    home = _unpacked_folder(path)
    try:
        with open_zip(path, name) as archive, FileLock(home.with_suffix(".lock")):
            folder = home / content_id([(member.CRC, member.file_size) for member in archive.infolist()])
            for earlier_version in set(home.glob("*")) - {folder}:
                shutil.rmtree(earlier_version, ignore_errors=True)
            folder.mkdir(parents=True, exist_ok=True)
            return _unpack_into(folder, archive, name, progress)
    except OSError as error:
        raise InputError(f"Cannot unpack {name} into {home.parent}: {error.strerror or error}.") from error


def members_in_memory(archive: zipfile.ZipFile) -> tuple[list[tuple[str, int, Callable[[], bytes]]], list[Skipped]]:
    """The name, size and reader of each file that is no text or table, and the skipped files. Nothing is unpacked."""
    reading = threading.Lock()

    def read(member: zipfile.ZipInfo) -> bytes:
        limits.check_bytes(member.file_size, limits.MAX_IMAGE_BYTES, "it")
        with reading, _problems_of_member():
            return archive.read(member)

    skipped: list[Skipped] = []
    usable = [(name, member) for _, name, member in _usable_members(archive, skipped) if not is_text(name)]
    return [(name, member.file_size, functools.partial(read, member)) for name, member in usable], skipped


def forget(path: Path) -> None:
    """Delete what was unpacked from the zip at `path`."""
    shutil.rmtree(_unpacked_folder(path), ignore_errors=True)


def _unpacked_folder(path: Path) -> Path:
    return generated_folder() / f"zip-{content_id(str(path))}"


def _unpack_into(folder: Path, archive: zipfile.ZipFile, title: str, progress: Progress) -> Tree:
    tree = Tree()
    missing: dict[str, zipfile.ZipInfo] = {}
    for number, name, member in _usable_members(archive, tree.skipped):
        tree.files[name] = target = folder / str(number)
        if not target.is_file() or target.stat().st_size != member.file_size:
            missing[name] = member
    needed, free = sum(member.file_size for member in missing.values()), shutil.disk_usage(folder).free
    if needed > free:
        raise InputError(f"Unpacking {title} takes {needed / 1e6:,.0f} MB, and the disk has {free / 1e6:,.0f} MB free.")
    for done, (name, member) in enumerate(missing.items()):
        if done % 64 == 0:
            progress("Unpacking", done, len(missing))
        if problem := _extract(archive, member, tree.files[name]):
            tree.skipped.append(Skipped(name, problem))
            del tree.files[name]
    return tree


def _usable_members(archive: zipfile.ZipFile, skipped: list[Skipped]) -> Iterator[tuple[int, str, zipfile.ZipInfo]]:
    """Each file's number, name and member, less the clutter. Those that cannot be used are added to `skipped`."""
    names: set[str] = set()
    for number, member in enumerate(archive.infolist()):
        name = _member_name(member)
        if name.endswith("/") or any(is_clutter(part) for part in name.split("/") if part != ".."):
            continue
        if problem := _problem(member, name, names):
            skipped.append(Skipped(name, problem))
        else:
            names.add(name)
            yield number, name, member


def _member_name(member: zipfile.ZipInfo) -> str:
    name = member.filename
    if not member.flag_bits & _UTF8_NAME:
        with contextlib.suppress(UnicodeError):  # macOS and Linux write UTF-8 names without saying so.
            name = name.encode("cp437").decode()
    return re.sub(r"(?<![^/])\./|(?<=/)/", "", clean_name(name).replace("\\", "/")) or "/"


def _problem(member: zipfile.ZipInfo, name: str, earlier: set[str]) -> str:
    if is_outside(name):
        return "its path leads outside the archive"
    if name.count("/") > limits.MAX_DEPTH:
        return limits.TOO_DEEP
    if stat.S_ISLNK(member.external_attr >> 16):
        return "it is a link, and links in an archive are not followed"
    return "the archive holds an earlier file of this name" if name in earlier else ""


def _extract(archive: zipfile.ZipFile, member: zipfile.ZipInfo, target: Path) -> str:
    """Write one member to `target`, and return what is wrong with it, if anything."""
    draft = target.with_suffix(".part")
    try:
        with _problems_of_member(), archive.open(member) as source, draft.open("wb") as file:
            shutil.copyfileobj(source, file)
        draft.replace(target)
    except InputError as problem:
        return str(problem)
    finally:
        draft.unlink(missing_ok=True)
    return ""


@contextlib.contextmanager
def _problems_of_member() -> Iterator[None]:
    try:
        yield
    except _DAMAGE as error:
        raise InputError("it is damaged inside the archive") from error
    except NotImplementedError as error:
        raise InputError(
            "its compression method cannot be read; unpack the zip yourself and give the folder"
        ) from error
