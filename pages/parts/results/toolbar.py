"""The controls at the top of the Results page: which score and which results."""

from typing import Any

import streamlit as st

from bossa_core.analysis.dataset_table import sweep_metric
from bossa_core.analysis.filters import NO_FILTER, Filter
from bossa_core.analysis.labels import flatten, format_value, in_order, parameter_title, varying
from bossa_core.analysis.measures import metric_titles
from bossa_core.results.records import Result, Sweep
from pages.parts.widgets.address import check_address, choose_in_address


def choose_metric(sweep: Sweep) -> str:
    """The name of the metric that the page shows: at first, the one that leads the sweep."""
    look: dict[str, Any] = {"label_visibility": "collapsed", "width": 180}
    return choose_in_address(st.selectbox, "Score", "metric", metric_titles(), default=sweep_metric(sweep), **look)


def filtered(sweep: Sweep, results: list[Result]) -> tuple[list[Result], Filter]:
    """The results that pass the filter, and the filter."""
    flats = {entry.result: flatten(entry.config) for entry in sweep.entries}
    names, wanted = varying(list(flats.values())), {}
    offered = {
        name: {str(v): format_value(name, v) for v in in_order(f[name] for f in flats.values() if f[name] is not None)}
        for name in names
    }
    for key in [key for key in st.query_params if key.startswith("only_")]:
        check_address(key, offered.get(key.removeprefix("only_"), ()), f"Filter on {key.removeprefix('only_')}")
    if not names:
        return results, NO_FILTER
    is_on = any(f"only_{name}" in st.query_params for name in names)
    explanation = "Keep only some values of a parameter, in the sentence and in every view."
    with st.popover("Filter", help=explanation, type="primary" if is_on else "secondary"):
        for name in names:
            if chosen := _kept_values(name, offered[name]):
                wanted[name] = in_order(flat[name] for flat in flats.values() if str(flat[name]) in chosen)
    only = Filter(wanted, names) if wanted else NO_FILTER
    return list(filter(only.passes, results)), only


def _kept_values(name: str, offered: dict[str, str]) -> list[str]:
    """The keys of `offered` that the filter keeps for a parameter. They live in the address."""
    key = f"only_{name}"
    st.session_state[key] = st.query_params.get_all(key)
    return st.multiselect(
        parameter_title(name),
        list(offered),
        format_func=offered.__getitem__,
        key=key,
        on_change=lambda: st.query_params.update({key: st.session_state[key]}),
        placeholder="All",
        help="Methods that lack this parameter always stay.",
    )
