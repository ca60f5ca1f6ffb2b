"""What the owner can change: a saved dataset's name, classes, groups and visibility, and the cache."""

import streamlit as st

from bossa_core.analysis.labels import format_bytes
from bossa_core.datasets import cached_files, saved
from bossa_core.datasets.dataset import Dataset
from bossa_core.datasets.loader import load_dataset
from bossa_core.datasets.spec import DatasetSpec
from bossa_core.errors import InputError
from pages.parts.widgets.jobs import reading
from pages.parts.widgets.lists import choose_named
from pages.parts.widgets.problems import shown_to_user

_HELP = """A group, such as a patient, stays on one side of every fold. Automatic takes a manifest's group column,
DICOM patient ids and videos. Identical files always stay together."""
_GROUP_KINDS = {
    "auto": "Automatic",
    "none": "Each file alone",
    "column": "A manifest column",
    "folder": "A folder level",
    "pattern": "A file-name pattern",
}


def manage(record: saved.SavedDataset) -> bool:
    """Draw Rename, Remove and Offer to visitors. Returns whether the dataset was removed."""
    rename = st.popover("Rename", help="Its results are kept.")
    with rename, st.form(f"rename-{record.id}", border=False), shown_to_user(stop=False):
        name = st.text_input("Name", record.name, help="The command line accepts it in place of a path.")
        if st.form_submit_button("Save the name", help="Use this name from now on."):
            saved.rename(record.id, name)
            st.rerun()
    with st.popover("Remove", help="Take it off the list."), shown_to_user(stop=False):
        st.write("The uploaded copy is deleted." if record.is_upload else "Your own files are not touched.")
        if st.button("Remove this dataset", type="primary", help="Its finished results are kept."):
            saved.remove(record.id)
            return True
    offered = st.toggle(
        "Offer to visitors",
        record.offered,
        key=f"offer-{record.id}",
        help="Visitors can then run on it, and see its images, its file names and every result on it.",
    )
    if offered != record.offered:
        with shown_to_user(stop=False):
            record = saved.update(record.id, offered=offered)
    if record.offered:
        st.caption("Visitors can use this dataset.", width="content")
    return False


def choose_classes_and_groups(record: saved.SavedDataset, dataset: Dataset | None) -> DatasetSpec | None:
    """What the controls say, or None if that is what is saved.

    Without a `dataset`, as when its files have changed under the saved choices, these can still be undone.
    """
    known = dataset.all_classes if dataset else ()
    classes = st.multiselect(
        "Classes",
        sorted({*known, *record.classes}),
        record.classes,
        placeholder="All classes",
        key=f"classes-{record.id}",
        help="The classes to keep. Leave it empty for all of them.",
    )
    group = _group_rule(record, dataset.columns if dataset else ())
    is_same = (tuple(classes), group) == (record.classes, record.group)
    choices = DatasetSpec(source=record.id, classes=tuple(classes), group=group, saved_choices=False)
    if st.button("Apply", disabled=is_same, help="Use these choices in every later run."):
        with shown_to_user(stop=False):
            apply(choices)
            st.rerun()
    if not is_same:
        st.caption("Not applied yet. The figures below, and the other pages, still use the earlier choices.")
    return None if is_same else choices


def apply(choices: DatasetSpec) -> None:
    """Save a dataset's classes and group. Raises InputError, and keeps the old ones, if the new ones do not work."""
    kind, colon, argument = choices.group.partition(":")
    if colon and not argument:
        raise InputError(f"The groups need a {kind}. Give one under “Choose classes and groups”.")
    with reading() as progress:
        load_dataset(choices, progress)
    saved.update(choices.source, classes=choices.classes, group=choices.group)


def _group_rule(record: saved.SavedDataset, columns: tuple[str, ...]) -> str:
    """The group rule that the controls give. It ends with its colon while it lacks its column or pattern."""
    saved_kind, _, saved_argument = record.group.partition(":")
    kinds = {kind: name for kind, name in _GROUP_KINDS.items() if kind != "column" or columns or kind == saved_kind}
    left, right = st.columns(2)
    with left:
        kind = choose_named("Groups", kinds, index=list(kinds).index(saved_kind), key=f"group-{record.id}", help=_HELP)
    start, key = saved_argument if kind == saved_kind else "", f"group-{kind}-{record.id}"
    argument: object
    if kind == "column":
        index = columns.index(start) if start in columns else None
        argument = right.selectbox("Column", columns, index, key=key, help="Rows with the same value form a group.")
    elif kind == "folder":
        explanation = "1 is the top folder, 2 the next, and -1 the folder that holds the file."
        argument = right.number_input("Level", -999, 999, int(start or -1), key=key, help=explanation)
    elif kind == "pattern":
        explanation = "A regular expression. Files are grouped by what it matches, or by its parts in brackets."
        argument = right.text_input("Pattern", start, placeholder=r"patient(\d+)", key=key, help=explanation)
    else:
        return kind
    return f"{kind}:{'' if argument is None else argument}"


def show_cache() -> None:
    """Draw the cache's size, and the button that clears it."""
    with st.container(horizontal=True, vertical_alignment="center"):
        st.caption(f"The cache holds {format_bytes(cached_files.cache_size())}.", width="content")
        st.button(
            "Clear the cache",
            on_click=cached_files.clear_cache,
            help="It holds only what can be computed again. Results, uploads and downloads stay.",
        )
