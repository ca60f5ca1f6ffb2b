"""Rules that give each file a class, a group or a part: `column:NAME`, `folder:LEVEL` and `pattern:REGEX`."""

import re
import time
from collections.abc import Iterable, Mapping, Sequence

import regex

from bossa_core.datasets.layouts.listing import ListedFile, clean_name
from bossa_core.datasets.layouts.split_names import flag_of
from bossa_core.datasets.spec import Role
from bossa_core.errors import InputError

# A pattern's time for a whole dataset. Ordinary ones take a few microseconds for a file.
_PATTERN_SECONDS, _PATTERN_SECONDS_PER_FILE = 2.0, 1e-4


def plain_rules(role: Role) -> tuple[str, ...]:
    """The rules that take no argument."""
    return ("auto",) if role == "label" else ("auto", "none")


def check_rule(role: Role, rule: str) -> None:
    """Raise InputError if the rule is not well formed."""
    kind, _, argument = rule.partition(":")
    if kind == "pattern" and argument:
        _compiled(role, argument)
    elif kind == "folder":
        if not re.fullmatch(r"-?[1-9]\d{0,2}", argument.strip()):
            raise InputError(
                f"{rule} names no folder level. Use folder:1 for the top folder, folder:2 for the next, "
                "or folder:-1 for the folder that holds the file."
            )
    elif rule not in plain_rules(role) and not (kind == "column" and argument):
        choices = ", ".join(plain_rules(role))
        raise InputError(f"Unknown {role} {rule!r}. Use {choices}, column:NAME, folder:LEVEL or pattern:REGEX.")


def values_of(role: Role, rule: str, files: Sequence[ListedFile], columns: Sequence[str]) -> list[str]:
    """Each file's value under a column, folder or pattern rule; empty where the rule gives none."""
    kind, _, argument = rule.partition(":")
    if kind == "column":
        named = columns_of(rule, columns)
        rows = (file.cells or {} for file in files)
        values = [clean_name(row.get(named[0], "") if len(named) == 1 else marked(row, named)) for row in rows]
    elif kind == "folder":
        values = [_folder_at(file.name, int(argument)) for file in files]
    else:
        values = _captures(role, argument, [file.name for file in files])
    if files and not any(values):
        raise InputError(f"The {role} rule {rule} fits none of the files, whose names are like {files[0].name}.")
    return values


def columns_of(rule: str, columns: Sequence[str]) -> list[str]:
    """The column that a rule names, or the one-hot columns of `column:A,B,C`. Other kinds of rule name none."""
    kind, _, argument = rule.partition(":")
    if kind != "column":
        return []
    if not columns:
        raise InputError("Only a manifest has columns. For this dataset, use folder:LEVEL or pattern:REGEX.")
    folded = {column.casefold(): column for column in reversed(columns)}
    for names in ([argument], argument.split(",")):
        found = [name if name in columns else folded.get(name.strip().casefold(), "") for name in names]
        if all(found):
            return found
    raise InputError(f"The manifest has no column {argument!r}. Its columns are: {', '.join(columns)}.")


def marked(row: Mapping[str, str], columns: Iterable[str]) -> str:
    """The one column of these that holds a 1 in this row. Empty if none does, or several."""
    found = [column for column in columns if flag_of(row.get(column, ""))]
    return found[0] if len(found) == 1 else ""


def _folder_at(name: str, level: int) -> str:
    folders = name.split("/")[:-1]
    return folders[level - 1 if level > 0 else level] if abs(level) <= len(folders) else ""


def _compiled(role: Role, pattern: str) -> regex.Pattern[str]:
    """The pattern for the `regex` package, which can stop a search. The syntax that counts is that of `re`."""
    if re.search(r"\{0*[1-9]\d{3}", pattern):  # `regex` writes out each repeat, which can take gigabytes.
        raise InputError(f"The {role} pattern {pattern} repeats something 1,000 times or more. Use + or * instead.")
    try:
        re.compile(pattern)
        return regex.compile(pattern)
    except (re.error, regex.error, OverflowError, RecursionError) as error:
        raise InputError(f"The {role} pattern {pattern} is not a regular expression: {error}.") from error


def _captures(role: Role, source: str, names: Sequence[str]) -> list[str]:
    """What the pattern captures, or else matches, in each name.

    The file's own name is tried first, so that `^` and `\\d+` mean what one expects; then its whole path.
    """
    pattern = _compiled(role, source)
    # This thread's processor time, so that a busy machine refuses no sound pattern.
    deadline = time.thread_time() + _PATTERN_SECONDS + _PATTERN_SECONDS_PER_FILE * len(names)

    def search(text: str) -> regex.Match[str] | None:
        if (left := deadline - time.thread_time()) <= 0:
            raise TimeoutError
        return pattern.search(text, timeout=left)

    values = []
    for name in names:
        try:
            match = search(name.rpartition("/")[2]) or search(name)
        except TimeoutError:
            raise InputError(
                f"The {role} pattern {source} takes too long on names like {name}. "
                r"A repeat within a repeat does that: in place of (\w+_?)+, write (\w+)."
            ) from None
        values.append(("/".join(filter(None, match.groups())) if pattern.groups else match[0]) if match else "")
    return values
