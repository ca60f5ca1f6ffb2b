"""Which sweep a page is about: the one in its address, or one that is chosen from a list."""

from functools import partial
from typing import Any

import streamlit as st

from bossa_core.analysis.sweep_titles import sweep_titles
from bossa_core.errors import InputError
from bossa_core.results import store
from bossa_core.results.records import Sweep
from bossa_core.serving.viewers import Viewer
from pages.parts.widgets.address import choose_in_address, go_to
from pages.parts.widgets.lists import choose_named, told_apart
from pages.parts.widgets.problems import shown_to_user
from pages.parts.widgets.text import plain

_KEY = "shown-sweep"


def choose_sweep(viewer: Viewer, *, as_title: bool = False) -> tuple[Sweep, dict[str, str]]:
    """The linked sweep or else the newest, and the titles of all that the viewer may see.

    `as_title` makes its name the page's title, and the list then only leads to the others.
    """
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
    titles = told_apart(sweep_titles(sweeps if sweep in sweeps else [sweep, *sweeps]))
    st.session_state[_KEY] = None if as_title else sweep.id
    choose = partial(choose_named, "Sweep", titles, key=_KEY, on_change=lambda: go_to(sweep=st.session_state[_KEY]))
    if not as_title:
        choose(help="Every stored sweep, also those from the Compare page and the command line.")
        return sweep, titles
    with st.container(horizontal=True, vertical_alignment="center", horizontal_alignment="distribute"):
        st.title(plain(sweep.name), anchor=False, width="content")
        if len(titles) > 1:
            choose(index=None, placeholder="Open another sweep", label_visibility="collapsed", width=360)
    return sweep, titles


def choose_section(sweep: Sweep, *, together: bool = False, **look: Any) -> Sweep:
    """The chosen one of `Sweep.by_dataset`. With `together` the list begins with all of them, as the sweep itself."""
    if not sweep.sections:
        return sweep
    numbers = (str(number) for number, section in enumerate(sweep.sections, 1) if not section.failure)
    options = ({"all": sweep} if together else {}) | dict(zip(numbers, sweep.by_dataset(), strict=True))
    names = {key: "All datasets" if each.sections else each.dataset for key, each in options.items()}
    return options[choose_in_address(st.selectbox, "Dataset", "dataset", names, help="This sweep has several.", **look)]


def linked_sweep(viewer: Viewer) -> Sweep | None:
    """The sweep that the page's address names, if any. Raises InputError if the viewer cannot have it."""
    if not (identifier := st.query_params.get("sweep")):
        return None
    if not viewer.may_see(sweep := store.load_sweep(identifier)):
        raise InputError("That link is to results on a dataset that the owner does not offer to visitors.")
    return sweep
