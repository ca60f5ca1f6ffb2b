"""Results: understand one sweep, and share it. The page's address holds the sweep, the view and its settings."""

import streamlit as st

from bossa_core.experiments import store
from bossa_core.reports.conclusions import conclusion
from pages.parts.frame import frame
from pages.parts.problems import shown_to_user
from pages.parts.running import watch
from pages.parts.sweeps.choosing import choose_metric, choose_sweep, choose_view, filtered
from pages.parts.sweeps.shown import Shown, folded_failures, show_undermining
from pages.parts.sweeps.views import VIEWS
from pages.parts.text import plain

viewer = frame("Results")
with st.container(horizontal=True, vertical_alignment="bottom"):
    sweep, titles = choose_sweep(viewer)
    metric = choose_metric()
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
    view = choose_view(results)
    VIEWS[view].show(Shown(viewer, sweep, titles, results, metric, only))
