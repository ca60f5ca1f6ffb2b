"""Results: understand one sweep, and share it. The page's address holds the sweep, the view and its settings."""

import streamlit as st

from bossa_core.analysis.conclusions import conclusion
from bossa_core.results import store
from pages.parts.results.shown_results import ShownResults
from pages.parts.results.toolbar import choose_metric, choose_view, filtered
from pages.parts.results.views import VIEWS
from pages.parts.widgets.cautions import offer_cross_validation, show_undermining
from pages.parts.widgets.frame import frame
from pages.parts.widgets.jobs import folded_failures, watch
from pages.parts.widgets.problems import shown_to_user
from pages.parts.widgets.sweep_choice import choose_sweep
from pages.parts.widgets.text import plain

viewer = frame("Results")
with st.container(horizontal=True, vertical_alignment="bottom"):
    sweep, titles = choose_sweep(viewer)
    metric = choose_metric(sweep)
    stored = store.results_of(sweep)
    results, only = filtered(sweep, stored)

status = watch(viewer, sweep)
if status.state == "finished" and status.done > len(stored):  # The last ones arrived in between.
    st.rerun()
folded_failures(viewer, sweep, status)
if not results:
    if stored:
        st.info("No result passes the filter.")
    elif status.state in ("queued", "running"):
        st.info("Results appear here as they finish.")
    st.stop()

with shown_to_user():
    so_far = "" if status.state == "finished" else "So far: "
    st.markdown(f"##### {so_far}{plain(conclusion(results, metric))}", anchors=False)
    show_undermining(results)
    offer_cross_validation(viewer, sweep, results)
    _, draw = VIEWS[choose_view(results)]
    draw(ShownResults(viewer, sweep, titles, results, metric, only))
