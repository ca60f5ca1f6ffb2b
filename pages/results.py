"""Results: what one sweep found, and ways to question it. The page's address holds the sweep, view and settings."""

import streamlit as st

from bossa_core.analysis.filters import NO_FILTER
from bossa_core.results import store
from pages.parts.results.all_datasets import all_datasets
from pages.parts.results.heading import show_circumstances, show_conclusion
from pages.parts.results.questions import ANSWER, VIEWS, choose_view
from pages.parts.results.shown_results import ShownResults
from pages.parts.results.toolbar import choose_metric, filtered
from pages.parts.widgets.frame import frame
from pages.parts.widgets.jobs import folded_failures, watch
from pages.parts.widgets.problems import shown_to_user
from pages.parts.widgets.sweep_choice import choose_section, choose_sweep

viewer = frame("Results")
whole, titles = choose_sweep(viewer, as_title=True)
circumstances, progress = st.container(), st.container()
with st.container(horizontal=True, vertical_alignment="top", horizontal_alignment="distribute"):
    questions = st.container(width="content", gap="xsmall")
    with st.container(horizontal=True, width="content", gap="xsmall"):
        sweep = choose_section(whole, together=True, label_visibility="collapsed", width=190)
        metric = choose_metric(sweep)
        done, stored = len(store.results_of(whole)), store.results_of(sweep)
        results, only = (stored, NO_FILTER) if sweep.sections else filtered(sweep, stored)

with progress:
    status = watch(viewer, whole)
    if status.state == "finished" and status.done > done:  # The last ones arrived in between.
        st.rerun()
    folded_failures(viewer, whole, status)
shown = ShownResults(viewer, sweep, titles, results, metric, only, whole)
with circumstances, shown_to_user():
    show_circumstances(shown)
if not results:
    if stored:
        st.info("No result passes the filter.")
    elif status.state in ("queued", "running"):
        st.info("Results appear here as they finish.")
    st.stop()

with shown_to_user():
    with questions:
        view = choose_view(shown)
    so_far = "" if status.state == "finished" else "So far: "
    if sweep.sections and view == ANSWER:
        all_datasets(sweep, metric, so_far)
    else:
        if not sweep.sections:
            show_conclusion(shown, so_far, in_full=view == ANSWER)
        VIEWS[view].draw(shown)
