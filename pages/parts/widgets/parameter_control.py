"""The widget for a method's parameter, made from its declaration."""

import functools
from collections.abc import Mapping
from typing import Any

import streamlit as st

from bossa_core.classify.registry import KERNELS
from bossa_core.encoding.registry import POOLINGS
from bossa_core.errors import InputError
from bossa_core.experiments.parameters import as_text, parameters
from bossa_core.features.registry import DESCRIPTORS
from pages.parts.widgets.open_list import open_list
from pages.parts.widgets.problems import shown_to_user
from pages.parts.widgets.rights import current_viewer

MAIN_PARAMETERS = ("pooling", "level", "descriptor", "words", "bins", "radius", "kernel", "c")
_REGISTRIES: dict[str, Mapping[str, Any]] = {"pooling": POOLINGS, "descriptor": DESCRIPTORS, "kernel": KERNELS}
_AS_PILLS = ("level", "pyramid")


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
    has_default = parameter.default is not None and name != "pooling"  # A comparison has two poolings by default.
    lists: dict[str, Any] = {"placeholder": "Default" + f": {as_text(parameter.default)}" * has_default} | shared
    named: dict[str, Any] = {"options": values, "format_func": lambda value: labels.get(value, value)}
    named["accept_new_options"] = bool(parameter.families) and current_viewer().is_owner  # Such as net:NAME.
    chosen: list[Any]
    if name in _AS_PILLS and several:
        chosen = sorted(st.pills(options=values, selection_mode="multi", default=start, **shared))
    elif name in _AS_PILLS:
        chosen = [st.pills(options=values, default=start[0], required=True, **shared)]
    elif not parameter.choices:
        spelling = functools.partial(_spelling, name)
        chosen = open_list(suggestions=values, start=start, several=several, spelling=spelling, **lists)
    elif several and not parameter.single:
        chosen = st.multiselect(default=start, select_all=False, **named | lists)
    else:
        chosen = [st.selectbox(index=values.index(start[0]) if start else None, **named | lists)]
    with shown_to_user():
        checked = [_value_of(name, text) for text in chosen if text is not None]
    return checked if several else next(iter(checked), None)


def _value_of(name: str, text: str) -> Any:
    if "," in text and not parameters()[name].families:  # One and a half to some, and two values to others.
        raise InputError(f"{name} cannot be {text!r}. Enter one value at a time, and write decimals with a point.")
    return parameters()[name].check(name, text)


def _spelling(name: str, text: str) -> str:
    try:
        return as_text(_value_of(name, text))
    except InputError:  # It stays in view, above its error.
        return text
