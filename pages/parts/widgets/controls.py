"""Widgets for the dataset and for the methods' parameters."""

import contextlib
import functools
from collections.abc import Mapping
from typing import Any

import streamlit as st

from bossa_core.classify.registry import KERNELS
from bossa_core.datasets import saved
from bossa_core.datasets.builtin import catalogue
from bossa_core.datasets.sources import resolve_spec
from bossa_core.datasets.spec import DatasetSpec
from bossa_core.encoding.registry import POOLINGS
from bossa_core.errors import InputError
from bossa_core.experiments.parameters import as_text, parameters
from bossa_core.features.registry import DESCRIPTORS
from pages.parts.widgets.download import require_download
from pages.parts.widgets.frame import Viewer
from pages.parts.widgets.open_list import open_list
from pages.parts.widgets.problems import shown_to_user

_REGISTRIES: dict[str, Mapping[str, Any]] = {"pooling": POOLINGS, "descriptor": DESCRIPTORS, "kernel": KERNELS}
_AS_GIVEN = "as given"  # In the list of datasets, one that comes with its own classes and group.
_AS_PILLS = ("level", "pyramid")


def dataset_names(viewer: Viewer) -> dict[str, str]:
    """The datasets that this viewer may choose, by source."""
    names = {entry.name: entry.title for entry in catalogue.entries()}
    names |= {record.id: record.name for record in saved.list_saved()}
    return {source: name for source, name in names.items() if viewer.may_use(DatasetSpec(source=source))}


def available(viewer: Viewer, dataset: DatasetSpec) -> DatasetSpec:
    """The resolved dataset. Raises InputError if it is not on this computer, or not for this viewer."""
    if not viewer.may_use(dataset):
        raise InputError("That dataset is not one that the owner offers to visitors. Choose one from the list.")
    return resolve_spec(dataset)


def if_available(viewer: Viewer, dataset: DatasetSpec) -> DatasetSpec | None:
    with contextlib.suppress(InputError):
        return available(viewer, dataset)
    return None


def choose_dataset(viewer: Viewer, key: str, *, default: DatasetSpec | None = None, stop: bool = True) -> DatasetSpec:
    """The dataset in the list, which starts on `default`. One that is not available stays until another is chosen.

    That ends the page with an alert. Without `stop` it is returned, and the caller has to check it with `available`.
    A dataset that is not on disk yet always ends the page, with a button that downloads it.
    """
    names, given = dataset_names(viewer), default or DatasetSpec()
    start = _AS_GIVEN
    if resolved := if_available(viewer, given):
        plain = DatasetSpec(source=resolved.source)
        name = names.setdefault(plain.source, plain.source)  # A path, from a TOML file or the command line.
        if given.model_copy(update={"source": plain.source}) == plain:
            start = plain.source
        elif resolved == resolve_spec(plain):
            names = {start if source == plain.source else source: title for source, title in names.items()}
        else:
            names = {start: f"{name} ({', '.join(resolved.classes) or 'all classes'}; group {resolved.group})"} | names
    # Streamlit would move to another entry when the chosen one leaves the list, as when it is removed in another tab.
    chosen = st.session_state.get(key) or start
    if chosen not in names and resolved and chosen == resolved.source:
        chosen = start
    st.session_state[key] = chosen
    names.setdefault(chosen, "Not available")
    st.selectbox(
        "Dataset",
        list(names),
        format_func=names.__getitem__,
        key=key,
        help="Add your own on the Datasets page." if viewer.is_owner else "The datasets that the owner offers.",
    )
    dataset = (resolved or given) if chosen == _AS_GIVEN else DatasetSpec(source=chosen)
    require_download(viewer, dataset.source)
    if stop:
        with shown_to_user():
            available(viewer, dataset)
    return dataset


def parameter_control(name: str, key: str, *, default: Any = None, several: bool = False, **options: Any) -> Any:
    """A checked value, or with `several` a list of them. None, or an empty list, leaves the method's own default.

    A value that cannot work ends the page with an alert below the widget. `options` go to the widget.
    """
    parameter = parameters()[name]
    if default is None and not several:
        default = parameter.default
    given = [] if default is None else list(default) if isinstance(default, list | tuple | range) else [default]
    start = [as_text(value) for value in given]
    known = parameter.choices() if parameter.choices else parameter.usual
    values = list(dict.fromkeys([*map(as_text, known), *start]))
    labels = {value: entry.label for value, entry in _REGISTRIES.get(name, {}).items()}
    shared: dict[str, Any] = {"label": parameter.title, "key": key, "help": parameter.help} | options
    placeholder = (
        "Default" if parameter.default is None or name == "pooling" else f"Default: {as_text(parameter.default)}"
    )
    lists: dict[str, Any] = {"placeholder": placeholder} | shared
    named: dict[str, Any] = {"options": values, "format_func": lambda value: labels.get(value, value)}
    chosen: list[Any]
    if name in _AS_PILLS and several:
        chosen = sorted(st.pills(options=values, selection_mode="multi", default=start, **shared))
    elif name in _AS_PILLS:
        chosen = [st.pills(options=values, default=start[0], required=True, **shared)]
    elif not parameter.choices:
        spelling = functools.partial(_spelling, name)
        chosen = open_list(suggestions=values, start=start, several=several, spelling=spelling, **lists)
    elif several:
        chosen = st.multiselect(default=start, select_all=False, **named | lists)
    else:
        chosen = [st.selectbox(index=values.index(start[0]) if start else None, **named | lists)]
    with shown_to_user():
        checked = [_value_of(name, text) for text in chosen if text is not None]
    return checked if several else next(iter(checked), None)


def _value_of(name: str, text: str) -> Any:
    if "," in text:  # One and a half to some, and two values to others.
        raise InputError(f"{name} cannot be {text!r}. Enter one value at a time, and write decimals with a point.")
    return parameters()[name].check(name, text)


def _spelling(name: str, text: str) -> str:
    try:
        return as_text(_value_of(name, text))
    except InputError:  # It stays in view, above its error.
        return text
