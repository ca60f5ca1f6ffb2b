"""Results: understand one sweep, and share it. The page's address holds the sweep, the view and its settings."""

import streamlit as st

from bossa_core.analysis.conclusions import conclusion
from bossa_core.analysis.filters import NO_FILTER
from bossa_core.results import store
from pages.parts.results.all_datasets import all_datasets
from pages.parts.results.shown_results import ShownResults
from pages.parts.results.toolbar import choose_metric, choose_view, filtered
from pages.parts.results.views import VIEWS
from pages.parts.widgets.cautions import offer_cross_validation, show_undermining
from pages.parts.widgets.frame import frame
from pages.parts.widgets.jobs import folded_failures, watch
from pages.parts.widgets.problems import shown_to_user
from pages.parts.widgets.sweep_choice import choose_section, choose_sweep
from pages.parts.widgets.text import plain

viewer = frame("Results")
with st.container(horizontal=True, vertical_alignment="bottom"):
    whole, titles = choose_sweep(viewer)
    sweep = choose_section(whole, together=True)
    metric = choose_metric(sweep)
    done, stored = len(store.results_of(whole)), store.results_of(sweep)
    results, only = (stored, NO_FILTER) if sweep.sections else filtered(sweep, stored)

status = watch(viewer, whole)
if status.state == "finished" and status.done > done:  # The last ones arrived in between.
    st.rerun()
folded_failures(viewer, whole, status)
if not results:
    if stored:
        st.info("No result passes the filter.")
    elif status.state in ("queued", "running"):
        st.info("Results appear here as they finish.")
    st.stop()

with shown_to_user():
    so_far = "" if status.state == "finished" else "So far: "
    if sweep.sections:
        all_datasets(sweep, metric, so_far)
        st.stop()
    st.markdown(f"##### {so_far}{plain(conclusion(results, metric))}", anchors=False)
    show_undermining(results)
    offer_cross_validation(viewer, sweep, results)
    _, draw = VIEWS[choose_view(sweep, results)]
    draw(ShownResults(viewer, sweep, titles, results, metric, only, whole))
