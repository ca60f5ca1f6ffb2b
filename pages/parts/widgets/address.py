"""Widgets whose value lives in the page's address, so that a link or a reload shows the same view."""

from collections.abc import Callable, Collection, Mapping, Sequence
from typing import Any

import streamlit as st

from bossa_core.results.records import Result
from pages.parts.widgets.problems import show_problem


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
    """The chosen key of `options`, which the address holds as `name`. With `pin` it holds the default too."""
    key, linked = f"address-{name}", st.query_params.get(name)
    if linked is not None and linked not in options:
        if linked != st.session_state.get(f"{key}-shown"):
            check_address(name, options, label)
        st.toast(f"The earlier choice of “{label}” does not go with the other choices, so another is shown.")
    value = linked if linked is not None and linked in options else default or next(iter(options))
    if linked != value and (pin or linked is not None):
        st.query_params[name] = value
    st.session_state[key] = st.session_state[f"{key}-shown"] = value
    widget(
        label,
        list(options),
        format_func=options.get,
        key=key,
        on_change=lambda: st.query_params.update({name: st.session_state[key] or value}),
        **more,
    )
    return value


def check_address(name: str, options: Collection[str], label: str) -> None:
    """Ends the page with an alert if the address gives `name` a value that is not among `options`."""
    linked = st.query_params.get_all(name)
    if unknown := [value for value in linked if value not in options]:
        with st.container():
            show_problem(f"The link asks for {unknown[0][:60]!r} as “{label}”, which is not available here.")
            st.button(
                "Go on without it",
                on_click=lambda: st.query_params.update({name: [value for value in linked if value in options]}),
                help="Keep the rest of the link.",
            )
        st.stop()


def go_to(**address: str) -> None:
    """Replace the whole address. For a widget's callback, or before `st.rerun`."""
    st.query_params.from_dict(address)


def choose_result(label: str, name: str, results: Sequence[Result], labels: Mapping[str, str], **more: Any) -> Result:
    """One of `results`, from a list of their `labels`, which are by id. `more` goes to `choose_in_address`."""
    by_id = {result.id: result for result in results}
    return by_id[choose_in_address(st.selectbox, label, name, {each: labels[each] for each in by_id}, **more)]
