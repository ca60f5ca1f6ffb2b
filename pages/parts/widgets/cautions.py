"""Cautions about a result's data, as an alert and as a folded list."""

from collections.abc import Sequence

import streamlit as st

from bossa_core.analysis.comparisons import on_largest_partition
from bossa_core.analysis.conclusions import undermining
from bossa_core.analysis.leaks import grouping
from bossa_core.datasets.dataset import sentences
from bossa_core.experiments.spec import make_spec
from bossa_core.results import store
from bossa_core.results.partition import Partition
from bossa_core.results.records import Result, Sweep
from bossa_core.serving.viewers import Viewer
from pages.parts.widgets.jobs import start
from pages.parts.widgets.problems import shown_to_user
from pages.parts.widgets.text import plain

_MOST_WARNINGS = 200


def show_undermining(results: Sequence[Result]) -> None:
    """Draw an alert with whatever makes the scores misleading, and their grouping. It belongs beside any conclusion."""
    if facts := undermining(results):
        st.warning("\n\n".join(map(plain, facts)), icon=":material/warning:")
    st.caption(plain(grouping(results)))


def offer_cross_validation(viewer: Viewer, sweep: Sweep, results: Sequence[Result]) -> None:
    """Where the given split leaks, draw a button that runs the same settings under cross-validation."""
    partition = store.load_partition(on_largest_partition(results)[0].partition)
    protocol = partition.leaked_groups and partition.cross_validation
    explanation = "Run the same settings with folds that keep each group on one side. This sweep is kept."
    if protocol and sweep.has_sources and st.button(f"Run with {protocol} instead", help=explanation):
        with shown_to_user(stop=False):
            started = start(viewer, make_spec(sweep.spec | {"protocol": protocol, "name": ""}))
            st.switch_page("streamlit_app.py", query_params={"sweep": started.id})


def show_data_warnings(viewer: Viewer, partition: Partition) -> None:
    """Skipped files and the other cautions, with the file names that `show_undermining` leaves out."""
    if notes := sentences(caution for caution in partition.cautions if caution.names or not caution.undermines):
        with st.expander(f"Notes on the data ({len(notes):,})", expanded=len(notes) <= 3):
            st.text("\n".join(map(viewer.redact, notes[:_MOST_WARNINGS])))
