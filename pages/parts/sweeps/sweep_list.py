"""Every stored sweep, and the way to add one from a bundle."""

from collections.abc import Mapping, Sequence
from datetime import datetime
from functools import partial

import streamlit as st

from bossa_core.analysis.damage import damaged_sweeps
from bossa_core.analysis.sweep_titles import sweep_titles
from bossa_core.export.bundles import import_bundle
from bossa_core.jobs import board
from bossa_core.jobs.background import SweepStatus, ensure_workers, sweep_status
from bossa_core.results.records import Sweep
from bossa_core.results.store import set_sweep_aside
from pages.parts.widgets.address import go_to
from pages.parts.widgets.problems import show_problem, shown_to_user
from pages.parts.widgets.rights import fragment
from pages.parts.widgets.text import plain

_PAGE = 15
_BADGES = {
    "queued": ":gray-badge[Waiting]",
    "running": ":blue-badge[Running]",
    "stopped": ":orange-badge[Stopped]",
    "finished": ":green-badge[Finished]",
}


def sweep_list(sweeps: Sequence[Sweep]) -> None:
    """Draw a searchable row for each sweep, newest first."""
    if not sweeps:
        st.info("There are no sweeps yet. Those that you start here or with `bossa-lab run` will be listed.")
        return
    wanted = st.text_input("Find", placeholder="Name, dataset, notes or id", help="Newest first.", width=400)
    titles = sweep_titles(sweeps)
    found = [s for s in sweeps if wanted.casefold() in f"{titles[s.id]} {s.dataset} {s.notes} {s.id}".casefold()]
    count = st.session_state.setdefault("sweeps-listed", _PAGE)
    is_busy = any(board.status(sweep.work).state != "idle" for sweep in found[:count])
    fragment(_rows, run_every=2 if is_busy else None)(found[:count], titles)
    if not found:
        st.caption("No sweep fits that.")
    if len(found) > count:
        more = partial(st.session_state.update, {"sweeps-listed": count + _PAGE})
        st.button(f"Show more ({len(found) - count:,} left)", on_click=more, help="List older sweeps too.")


def unreadable_sweep_list() -> None:
    """Draw the sweeps whose files are damaged. It is for the owner, since nothing tells whose data they used."""
    for identifier, problem in damaged_sweeps().items():
        with st.container(horizontal=True, vertical_alignment="center"):
            show_problem(problem)
            explanation = "Its file is renamed to end in .damaged. Until then, deleting a sweep deletes no results."
            if st.button("Set aside", key=f"aside-{identifier}", help=explanation):
                with shown_to_user():
                    set_sweep_aside(identifier)
                st.rerun()


def _rows(sweeps: Sequence[Sweep], titles: Mapping[str, str]) -> None:
    ensure_workers()
    for sweep in sweeps:
        with st.container(border=True, horizontal=True, vertical_alignment="center", key=f"sweep-{sweep.id}"):
            started = datetime.fromisoformat(sweep.created).astimezone().strftime("%Y-%m-%d %H:%M")
            about = plain(started if sweep.dataset in titles[sweep.id] else f"{sweep.dataset} · {started}")
            st.markdown(f"**{plain(titles[sweep.id])}** &ensp; :gray[{about}]", width="stretch")
            st.markdown(state_badges(sweep_status(sweep)), width="content")
            results_link(sweep)
            if st.button("Manage", key=f"manage-{sweep.id}", help="Cancel, resume, add values, rename or delete."):
                go_to(view="all", sweep=sweep.id)
                st.rerun()


def state_badges(status: SweepStatus) -> str:
    """Markdown for how many configurations are done, and badges for the state and any failures."""
    failed = f" :red-badge[{len(status.failures):,} failed]" if status.failures else ""
    damaged = f" :red-badge[{len(status.damage):,} damaged]" if status.damage else ""
    state = _BADGES[status.state]
    if status.state == "finished" and status.failures:
        state, failed = (":orange-badge[Partly done]", failed) if status.done else (":red-badge[Failed]", "")
    return f"{status.done:,} of {status.total:,} &ensp; {state}{failed}{damaged}"


def results_link(sweep: Sweep) -> None:
    """Draw a link to the sweep on the Results page."""
    st.page_link("pages/results.py", label="Open results", query_params={"sweep": sweep.id})


def import_form() -> None:
    """Draw the upload for a bundle, and import it once."""
    explanation = "A zip from the Share view or from `bossa-lab export`. Results that are already here are kept."
    if not (upload := st.file_uploader("Bundle", type="zip", help=explanation)):
        return
    with shown_to_user(), st.spinner("Checking the bundle"):
        if st.session_state.get("imported", (None,))[0] != upload.file_id:
            st.session_state["imported"] = upload.file_id, import_bundle(upload.getvalue(), upload.name)
    sweep, new = st.session_state["imported"][1]
    st.success(plain(f"Imported {sweep.name}. New results: {new:,}." if new else f"{sweep.name} has no new results."))
    results_link(sweep)
