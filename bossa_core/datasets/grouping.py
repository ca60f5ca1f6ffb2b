"""Which files must stay on one side of every fold."""

import re
from collections.abc import Hashable, Iterable, Sequence

from bossa_core.datasets.listing import Entry
from bossa_core.errors import InputError


def check_rule(rule: str) -> None:
    """Refuse a `DatasetSpec.group` that no dataset could satisfy."""
    kind, _, argument = rule.partition(":")
    if kind == "pattern" and argument:
        try:
            re.compile(argument)
        except re.error as error:
            raise InputError(f"The group pattern {argument} is not a regular expression: {error}.") from error
    elif kind == "folder":
        if not re.fullmatch(r"-?[1-9]\d{0,2}", argument.strip()):
            raise InputError(
                f"{rule} names no folder level. Use folder:1 for the top folder, folder:2 for the next, "
                "or folder:-1 for the folder that holds the file."
            )
    elif rule not in ("auto", "none") and not (kind == "column" and argument):
        raise InputError(f"Unknown group {rule!r}. Use auto, none, column:NAME, folder:LEVEL or pattern:REGEX.")


def chosen_keys(rule: str, entries: Sequence[Entry], columns: Sequence[str]) -> list[str]:
    """Each file's group under a column, folder or pattern rule; empty where the rule gives none."""
    kind, _, argument = rule.partition(":")
    if kind == "column":
        column = _find_column(argument, columns)
        keys = [(entry.cells or {}).get(column, "") for entry in entries]
    elif kind == "folder":
        keys = [_folder_at(entry.name, int(argument)) for entry in entries]
    else:
        pattern = re.compile(argument)
        keys = [_captured(pattern, entry.name) for entry in entries]
    if not any(keys):
        raise InputError(f"The group rule {rule} fits none of the files, whose names are like {entries[0].name}.")
    return keys


def number_groups(links: Sequence[Iterable[Hashable]]) -> list[int]:
    """Number the items by first appearance, so that any two with a link in common, however indirectly, share one."""
    parent = list(range(len(links)))

    def root(item: int) -> int:
        while parent[item] != item:
            parent[item] = parent[parent[item]]
            item = parent[item]
        return item

    first_with: dict[Hashable, int] = {}
    for item, own_links in enumerate(links):
        for link in own_links:
            if (first := first_with.setdefault(link, item)) != item:
                parent[root(item)] = root(first)
    numbers: dict[int, int] = {}
    return [numbers.setdefault(root(item), len(numbers)) for item in range(len(links))]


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


def _captured(pattern: re.Pattern[str], name: str) -> str:
    """The file's own name is tried first, so that `^` and `\\d+` mean what one expects; then its whole path."""
    match = pattern.search(name.rpartition("/")[2]) or pattern.search(name)
    if match is None:
        return ""
    return "/".join(filter(None, match.groups())) if pattern.groups else match[0]
