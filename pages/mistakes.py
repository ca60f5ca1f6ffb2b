"""What a result gets wrong, and where two results disagree."""

import streamlit as st

from pages.parts.frame import frame
from pages.parts.problems import shown_to_user
from pages.parts.running import watch
from pages.parts.teaching.examining import choose_results, choose_sweep
from pages.parts.teaching.headings import heading_with_views
from pages.parts.teaching.mistakes import classes_view, confusion_view, curves_view, disagreements_view
from pages.parts.text import plain

viewer = frame("Mistakes")
view = heading_with_views(
    "Mistakes", ["Confusion matrix", "Precision–recall", "Class by class", "Disagreements"], "view"
)

with shown_to_user():
    if not (sweep := choose_sweep(viewer)):
        st.info("There are no results yet. Run a comparison first, and its mistakes will show here.")
        st.page_link("streamlit_app.py", label="Go to Compare", icon=":material/arrow_forward:")
        st.stop()
    watch(viewer, sweep)
    first, second = choose_results(sweep)

    right, tested = int(first.decisions.right.sum()), len(first.decisions.right)
    st.write(f"{plain(first.label)} is wrong in {tested - right:,} of {tested:,} tests on {plain(sweep.dataset)}.")
    if first.images is None:
        st.info("These images are not on this computer, or have changed. The charts need only the stored scores.")

    if view == "Confusion matrix":
        confusion_view(first)
    elif view == "Precision–recall":
        curves_view(first, second)
    elif second is None:
        st.info("This view compares two results on the same folds, and this sweep has only one.")
    elif view == "Class by class":
        classes_view(first, second)
    else:
        disagreements_view(first, second)
