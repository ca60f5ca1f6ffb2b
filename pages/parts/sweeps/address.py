"""Widgets whose value lives in the page's address, so that a link or a reload shows the same view."""

from collections import Counter
from collections.abc import Callable, Mapping
from typing import Any

import streamlit as st


def choose_in_address(
    widget: Callable[..., Any],
    label: str,
    name: str,
    options: Mapping[str, str],
    *,
    default: str | None = None,
    pin: bool = False,
    **more: Any,
) -> str:
    """One key of `options`. With `pin` even the default is written, for one that could be different tomorrow."""
    key, linked = f"address-{name}", st.query_params.get(name)
    if linked is not None and linked not in options:
        st.toast(f"The link's choice of “{label}” is not available here, so another is shown.")
    value = linked if linked is not None and linked in options else default or next(iter(options))
    if linked != value and (pin or linked is not None):
        st.query_params[name] = value
    st.session_state[key] = value
    widget(
        label,
        list(options),
        format_func=options.get,
        key=key,
        on_change=lambda: st.query_params.update({name: st.session_state[key] or value}),
        **more,
    )
    return value


def choose_several_in_address(label: str, name: str, options: Mapping[str, str], **more: Any) -> list[str]:
    key = f"address-{name}"
    st.session_state[key] = values = [value for value in st.query_params.get_all(name) if value in options]
    st.multiselect(
        label,
        list(options),
        format_func=options.__getitem__,
        key=key,
        on_change=lambda: st.query_params.update({name: st.session_state[key]}),
        **more,
    )
    return values


def told_apart(names: Mapping[str, str]) -> dict[str, str]:
    """By id. Equal names get the start of their ids, since a list tells its options apart by their text."""
    counts = Counter(names.values())
    return {key: f"{name} ({key[:6]})" if counts[name] > 1 else name for key, name in names.items()}


def go_to(**address: str) -> None:
    """Replace the whole address. For a widget's callback, or before `st.rerun`."""
    st.query_params.from_dict(address)
