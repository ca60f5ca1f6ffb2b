"""The Measures view: every measure with its interval, the ROC and reliability curves, and a threshold to move."""

from statistics import fmean

import streamlit as st

from bossa_core.analysis.labels import labels_by_id
from bossa_core.analysis.measure_tables import assess_leaders, measure_notes, measure_tables, rows_at_threshold
from bossa_core.export.privacy import shared_subgroups
from bossa_core.plots import curves
from bossa_core.results.assessment import Assessment
from pages.parts.results.shown_results import ShownResults
from pages.parts.widgets.address import choose_in_address
from pages.parts.widgets.charts import show
from pages.parts.widgets.tables import small_table
from pages.parts.widgets.text import plain

_LEADING = "leading"


def measures(shown: ShownResults) -> None:
    assessed = _choose(shown)
    tables = measure_tables(assessed, shared_subgroups(shown.sweep, names=shown.viewer.is_owner))
    (_, overall), *further = tables.items()
    table, slider = st.columns(2, gap="large")
    with table:
        small_table(overall)
    with slider:
        st.caption(plain(" ".join(["Means over the folds, with 95% intervals by group.", *measure_notes(assessed)])))
        tried = _try_threshold(assessed)
    roc, reliability = st.columns(2, gap="large")
    with roc:
        show(curves.roc_figure(assessed, tried), "roc")
        st.caption(curves.ROC)
    with reliability:
        show(curves.reliability_figure(assessed), "reliability")
        st.caption(curves.RELIABILITY)
    for title, rows in further:
        st.markdown(f"**{plain(title)}**")
        small_table(rows)


def _choose(shown: ShownResults) -> dict[str, Assessment]:
    """The leading choices, or one result. Only these are assessed, however large the sweep."""
    options = {_LEADING: "Those that the conclusion names"} | labels_by_id(shown.results)
    explanation = "Whose measures to show. Type to search."
    chosen = choose_in_address(st.selectbox, "Result", "measured", options, help=explanation, width=400)
    if chosen == _LEADING:
        return assess_leaders(shown.results, shown.metric)
    return {options[chosen]: Assessment.of(next(result for result in shown.results if result.id == chosen))}


def _try_threshold(assessed: dict[str, Assessment]) -> float | None:
    """A slider for the threshold between two classes, and what it gives."""
    first = next(iter(assessed.values()))
    if not first.positive or len({each.is_calibrated for each in assessed.values()}) > 1:
        return None
    explanation = "Items above it are called positive. The ring on the ROC curve follows it."
    if thresholds := first.thresholds():
        start = min(max(round(100 * fmean(thresholds), 1), 0.1), 99.9)
        tried = st.slider("Try a threshold: probability", 0.1, 99.9, start, 0.1, "%.1f%%", help=explanation) / 100
    else:
        tried = st.slider("Try a threshold: decision value", -2.0, 2.0, 0.0, 0.01, help=explanation)
    small_table(rows_at_threshold(assessed, tried))
    st.caption(
        "A threshold picked for its test scores flatters them. For one to report, give the sweep a specificity or "
        "sensitivity to meet on validation data, under Sweeps. Nothing is rerun."
    )
    return tried
