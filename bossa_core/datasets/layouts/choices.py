"""A listing under the user's rules for the class and the split, and the rules to offer where no default is plain."""

import contextlib
import dataclasses
import re
import shlex
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Sequence

from bossa_core.datasets.dataset import Caution, Part, Skipped
from bossa_core.datasets.layouts import headings
from bossa_core.datasets.layouts.columns import MISSING, could_be_classes
from bossa_core.datasets.layouts.listing import ListedFile, Listing
from bossa_core.datasets.layouts.rules import columns_of, values_of
from bossa_core.datasets.layouts.split_names import part_named, part_within, parts_of_flags
from bossa_core.datasets.spec import Role
from bossa_core.errors import InputError
from bossa_core.wording import counted, some_of

# The words before a number, the first word and the last. None matches a slash, so none is tried on a path.
_NAME_PATTERNS = (r"^([^\d/]+?)[ ._-]*\d[^/]*$", r"^([^\W_]+)[ ._-][^/]*\.\w+$", r"^[^/]*[ _-]([^\W_]+)\.\w+$")
_WHOLE_NUMBER = re.compile(r"(-?\d+)(\.0)?")  # pandas writes 1 as 1.0 in a table that has gaps.
_MOST_OFFERED = 8
_MOST_FOLDS = 20
_SAMPLE = 5000
_TOLD: tuple[tuple[Role, str], ...] = (("label", "The classes come"), ("split", "The split comes"))


def apply_rules(listing: Listing, rules: dict[Role, str]) -> None:
    """Set the classes and parts, and skip the files that have no class. Raises InputError where a doubt remains.

    The group's rule only settles a doubt about it here. Files are grouped once they have been scanned.
    """
    if rules["label"] != "auto":
        _apply_label(listing, rules["label"])
    elif needs_label_rule(listing):
        raise InputError(_refusal(listing))
    else:
        listing.cautions += listing.label_cautions
    for role, doubt in listing.doubts.items():
        if rules[role] == "auto":
            raise InputError(doubt)
    listing.skipped += [
        Skipped(file.name, _why_unlabelled(file, listing, rules["label"])) for file in listing.entries if not file.label
    ]
    listing.entries = [file for file in listing.entries if file.label]
    if rules["split"] != "auto":
        _apply_split(listing, rules["split"])
    if listing.rules.get("label", "").startswith("column:"):
        _settle_spellings(listing)
    _settle_repeats(listing)
    _name_unused_tables(listing, {name for rule in rules.values() for name in columns_of(rule, listing.columns)})
    told = [f"{what} from {listing.rules[role]}." for role, what in _TOLD if role in listing.rules]
    listing.description = " ".join([listing.description, *told]).strip()


def needs_label_rule(listing: Listing) -> bool:
    """Whether the listing has no classes by default, or doubtful ones."""
    return "label" in listing.doubts or not any(file.label for file in listing.entries)


def label_options(listing: Listing) -> dict[str, list[str]]:
    """The rules that would give plausible classes, each with those classes."""
    files = listing.entries[:: len(listing.entries) // _SAMPLE + 1]
    depth = max(file.name.count("/") for file in files)
    columns = sorted(listing.columns, key=lambda column: headings.rank("label", column))
    rules = [f"column:{column}" for column in columns] + [f"folder:{level + 1}" for level in range(depth)]
    rules += ["folder:-1"] * (len({file.name.count("/") for file in files}) > 1)
    options: dict[str, list[str]] = {}
    seen = []
    for rule in (*rules, *(f"pattern:{pattern}" for pattern in _NAME_PATTERNS)):
        try:
            values = values_of("label", rule, files, listing.columns)
        except InputError:
            continue
        classes = sorted(set(values) - {""})
        is_text = any("\n" in name for name in classes)
        is_split = rule == listing.rules.get("split") or all(map(part_within, classes))
        is_rare = not rule.startswith("column:") and 4 * sum(map(bool, values)) < len(values)
        is_counter = rule.startswith("pattern:") and options and len(classes) > 2 and all(map(str.isdecimal, classes))
        if (
            not (is_counter or is_text)
            and could_be_classes(values)
            and not is_split
            and not is_rare
            and (rule.startswith("column:") or values not in seen)
        ):
            options[rule] = classes
            seen.append(values)
    return options


def _refusal(listing: Listing) -> str:
    options = label_options(listing)
    # The few of each kind, so that a table's many columns do not crowd out the folders and names.
    kinds = [[rule for rule in options if rule.startswith(kind)] for kind in ("column", "folder", "pattern")]
    offers = [
        f"--label {shlex.quote(rule)} ({some_of(options[rule])})" for kind in kinds for rule in kind[:_MOST_OFFERED]
    ]
    cause = (
        listing.doubts.get("label")
        or f"{listing.name} holds no class folders, and no column that is plainly the class."
    )
    columns = f" Its columns are {', '.join(listing.columns)}." if listing.columns else ""
    problems = "".join(
        f" {table.name} is not used: {table.reason}." for table in listing.unused[:3] if not table.columns
    )
    advice = (
        f"Say which is the class: {'; or '.join(offers)}."
        if offers
        else "Put each class's files in a folder of its own, or list them in a manifest.csv with the columns path and "
        "label, or give --label column:NAME, folder:LEVEL or pattern:REGEX."
    )
    return f"{cause}{columns}{problems} {advice}"


def _apply_label(listing: Listing, rule: str) -> None:
    if rule.startswith("folder:") and listing.aside and not needs_label_rule(listing):
        _take_back(listing, rule)
    labels = values_of("label", rule, listing.entries, listing.columns)
    # A column headed `group` may well hold the classes, and each class must not become one group.
    is_the_group = rule.casefold() == listing.rules.get("group", "").casefold()
    for file, label in zip(listing.entries, labels, strict=True):
        file.label, file.group = label, "" if is_the_group else file.group
    listing.rules["label"] = rule
    listing.doubts.pop("label", None)


def _take_back(listing: Listing, rule: str) -> None:
    """List the files that were set aside for their folder's name, where the rule makes that very folder a class."""
    with contextlib.suppress(InputError):  # The rule fits none of them.
        values = values_of("label", rule, listing.aside, ())
        files = {file.name: file for file, value in zip(listing.aside, values, strict=True) if value == file.label}
        # Each is in the part of the classes beside it.
        parts = {_above_class(file): file.parts for file in listing.entries if file.label}
        unused: tuple[Part, ...] = tuple("unused" for _ in listing.entries[0].parts)
        for file in files.values():
            file.parts = parts.get(_above_class(file), unused)
        listing.entries += files.values()
        listing.skipped = [file for file in listing.skipped if file.path not in files]


def _above_class(file: ListedFile) -> str:
    return f"/{file.name}".partition(f"/{file.label}/")[0]


def _why_unlabelled(file: ListedFile, listing: Listing, rule: str) -> str:
    if rule != "auto":
        return f"the rule {rule} gives it no class"
    if file.row and len(columns_of(listing.rules.get("label", ""), listing.columns)) > 1:
        return f"{file.row} marks no class, or several"
    return f"{file.row} has no label" if file.row else "it lies outside the class folders"


def _apply_split(listing: Listing, rule: str) -> None:
    listing.cautions = [caution for caution in listing.cautions if caution.scope != "split"]
    listing.rules.pop("split", None)
    values = [""] * len(listing.entries)
    parts: dict[str, tuple[Part, ...]] = {"": ()}
    if rule != "none":
        values = [
            "" if value in MISSING else value for value in values_of("split", rule, listing.entries, listing.columns)
        ]
        parts = _parts_by_value(listing, rule, sorted(set(values) - {""}))
        listing.rules["split"] = rule
        if left := [file.name for file, value in zip(listing.entries, values, strict=True) if value not in parts]:
            fact = f"The given split leaves out {counted(len(left), 'file')} for which its rule names no part"
            listing.cautions.append(Caution(fact, some_of(left), scope="split"))
    unused: tuple[Part, ...] = tuple("unused" for _ in next(iter(parts.values())))
    for file, value in zip(listing.entries, values, strict=True):
        file.parts = parts.get(value, unused)


def _parts_by_value(listing: Listing, rule: str, values: Sequence[str]) -> dict[str, tuple[Part, ...]]:
    """Each value's part in every split. Values that name no part are folds, and each is tested once."""
    named = {value: part for value in values if (part := part_named(value) or part_within(value))}
    if named := named or parts_of_flags("".join(columns_of(rule, listing.columns)), values):
        if "train" not in named.values() or not {"val", "test"} & set(named.values()):
            raise InputError(
                f"The split rule {rule} gives {some_of(values)}, but a split needs train, and val or test."
            )
        return {value: (part,) for value, part in named.items()}
    if not 2 <= len(values) <= _MOST_FOLDS:
        raise InputError(
            f"The split rule {rule} gives {some_of(values) or 'nothing'}. It must give train, val and test, "
            f"or 2 to {_MOST_FOLDS} folds."
        )
    fact = f"The split rule gives {len(values)} values that name no part, so each is a fold and is tested once"
    listing.cautions.append(Caution(fact, some_of(values), scope="split"))
    return {value: tuple("test" if value == tested else "train" for tested in values) for value in values}


def _settle_spellings(listing: Listing) -> None:
    """Make one class of typed labels such as Hand, HAND and "hand.", but not of codes such as A and a, or Aa and AA."""
    spellings: dict[str, list[str]] = {}
    for label, _ in Counter(file.label for file in listing.entries).most_common():
        word = " ".join(unicodedata.normalize("NFKC", label).casefold().split()).removesuffix(".")
        whole = _WHOLE_NUMBER.fullmatch(word)
        spellings.setdefault(whole[1] if whole else word if len(word) > 2 else label, []).append(label)
    usual = {label: labels[0] for labels in spellings.values() for label in labels}
    for file in listing.entries:
        file.label = usual[file.label]
    if merged := [" / ".join(labels) for labels in spellings.values() if len(labels) > 1]:
        listing.cautions.append(Caution("Spellings of one label are read as one class", some_of(merged)))


def _settle_repeats(listing: Listing) -> None:
    """Count a repeated row once. A file listed again in another way is a duplicate, under a name of its own."""
    distinct = list({(file.path, file.label, file.parts, file.group): file for file in listing.entries}.values())
    if repeats := len(listing.entries) - len(distinct):
        listing.cautions.append(Caution(f"Left out: {counted(repeats, 'repeated row')} of the manifest"))
    seen: Counter[str] = Counter()
    listing.entries = []
    for file in distinct:
        seen[file.name] += 1
        is_again = seen[file.name] > 1
        listing.entries.append(dataclasses.replace(file, name=f"{file.name} ({seen[file.name]})") if is_again else file)


def _name_unused_tables(listing: Listing, chosen_columns: set[str]) -> None:
    by_reason = defaultdict(list)
    for table in listing.unused:
        if not chosen_columns.intersection(table.columns):
            by_reason[table.reason].append(table.name)
    listing.cautions += [
        Caution("A table is not used", f"{some_of(names)} ({why})") for why, names in by_reason.items()
    ]
