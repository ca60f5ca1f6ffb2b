"""Rules that put files into groups, each of which stays on one side of every fold."""

import re
import time
from collections.abc import Sequence

import regex

from bossa_core.datasets.layouts.listing import ListedFile
from bossa_core.errors import InputError

# A pattern's time for a whole dataset. Ordinary ones take a few microseconds for a file.
_PATTERN_SECONDS, _PATTERN_SECONDS_PER_FILE = 2.0, 1e-4


def check_rule(rule: str) -> None:
    """Raise InputError if this is not a well-formed `DatasetSpec.group`."""
    kind, _, argument = rule.partition(":")
    if kind == "pattern" and argument:
        _compiled(argument)
    elif kind == "folder":
        if not re.fullmatch(r"-?[1-9]\d{0,2}", argument.strip()):
            raise InputError(
                f"{rule} names no folder level. Use folder:1 for the top folder, folder:2 for the next, "
                "or folder:-1 for the folder that holds the file."
            )
    elif rule not in ("auto", "none") and not (kind == "column" and argument):
        raise InputError(f"Unknown group {rule!r}. Use auto, none, column:NAME, folder:LEVEL or pattern:REGEX.")


def chosen_keys(rule: str, entries: Sequence[ListedFile], columns: Sequence[str]) -> list[str]:
    """Each file's group under a column, folder or pattern rule; empty where the rule gives none."""
    kind, _, argument = rule.partition(":")
    if kind == "column":
        column = _find_column(argument, columns)
        keys = [(entry.cells or {}).get(column, "") for entry in entries]
    elif kind == "folder":
        keys = [_folder_at(entry.name, int(argument)) for entry in entries]
    else:
        keys = _captures(_compiled(argument), [entry.name for entry in entries])
    if not any(keys):
        raise InputError(f"The group rule {rule} fits none of the files, whose names are like {entries[0].name}.")
    return keys


def _find_column(name: str, columns: Sequence[str]) -> str:
    if not columns:
        raise InputError("Only a manifest has columns. For this dataset, use folder:LEVEL or pattern:REGEX.")
    for column in columns:
        if column.casefold() == name.strip().casefold():
            return column
    raise InputError(f"The manifest has no column {name!r}. Its columns are: {', '.join(columns)}.")


def _folder_at(name: str, level: int) -> str:
    folders = name.split("/")[:-1]
    return folders[level - 1 if level > 0 else level] if abs(level) <= len(folders) else ""


def _compiled(pattern: str) -> regex.Pattern[str]:
    """The pattern for the `regex` package, which can stop a search. The syntax that counts is that of `re`."""
    if re.search(r"\{0*[1-9]\d{3}", pattern):  # `regex` writes out each repeat, which can take gigabytes.
        raise InputError(f"The group pattern {pattern} repeats something 1,000 times or more. Use + or * instead.")
    try:
        re.compile(pattern)
        return regex.compile(pattern)
    except (re.error, regex.error, OverflowError, RecursionError) as error:
        raise InputError(f"The group pattern {pattern} is not a regular expression: {error}.") from error


def _captures(pattern: regex.Pattern[str], names: Sequence[str]) -> list[str]:
    """What the pattern captures, or else matches, in each name.

    The file's own name is tried first, so that `^` and `\\d+` mean what one expects; then its whole path.
    """
    # This thread's processor time, so that a busy machine refuses no sound pattern.
    deadline = time.thread_time() + _PATTERN_SECONDS + _PATTERN_SECONDS_PER_FILE * len(names)

    def search(text: str) -> regex.Match[str] | None:
        if (left := deadline - time.thread_time()) <= 0:
            raise TimeoutError
        return pattern.search(text, timeout=left)

    keys = []
    for name in names:
        try:
            match = search(name.rpartition("/")[2]) or search(name)
        except TimeoutError:
            raise InputError(
                f"The group pattern {pattern.pattern} takes too long on names like {name}. "
                r"A repeat within a repeat does that: in place of (\w+_?)+, write (\w+)."
            ) from None
        keys.append(("/".join(filter(None, match.groups())) if pattern.groups else match[0]) if match else "")
    return keys
