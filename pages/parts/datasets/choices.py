"""How a saved dataset is read: controls for its class, group and split, and a preview of what they give."""

import contextlib
from collections.abc import Sequence

import streamlit as st

from bossa_core.datasets import saved
from bossa_core.datasets.dataset import Dataset
from bossa_core.datasets.layouts.choices import label_options
from bossa_core.datasets.layouts.listing import Listing
from bossa_core.datasets.layouts.rules import plain_rules
from bossa_core.datasets.loader import load_dataset
from bossa_core.datasets.sources import list_source
from bossa_core.datasets.spec import ROLES, DatasetSpec, Role
from bossa_core.errors import InputError
from bossa_core.wording import counted, some_of
from pages.parts.widgets.jobs import reading
from pages.parts.widgets.lists import choose_named
from pages.parts.widgets.problems import shown_to_user
from pages.parts.widgets.text import plain

TITLE = "Choose classes, groups and split"
_PREVIEW_ROWS = 8
_KINDS = {"column": "A table's column", "folder": "A folder level", "pattern": "A file-name pattern"}
_NONE = {"group": "Each file alone", "split": "No given split"}
_NEEDS = {"label": "classes need", "group": "groups need", "split": "split needs"}
_CONTROLS = {
    "label": ("Label", "Where each file's class comes from. Automatic takes a table's class column, or the folders."),
    "group": (
        "Groups",
        "A group, such as a patient, stays on one side of every fold. Automatic takes a table's group column, DICOM "
        "patient ids, and patients in folders and names. Copies of one picture always stay together.",
    ),
    "split": (
        "Split",
        "Where each file's part comes from: train, val or test. Other values are folds, and each is tested once.",
    ),
}


def choose(record: saved.SavedDataset, dataset: Dataset | None) -> DatasetSpec | None:
    """Draw the controls and the preview. Returns what the controls say, or None if that is what is saved.

    `dataset` is None where the saved choices give none, as when the layout is ambiguous.
    """
    listing = None
    if dataset is None:
        with contextlib.suppress(InputError), reading() as progress:  # The page has already shown the cause.
            listing = list_source(record.id, progress)
    if listing:
        _offer_labels(record, listing)
    columns = dataset.columns if dataset else listing.columns if listing else ()
    rules = {}
    for role, place in zip(ROLES, st.columns(len(ROLES)), strict=True):
        with place:
            rules[str(role)] = _rule(record, role, columns)
    preview, is_same = dataset, all(rule == getattr(record, role) for role, rule in rules.items())
    choices = DatasetSpec.model_validate({"source": record.id, "saved_choices": False, **rules})
    if not is_same:
        preview = None
        with shown_to_user(stop=False):
            preview = None if any(rule.endswith(":") for rule in rules.values()) else _load(choices)
    if preview:
        _show_preview(preview)
    elif listing:
        files = [listing.entries[at] for at in _spread(len(listing.entries))]
        _show_rows([{"File": file.name, **(file.cells or {})} for file in files])
    kept = record.classes if choices.label == record.label else ()
    # A half-typed rule gives no preview, and the list would drop the classes that were just chosen.
    known = preview or (dataset if choices.label == record.label else None)
    classes = st.multiselect(
        "Classes",
        sorted({*(known.all_classes if known else ()), *kept}),
        kept,
        placeholder="All classes",
        key=f"classes-{record.id}-{choices.label}",
        help="The classes to keep. Leave it empty for all of them.",
    )
    choices = choices.model_copy(update={"classes": tuple(classes)})
    is_same = is_same and choices.classes == record.classes
    if st.button("Apply", disabled=is_same, help="Use these choices in every later run."):
        with shown_to_user(stop=False):
            apply(choices)
            st.rerun()
    if not is_same:
        st.caption("Not applied yet. The figures below, and the other pages, still use the earlier choices.")
    return None if is_same else choices


def apply(choices: DatasetSpec) -> None:
    """Save a dataset's classes and rules. Raises InputError, and keeps the old ones, if the new ones do not work."""
    for role in ROLES:
        kind, colon, argument = getattr(choices, role).partition(":")
        if colon and not argument:
            raise InputError(f"The {_NEEDS[role]} a {kind}. Give one under “{TITLE}”.")
    _load(choices)
    saved.update(choices.source, classes=choices.classes, label=choices.label, group=choices.group, split=choices.split)


def _load(choices: DatasetSpec) -> Dataset:
    with reading() as progress:
        return load_dataset(choices, progress)


def _key(record: saved.SavedDataset, role: Role, kind: str = "") -> str:
    return f"{role}-{kind}-{record.id}"


def _offer_labels(record: saved.SavedDataset, listing: Listing) -> None:
    """Draw a button for each rule that gives plausible classes. It fills in the controls."""

    def fill(rule: str) -> None:
        kind, _, argument = rule.partition(":")
        st.session_state[_key(record, "label")] = kind
        st.session_state[_key(record, "label", kind)] = int(argument) if kind == "folder" else argument

    if options := label_options(listing):
        st.caption("The classes could be:")
    with st.container(horizontal=True):
        for rule, classes in options.items():
            kind, _, argument = rule.partition(":")
            place = {"column": argument, "folder": f"Folder {argument}", "pattern": "Names"}[kind]
            title = plain(f"{place}: {some_of(classes)}")
            st.button(title, on_click=fill, args=[rule], key=f"offer-{rule}", help=plain(f"Try the rule {rule}."))


def _rule(record: saved.SavedDataset, role: Role, columns: Sequence[str]) -> str:
    """The rule that a role's controls give. It ends with its colon while it lacks its column or pattern."""
    saved_kind, _, saved_argument = getattr(record, role).partition(":")
    kinds = {kind: "Automatic" if kind == "auto" else _NONE[role] for kind in plain_rules(role)}
    kinds |= {kind: name for kind, name in _KINDS.items() if kind != "column" or columns or kind == saved_kind}
    title, explanation = _CONTROLS[role]
    st.session_state.setdefault(_key(record, role), saved_kind)
    kind = choose_named(title, kinds, key=_key(record, role), help=explanation)
    start, key = saved_argument if kind == saved_kind else "", _key(record, role, kind)
    argument: object
    if kind == "column":
        st.session_state.setdefault(key, start or None)
        options = list(dict.fromkeys(filter(None, [*columns, start])))
        argument = st.selectbox(f"{title} column", options, None, key=key, help="The column that holds the value.")
    elif kind == "folder":
        st.session_state.setdefault(key, int(start or (-1 if role == "group" else 1)))
        explanation = "1 is the top folder in the preview's names, 2 the next, and -1 the folder that holds the file."
        argument = st.number_input(f"{title} level", -999, 999, key=key, help=explanation)
    elif kind == "pattern":
        st.session_state.setdefault(key, start)
        explanation = "A regular expression. The value is what it matches in a file's name, or its part in brackets."
        argument = st.text_input(f"{title} pattern", placeholder=r"^(.+)_\d+", key=key, help=explanation)
    else:
        return kind
    return f"{kind}:{'' if argument is None else argument}"


def _show_preview(dataset: Dataset) -> None:
    rows = [
        {
            "File": dataset.images[at].name,
            "Class": dataset.images[at].label,
            "Group": str(dataset.groups[at] + 1),
            **({"Part": dataset.splits[0][at]} if dataset.splits else {}),
        }
        for at in _spread(len(dataset.images))
    ]
    _show_rows(rows)
    files, classes = len({image.name for image in dataset.images}), dataset.classes
    figures = (
        f"{counted(files, 'file')} in {counted(len(set(dataset.groups)), 'group')}, {len(dataset.skipped):,} skipped"
    )
    st.caption(plain(f"{figures}. Classes: {some_of(classes)}. {dataset.description}"))


def _show_rows(rows: list[dict[str, str]]) -> None:
    st.dataframe(rows, hide_index=True, row_height=28)


def _spread(count: int) -> list[int]:
    """A few positions among this many, from the first to the last."""
    return sorted({round(step * (count - 1) / (_PREVIEW_ROWS - 1)) for step in range(_PREVIEW_ROWS)})
