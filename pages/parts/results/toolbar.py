"""The controls at the top of the Results page: which sweep, which score, which results and which view."""

from collections import Counter
from collections.abc import Sequence

import streamlit as st

from bossa_core.analysis.filters import NO_FILTER, Filter
from bossa_core.analysis.labels import flatten, format_value, in_order, parameter_title, varying
from bossa_core.analysis.measures import metric_titles
from bossa_core.results import store
from bossa_core.results.records import Result, Sweep
from pages.parts.results.views import VIEWS
from pages.parts.widgets.address import check_address, choose_in_address, choose_several_in_address, go_to, told_apart
from pages.parts.widgets.frame import Viewer
from pages.parts.widgets.jobs import linked_sweep
from pages.parts.widgets.problems import shown_to_user


def choose_sweep(viewer: Viewer) -> tuple[Sweep, dict[str, str]]:
    """The linked sweep or else the newest, and the titles of all that the viewer may see."""
    sweeps, sweep = [each for each in store.list_sweeps() if viewer.may_see(each)], None
    with shown_to_user(stop=False):
        sweep = linked_sweep(viewer) or next(iter(sweeps), None)
        if not sweep:
            st.info(f"There are no results yet. Start a sweep{', or import one' * viewer.is_owner}.")
    if not sweep:
        st.page_link("pages/sweeps.py", label="Go to Sweeps")
        st.stop()
    if "sweep" not in st.query_params:
        st.query_params["sweep"] = sweep.id
    titles = _titles(sweeps if sweep in sweeps else [sweep, *sweeps])
    st.session_state["shown-sweep"] = sweep.id
    st.selectbox(
        "Sweep",
        list(titles),
        format_func=titles.__getitem__,
        key="shown-sweep",
        on_change=lambda: go_to(sweep=st.session_state["shown-sweep"]),
        help="Every stored sweep, also those from the Compare page and the command line.",
    )
    return sweep, titles


def _titles(sweeps: Sequence[Sweep]) -> dict[str, str]:
    """By id. A preset gives the same name to its sweep on every dataset."""
    counts = Counter(sweep.name for sweep in sweeps)
    return told_apart({each.id: each.name + f" · {each.dataset}" * (counts[each.name] > 1) for each in sweeps})


def choose_metric() -> str:
    explanation = "Balanced accuracy weighs every class equally. MAP is the mean average precision of classification."
    return choose_in_address(st.segmented_control, "Score", "metric", metric_titles(), help=explanation)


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
    is_on = any(f"only_{name}" in st.query_params for name in names)
    explanation = "Keep only some values of a parameter, in the sentence and in every view."
    with st.popover("Filter", help=explanation, type="primary" if is_on else "secondary", disabled=not names):
        for name in names:
            chosen = choose_several_in_address(
                parameter_title(name),
                f"only_{name}",
                offered[name],
                placeholder="All",
                help="Methods that lack this parameter always stay.",
            )
            if chosen:
                wanted[name] = in_order(flat[name] for flat in flats.values() if str(flat[name]) in chosen)
    only = Filter(wanted, names) if wanted else NO_FILTER
    kept = list(filter(only.passes, results))
    shown = f"{len(kept):,} of {len(sweep.entries):,}" if len(kept) < len(sweep.entries) else f"{len(kept):,}"
    st.page_link(
        "pages/sweeps.py",
        label=f"Configurations: {shown}",
        query_params={"sweep": sweep.id, "view": "all"},
        help="Open this sweep on the Sweeps page, to add values or to rename it.",
    )
    return kept, only


def choose_view(results: Sequence[Result]) -> str:
    combined = any(result.config.get("channels") for result in results)
    titles = {name: view.title for name, view in VIEWS.items() if combined or name != "channels"}
    explanation = "Ways to look at these results."
    return choose_in_address(
        st.segmented_control, "View", "view", titles, help=explanation, label_visibility="collapsed"
    )
