"""Which of a manifest's columns give the class, the split and the group, by their headings or else their values."""

import re
from collections.abc import Iterable, Sequence
from pathlib import PurePosixPath

from bossa_core.datasets.dataset import Caution, Part
from bossa_core.datasets.layouts import headings
from bossa_core.datasets.layouts.listing import clean_name
from bossa_core.datasets.layouts.manifests import Manifest
from bossa_core.datasets.layouts.rules import marked
from bossa_core.datasets.layouts.split_names import flag_of, part_named, part_of_table, parts_of_flags
from bossa_core.datasets.spec import Role
from bossa_core.wording import some_of

NEARLY_ALL = 0.9
MISSING = ("NA", "#N/A")  # How R and Excel write an empty cell.
_NUMBER = re.compile(r"[-\d.,]*")
_FLAG = re.compile(r"is[\W_]|train[\W_]*test", re.IGNORECASE)


def assign_columns(family: Sequence[Manifest]) -> None:
    """Fill in the files of tables that belong together, such as `train.csv` and `test.csv`."""
    for manifest in family:
        _assign_split(manifest)
        _assign_group(manifest)
        if column := _headed(manifest, "label"):
            _assign_label([manifest], [column], certainty=3)
    if not any(manifest.certainty or "label" in manifest.doubts for manifest in family):
        _assign_label(family, *_label_by_values(family))


def could_be_classes(values: Iterable[str]) -> bool:
    """Whether values repeat as classes do, and unlike names, captions or measurements."""
    filled = list(filter(None, values))
    distinct = set(filled)
    is_measured = any(re.fullmatch(r"-?\d*\.\d*[1-9]\d*", value) for value in distinct) and len(distinct) > 10
    return 2 <= len(distinct) <= max(2, len(filled) * 2 / 3) and not is_measured


def are_alike(pairs: Iterable[tuple[str, str]]) -> bool:
    """Whether two labellings make the same classes, as numbers and names for them do."""
    distinct = set(pairs)
    return len(distinct) == len({first for first, _ in distinct}) == len({second for _, second in distinct})


def _values(manifests: Iterable[Manifest], column: str) -> list[str]:
    return [(file.cells or {}).get(column, "") for manifest in manifests for file in manifest.entries]


def _headed(manifest: Manifest, role: Role) -> str:
    """The one column that is headed for the role. Two with an equal claim leave a doubt."""
    found = headings.headed(
        role, (name for name in manifest.columns if role == "group" or name != manifest.file_column)
    )
    if len(found) > 1:
        manifest.doubts[role] = f"In {manifest.name}, {' and '.join(found)} could each be the {role} column."
        if role != "label":  # The choices for the label are worked out with their classes.
            manifest.doubts[role] += f" Choose one with --{role} column:NAME."
    elif found:
        for file, value in zip(manifest.entries, _values([manifest], found[0]), strict=True):
            if "\n" in value or "\r" in value:
                manifest.doubts[role] = f"The {role} in {file.row} holds a line break. Is a quotation mark left open?"
    return found[0] if len(found) == 1 else ""


def _assign_label(family: Sequence[Manifest], columns: Sequence[str], certainty: int) -> None:
    for manifest in (each for each in family if set(columns) & set(each.columns)):
        manifest.rules["label"], manifest.certainty = f"column:{','.join(columns)}", certainty
        for file in manifest.entries:
            row = file.cells or {}
            file.label = clean_name(marked(row, columns) if len(columns) > 1 else row.get(columns[0], ""))


def _label_by_values(family: Sequence[Manifest]) -> tuple[list[str], int]:
    """The class column or one-hot columns of tables with no usual heading for it, and how certain that is."""
    taken = {name for each in family for name in (each.file_column, *(rule[7:] for rule in each.rules.values()))}
    others = {name: _values(family, name) for each in family for name in each.columns if name not in taken}
    others = {name: values for name, values in others.items() if any(values) and not _is_no_class(name, family)}
    if len(likely := [name for name in others if headings.LIKE_A_LABEL.search(name)]) == 1:
        return likely, 2
    flags = [name for name, values in others.items() if None not in map(flag_of, set(values) - {""})]
    if len(flags) > 1:
        labels = [marked(file.cells or {}, flags) for manifest in family for file in manifest.entries]
        if len(set(labels) - {""}) > 1 and sum(map(bool, labels)) >= NEARLY_ALL * len(labels):
            return flags, 2
    # Ids say nothing, and a class's number says nothing that its name does not.
    telling = [name for name, values in others.items() if len(others) == 1 or not _are_ids(name, values)]
    named = [name for name in telling if not all(map(_NUMBER.fullmatch, set(others[name])))]
    if len(named) == 1 and all(are_alike(zip(others[named[0]], others[name], strict=True)) for name in telling):
        telling = named
    return (telling, 1) if len(telling) == 1 and could_be_classes(others[telling[0]]) else ([], 0)


def _is_no_class(heading: str, family: Sequence[Manifest]) -> bool:
    """Whether a column holds predictions or folds: by its heading or, as in `list_eval_partition.txt`, its table's."""
    if heading.isdecimal():  # But `train_split.txt` lists one part's files with their classes.
        table = family[0]
        is_alone = len(family) == 1 and len(table.columns) == 2 and part_of_table(table.name) != "train"
        return is_alone and bool(headings.LIKE_A_SPLIT.search(PurePosixPath(table.name).stem))
    return bool(headings.LIKE_A_PREDICTION.search(heading) or headings.LIKE_A_SPLIT.search(heading))


def _are_ids(heading: str, values: list[str]) -> bool:
    """Whether a column only numbers the rows, or names their files in another way."""
    if len(set(values)) < len(values):
        return False
    is_count = all(map(str.isdecimal, values)) and max(map(int, values)) - min(map(int, values)) < len(values)
    return is_count or headings.rank("path", heading) != headings.UNKNOWN or all("/" in value for value in values)


def _assign_group(manifest: Manifest) -> None:
    """`NA` counts as a group: it may be a real name, and keeping its rows together leaks nothing."""
    patient = next(filter(headings.PATIENT.fullmatch, manifest.columns), None)
    for file in manifest.entries if patient else ():
        file.patient = (file.cells or {})[patient or ""]
    if not (column := _headed(manifest, "group")):
        return
    manifest.rules["group"], values = f"column:{column}", _values([manifest], column)
    for file, value in zip(manifest.entries, values, strict=True):
        file.group = value
    manifest.cautions += [
        Caution(f"The {count:,} rows whose {column} is {word} form one group. If it is unknown, leave them blank")
        for word in MISSING
        if (count := values.count(word)) > 1
    ]


def _assign_split(manifest: Manifest) -> None:
    headed = _headed(manifest, "split")
    for column in filter(None, (headed, *manifest.columns)) if "split" not in manifest.doubts else ():
        values = ["" if value in MISSING else value for value in _values([manifest], column)]
        if part_of := _parts_in(column, values, is_headed=column == headed):
            break
        if column == headed and any(values):
            fact = f"The column {column} holds no train, val or test, so it is not used as a split"
            manifest.cautions.append(Caution(fact, scope="split"))
    else:
        return
    manifest.rules["split"] = f"column:{column}"
    for file, value in zip(manifest.entries, values, strict=True):
        file.parts = (part_of.get(value) or "unused",)
        if value and not part_of[value]:
            advice = "Use train, val, test or unused there, or ignore the split with --split none."
            manifest.doubts.setdefault("split", f"In {file.row}, the split is {value!r}. {advice}")
    if blank := [file.row.split()[1] for file, value in zip(manifest.entries, values, strict=True) if not value]:
        fact = "Rows with no split are left out of the given split"
        manifest.cautions.append(Caution(fact, f"lines {some_of(blank)}", scope="split"))


def _parts_in(column: str, values: list[str], *, is_headed: bool) -> dict[str, Part | None]:
    """The part for each value of a column that gives the split. Empty for any other column."""
    distinct = set(values) - {""}
    if _FLAG.match(column) and len(distinct) == 2 and (flags := parts_of_flags(column, distinct)):
        # `is_valid` may also mean that the image is sound, but then most are.
        return dict(flags) if 2 * sum(flags.get(value) == "val" for value in values) <= len(values) else {}
    if is_headed:
        parts = {value: part_named(value) for value in distinct}
        return parts if any(parts.values()) or column.casefold() == "split" else {}
    if headings.rank("label", column) == headings.UNKNOWN and len(distinct) > 1 and all(map(part_named, distinct)):
        return {value: part_named(value) for value in distinct}
    return {}
