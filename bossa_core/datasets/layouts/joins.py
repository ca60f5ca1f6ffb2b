"""Tables and the folders beside them as one listing. Each may give classes, a split, groups or more columns."""

import dataclasses
import re
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

from bossa_core.datasets.dataset import Part, Skipped
from bossa_core.datasets.layouts.columns import NEARLY_ALL, are_alike, assign_columns
from bossa_core.datasets.layouts.folders import place_files
from bossa_core.datasets.layouts.listing import ListedFile, Listing, UnusedTable, shared_folder
from bossa_core.datasets.layouts.manifests import Manifest
from bossa_core.datasets.layouts.split_names import family_of, is_trainval, part_of_table
from bossa_core.wording import some_of

Split = dict[Path, list[Part]]  # A file that two lists name is in both their parts.


def join_tables(name: str, manifests: Sequence[Manifest], folders: Listing | None = None, *, alone: bool) -> Listing:
    """The listing that the tables give, `alone` or together with the classes and parts of the `folders`."""
    families = defaultdict(list)
    for manifest in manifests:
        families[family_of(manifest.name)].append(manifest)
    for family in families.values():
        assign_columns(family)
    _tell_columns_apart(families)
    sources, doubt = _class_tables(manifests)
    if alone or folders is None:
        used = list(sources or manifests)
        listing = _from_tables(name, used, folders)
        folders = None
        if not sources and not doubt and len(listing.columns) == 1:  # A plain list of files in class folders.
            place_files(listing, listing.entries)
    else:
        listing, used, doubt = _with_folders(folders, manifests, sources, doubt)
    if doubt:
        listing.doubts["label"] = doubt
    _add_cells(listing, manifests)
    used += _add_groups(listing, manifests) + _add_split(listing, manifests, folders)
    for manifest in manifests:
        if any(manifest is each for each in used):
            listing.cautions += manifest.cautions
            listing.doubts = {
                role: doubt for role, doubt in manifest.doubts.items() if role != "label"
            } | listing.doubts
        else:
            listing.unused.append(_unused(manifest, listing))
    return listing


def _names(manifests: Sequence[Manifest]) -> str:
    return some_of(manifest.name for manifest in manifests)


def _tell_columns_apart(families: dict[str, list[Manifest]]) -> None:
    """Where tables give one file different values under one heading, put each table's name before the heading."""
    seen: dict[str, dict[Path, tuple[str, str]]] = defaultdict(dict)
    clashes = set()
    for family, manifests in families.items() if len(families) > 1 else ():
        for manifest in manifests:
            for column in set(manifest.columns) - {manifest.file_column}:
                for file in manifest.entries:
                    value = (file.cells or {}).get(column, "")
                    earlier, earlier_value = seen[column].setdefault(file.path, (family, value))
                    if earlier != family and earlier_value != value:
                        clashes.add(column)
    for family, manifests in families.items():
        for manifest in manifests:
            if names := {column: f"{family}.{column}" for column in manifest.columns if column in clashes and family}:
                manifest.columns = tuple(names.get(column, column) for column in manifest.columns)
                for role, rule in manifest.rules.items():
                    manifest.rules[role] = "column:" + ",".join(names.get(name, name) for name in rule[7:].split(","))
                for file in manifest.entries:
                    file.cells = {names.get(column, column): cell for column, cell in (file.cells or {}).items()}


def _class_tables(manifests: Sequence[Manifest]) -> tuple[list[Manifest], str]:
    """The tables that give the classes between them, and the doubt if others give different ones."""
    labelled = [each for each in manifests if any(file.label for file in each.entries) or "label" in each.doubts]
    labelled.sort(key=lambda each: (-(each.certainty or 3), -len(each.entries), each.name))
    chosen: list[Manifest] = []
    rivals: list[Manifest] = []
    labels: dict[Path, str] = {}
    for manifest in labelled:
        first = chosen[0] if chosen else manifest
        both = [(labels[file.path], file.label) for file in manifest.entries if file.path in labels]
        if 2 * len(both) < len(manifest.entries) or all(old == new for old, new in both):
            belongs = part_of_table(manifest.name) or manifest.columns == first.columns
            if belongs and len(both) < len(manifest.entries):
                chosen.append(manifest)
                labels = {file.path: file.label for file in manifest.entries} | labels
        elif manifest.certainty == first.certainty and 4 * len(both) > len(first.entries):
            numbered = [all(map(str.isdecimal, side)) for side in zip(*both, strict=True)]
            if not (are_alike(both) and numbered[0] != numbered[1]):  # One has names where the other has numbers.
                rivals.append(manifest)
    if rivals:
        return chosen, f"The tables {_names(chosen[:1] + rivals)} give the same files different classes."
    return chosen, next((each.doubts["label"] for each in chosen if "label" in each.doubts), "")


def _from_tables(name: str, manifests: Sequence[Manifest], folders: Listing | None) -> Listing:
    """The tables' files, named from the deepest folder that holds both. The others in `folders` are skipped."""
    listing = Listing(name, [], description=f"As listed in {_names(manifests)}.")
    files = [file for manifest in manifests for file in manifest.entries]
    home = shared_folder([manifest.name for manifest in manifests] + [file.name for file in files])
    earlier: set[tuple[Path, str]] = set()
    for manifest in manifests:
        new = [file for file in manifest.entries if (file.path, file.label) not in earlier]
        listing.entries += [dataclasses.replace(file, name=file.name.removeprefix(home)) for file in new]
        earlier.update((file.path, file.label) for file in new)
        listing.skipped += manifest.skipped
        listing.columns = tuple(dict.fromkeys(listing.columns + manifest.columns))
        listing.rules = manifest.rules | listing.rules
    if folders:
        listed, named = {file.path for file in files}, {file.path for file in listing.skipped}
        reason = f"{_names(manifests)} {'does' if len(manifests) == 1 else 'do'} not list it"
        unlisted = [Skipped(file.name, reason) for file in folders.entries if file.path not in listed]
        listing.skipped += [file for file in (*folders.skipped, *unlisted) if file.path not in named]
    return listing


def _with_folders(
    folders: Listing, manifests: Sequence[Manifest], sources: list[Manifest], doubt: str
) -> tuple[Listing, list[Manifest], str]:
    """The listing, the tables that give its classes, and the doubt about them, where folders may give classes too."""
    in_folder = {file.path: file.label for file in folders.entries if file.label}
    has_classes = len(set(in_folder.values())) > 1 and "label" not in folders.doubts
    both = {file.path: file.label for each in sources for file in each.entries if file.path in in_folder}
    certainty = max((each.certainty for each in sources), default=0)
    agree = are_alike((label, in_folder[path]) for path, label in both.items() if label)
    if has_classes and len(both) >= NEARLY_ALL * len(in_folder) and not doubt:
        if certainty == 2 and not agree:
            return folders, [], f"{_names(sources)} and the folders give the same files different classes."
        has_classes = certainty < 3
    if not sources and len(set(in_folder.values())) == 1 and any(len(each.columns) > 1 for each in manifests):
        return folders, [], f"{folders.name} holds one folder of images, and no column that is plainly the class."
    if has_classes or not sources:
        used = _label_the_rest(folders, manifests, set(in_folder.values())) if has_classes else []
        return folders, used, ""
    return _from_tables(folders.name, sources, folders), list(sources), doubt


def _label_the_rest(folders: Listing, manifests: Sequence[Manifest], classes: set[str]) -> list[Manifest]:
    """Give files outside the class folders the class that a table names for them, as for ImageNet's validation part."""
    loose = {file.path: file for file in folders.entries if not file.label}
    used = []
    for manifest in manifests:
        rows = [(loose[file.path], file) for file in manifest.entries if file.path in loose]
        options = [[listed.label for _, listed in rows]]
        if not any(map(str.isdecimal, classes)):  # Any column of small numbers would fit.
            options += [[(listed.cells or {}).get(column, "") for _, listed in rows] for column in manifest.columns]
        for labels in options:
            if rows and sum(label in classes for label in labels) >= NEARLY_ALL * len(rows):
                for (file, listed), label in zip(rows, labels, strict=True):
                    file.label, file.row = label, listed.row
                used.append(manifest)
                break
    if used:
        folders.rules["label"] = f"the folders and {_names(used)}"
    return used


def _add_cells(listing: Listing, manifests: Sequence[Manifest]) -> None:
    """Give each file the columns of every table that lists it."""
    files = defaultdict(list)
    for file in listing.entries:
        files[file.path].append(file)
    for manifest in manifests:
        for listed in manifest.entries:
            for file in files.get(listed.path, ()):
                if file.cells is not listed.cells:
                    file.cells = {**(listed.cells or {}), **(file.cells or {})}
    listing.columns = tuple(dict.fromkeys(column for each in (listing, *manifests) for column in each.columns))


def _add_groups(listing: Listing, manifests: Sequence[Manifest]) -> list[Manifest]:
    """Give files the group that any table names for them. Returns the tables that gave one."""
    used = []
    for manifest in manifests:
        rows = {file.path: file for file in manifest.entries if file.group}
        files = [file for file in listing.entries if not file.group and file.path in rows] if rows else []
        if files and not any(file.patient for file in rows.values()):
            pairs = {(file.label, rows[file.path].group) for file in files}
            if len(pairs) == len(dict(pairs)) > 1 and len(files) > len(pairs):
                continue  # A group that holds whole classes, as a study's arm does, could lie on no side.
        if files:
            used.append(manifest)
            listing.rules.setdefault("group", manifest.rules["group"])
        for file in files:
            file.group, file.patient = rows[file.path].group, rows[file.path].patient
    return used


def _add_split(listing: Listing, manifests: Sequence[Manifest], folders: Listing | None) -> list[Manifest]:
    """Give files their parts: from a column, else from tables named for parts, else from the folders."""
    if listing.rules.get("split", "").startswith("column:") and all(file.parts for file in listing.entries):
        return []
    paths = {file.path for file in listing.entries}
    by_folder = {
        file.path: list(file.parts) for file in (folders or listing).entries if file.parts and file.path in paths
    }
    splits: list[Split] = []
    used: list[Manifest] = []
    for split, tables in _listed_splits(manifests, paths):
        split = {path: by_folder.get(path, ["unused"]) for path in paths} | split
        found = {part for parts in split.values() for part in parts}
        is_new = split not in splits and (split != by_folder or folders is None)
        if is_new and "train" in found and found & {"val", "test"}:
            splits.append(split)
            used += tables
    if splits:
        listing.rules["split"] = used[0].rules.get("split") or _names(used)
    elif folders and by_folder:
        splits, listing.rules["split"] = [by_folder], "the folders"
    files: list[ListedFile] = []
    for file in listing.entries:
        parts = [split.get(file.path, ["unused"]) for split in splits]
        for copy in range(max(map(len, parts), default=1)):
            files.append(dataclasses.replace(file) if copy else file)
            files[-1].parts = tuple(own[copy] if copy < len(own) else "unused" for own in parts)
    listing.entries = files
    return used


def _listed_splits(manifests: Sequence[Manifest], paths: set[Path]) -> list[tuple[Split, list[Manifest]]]:
    """The splits that tables give, each with its tables. `train1.txt` and `train2.txt` belong to different ones."""
    families = defaultdict(list)
    for manifest in manifests:
        if "split" in manifest.rules or part_of_table(manifest.name):
            families["split" not in manifest.rules, family_of(manifest.name)].append(manifest)
    splits: list[tuple[Split, list[Manifest]]] = []
    for key in sorted(families, key=lambda key: (key[0], re.sub(r"\d+", lambda number: number[0].zfill(9), key[1]))):
        tables = families[key]
        if any(part_of_table(each.name) == "train" and not is_trainval(each.name) for each in tables):
            tables = [each for each in tables if not is_trainval(each.name)]
        own: Split = {}
        tables = [each for each in tables if _add_parts(own, each, paths)]
        split, earlier = next((each for each in splits if not each[0].keys() & own.keys()), ({}, []))
        if not earlier and tables:
            splits.append((split, earlier))
        split.update(own)
        earlier += tables
    return splits


def _add_parts(split: Split, manifest: Manifest, paths: set[Path]) -> bool:
    """Add a table's files to a split, and say whether any was new to it."""
    is_new, named = False, part_of_table(manifest.name) or "unused"
    for file in manifest.entries:
        part = file.parts[0] if file.parts else named
        if file.path in paths and part not in split.setdefault(file.path, []):
            split[file.path].append(part)
            is_new = True
    return is_new


def _unused(manifest: Manifest, listing: Listing) -> UnusedTable:
    columns = tuple(column for column in manifest.columns if column != manifest.file_column)
    if (rule := manifest.rules.get("label")) and not any(file.label for file in manifest.entries):
        reason = f"its {rule} is empty"
    elif rule:
        reason = f"the classes come from {listing.rules.get('label', 'elsewhere')}; for its own, give the label {rule}"
    elif columns:
        reason = f"it gives no class, group or split that is plain and new; a rule can name {some_of(columns)}"
    else:
        reason = "it is a list of files that makes no further split with a training and a test part"
    return UnusedTable(manifest.name, reason, columns)
