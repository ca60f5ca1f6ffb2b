"""The list that a dataset is chosen from, and the check that the viewer can use the choice."""

import contextlib
from collections.abc import Collection, Sequence

import streamlit as st

from bossa_core.datasets import saved
from bossa_core.datasets.builtin import catalogue
from bossa_core.datasets.sources import resolve_spec
from bossa_core.datasets.spec import DatasetSpec
from bossa_core.errors import InputError
from bossa_core.serving.viewers import Viewer
from pages.parts.widgets.address import check_address
from pages.parts.widgets.download import require_download
from pages.parts.widgets.lists import choose_named, told_apart
from pages.parts.widgets.problems import shown_to_user

_IN_ADDRESS = "source"
_AS_GIVEN = "as given"  # In the list of datasets, one that comes with its own classes and group.


def dataset_names(viewer: Viewer, also: Collection[str] = ()) -> dict[str, str]:
    """The datasets that this viewer may choose, by source. One that cannot be read is there only if it is in `also`."""
    names = {entry.name: entry.title for entry in catalogue.entries()}
    names |= {record.id: record.name for record in saved.list_saved() if record.is_readable or record.id in also}
    return {source: name for source, name in names.items() if viewer.may_use(DatasetSpec(source=source))}


def available(viewer: Viewer, dataset: DatasetSpec) -> DatasetSpec:
    """The resolved dataset. Raises InputError if it is not on this computer, or not for this viewer."""
    if not viewer.may_use(dataset):
        raise InputError("That dataset is not one that the owner offers to visitors. Choose one from the list.")
    return resolve_spec(dataset)


def if_available(viewer: Viewer, dataset: DatasetSpec) -> DatasetSpec | None:
    """The resolved dataset, or None where `available` would raise."""
    with contextlib.suppress(InputError):
        return available(viewer, dataset)
    return None


def choose_dataset(
    viewer: Viewer,
    key: str,
    *,
    default: DatasetSpec | None = None,
    stop: bool = True,
    label: str = "Dataset",
    in_address: bool = False,
    with_unreadable: bool = False,
) -> DatasetSpec:
    """The dataset in the list, which starts on `default`. One that is not available stays until another is chosen.

    That ends the page with an alert. Without `stop` it is returned, and the caller has to check it with `available`.
    A dataset that is not on disk yet always ends the page, with a button that downloads it.
    With `in_address`, a reload or a link finds the choice again.
    """
    given, linked = default or DatasetSpec(), st.query_params.get(_IN_ADDRESS, "") if in_address else ""
    resolved, start = if_available(viewer, given), _AS_GIVEN
    held = [linked, st.session_state.get(key, ""), (resolved or given).source]
    names = dataset_names(viewer, [record.id for record in saved.list_saved()] if with_unreadable else held)
    listed = set(names)
    if linked and key not in st.session_state:
        check_address(_IN_ADDRESS, listed, label)
        if not (resolved and linked == resolved.source):  # The default also knows its classes and rules.
            st.session_state[key] = linked
    if resolved:
        plain = DatasetSpec(source=resolved.source)
        name = names.setdefault(plain.source, plain.source)  # A path, from a TOML file or the command line.
        if given.model_copy(update={"source": plain.source}) == plain:
            start = plain.source
        elif resolved == resolve_spec(plain):
            names = {start if source == plain.source else source: title for source, title in names.items()}
        else:
            rules = "; ".join(
                f"{role} {rule}" for role, rule in resolved.rules().items() if rule != "auto" or role == "group"
            )
            names = {start: f"{name} ({', '.join(resolved.classes) or 'all classes'}; {rules})"} | names
    # Streamlit would move to another entry when the chosen one leaves the list, as when it is removed in another tab.
    chosen = st.session_state.get(key) or start
    if chosen not in names and resolved and chosen == resolved.source:
        chosen = start
    st.session_state[key] = chosen
    if in_address and chosen in listed - {DatasetSpec().source}:
        st.query_params[_IN_ADDRESS] = chosen
    elif linked and (chosen in names or chosen == _AS_GIVEN):
        del st.query_params[_IN_ADDRESS]
    names.setdefault(chosen, "Not available")
    explanation = "Add your own on the Datasets page." if viewer.is_owner else "The datasets that the owner offers."
    choose_named(label, names, key=key, help=explanation)
    dataset = (resolved or given) if chosen == _AS_GIVEN else DatasetSpec(source=chosen)
    require_download(viewer, dataset.source)
    if stop:
        with shown_to_user():
            available(viewer, dataset)
    return dataset


def choose_more_datasets(viewer: Viewer, key: str, start: Sequence[DatasetSpec]) -> list[DatasetSpec]:
    """The further datasets of a sweep. Those of `start` keep their own classes and rules."""
    names = dataset_names(viewer, [*(given.source for given in start), *st.session_state.get(key, ())])
    options, chosen = {source: DatasetSpec(source=source) for source in names}, []
    for number, given in enumerate(start, 2):
        resolved = if_available(viewer, given)
        if resolved and resolved.source in names and resolved == resolve_spec(options[resolved.source]):
            chosen.append(resolved.source)
        else:
            chosen.append(option := f"#{number}")
            options[option] = given
            names[option] = names.get(resolved.source, resolved.source) if resolved else "Not available"
    # One that has left the list, as when it is removed in another tab, stays chosen and fails by name.
    for source in {*st.session_state.get(key, ())} - names.keys():
        names[source], options[source] = "Not available", DatasetSpec(source=source)
    picked = st.multiselect(
        "More datasets",
        list(names),
        list(dict.fromkeys(chosen)),
        told_apart(names).__getitem__,
        key=key,
        placeholder="Optional",
        help="Run the same grid on these too, and rank the configurations over all of them. "
        "Each is read with its own classes and rules.",
    )
    for option in picked:
        require_download(viewer, options[option].source)
    return [options[option] for option in picked]
