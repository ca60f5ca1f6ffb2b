"""What a result gets wrong, and where two results disagree."""

import streamlit as st

from bossa_core.results import store
from pages.parts.mistakes.chosen_results import choose_results
from pages.parts.mistakes.evidence import evidence_view
from pages.parts.mistakes.views import classes_view, confusion_view, curves_view, disagreements_view
from pages.parts.widgets.frame import frame
from pages.parts.widgets.headings import heading_with_views
from pages.parts.widgets.jobs import show_failures, watch
from pages.parts.widgets.problems import shown_to_user
from pages.parts.widgets.sweep_choice import choose_section, choose_sweep
from pages.parts.widgets.text import plain

TITLES = {
    "confusion": "Confusion matrix",
    "evidence": "Evidence",
    "curves": "Precision–recall",
    "classes": "Class by class",
    "disagreements": "Disagreements",
}

viewer = frame("Mistakes")
view = heading_with_views("Mistakes", "view", TITLES)
choices = st.container(horizontal=True, vertical_alignment="bottom")
with choices:
    whole, _ = choose_sweep(viewer)
    sweep = choose_section(whole)

status = watch(viewer, whole)
if not store.results_of(sweep):
    show_failures(viewer, whole, status)
    st.info("No configuration of this sweep has finished, so there are no mistakes to show.")
    st.stop()

with shown_to_user():
    with choices:
        first, second = choose_results(sweep)
    wrong, tested = int((~first.decisions.right).sum()), len(first.decisions.right)
    st.write(f"{plain(first.label)} is wrong in {wrong:,} of {tested:,} tests on {plain(sweep.dataset)}.")
    if not first.pictures:
        st.info("These images are not on this computer, or have changed. The charts need only the stored scores.")

    if view == "confusion":
        confusion_view(first)
    elif view == "evidence":
        evidence_view(viewer, sweep, first)
    elif view == "curves":
        curves_view(first, second)
    elif second is None:
        st.info("This view compares two results on the same folds, and this sweep has only one.")
    elif view == "classes":
        classes_view(first, second)
    else:
        disagreements_view(first, second)
