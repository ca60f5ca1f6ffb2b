"""The Baseline view: every configuration's difference to the sweep's baseline."""

from collections.abc import Collection
from functools import partial

import streamlit as st

from bossa_core.analysis.baselines import HOLM, baseline_comparisons, baseline_sentences, comparison_rows
from bossa_core.plots.benchmark_figures import forest_figure
from bossa_core.results.records import Sweep
from pages.parts.results.shown_results import ShownResults
from pages.parts.widgets.charts import show
from pages.parts.widgets.tables import csv_button, small_table
from pages.parts.widgets.text import plain
lazy from bossa_core.export.dataset_tables import comparisons_frame


def baseline(shown: ShownResults) -> None:
    """Draw the comparisons of the results that pass the filter."""
    show_comparisons(shown.sweep, shown.metric, {result.id for result in shown.results})
    if shown.only:
        st.caption("The counts and the correction include the results that the filter hides.")


def show_comparisons(sweep: Sweep, metric: str, kept: Collection[str] | None = None) -> None:
    """Draw the forest plot and the table of verdicts, for all results or those whose ids are `kept`."""
    if not sweep.spec.get("baseline"):
        return
    comparisons = baseline_comparisons(sweep, metric)
    st.subheader("Against the baseline", anchor=False)
    st.markdown("  \n".join(map(plain, baseline_sentences(sweep, comparisons, metric))))
    if listed := [each for each in comparisons if kept is None or each.result.id in kept]:
        chart, verdicts = st.columns(2, gap="large")
        with chart:
            show(forest_figure(listed, metric), "forest")
            st.caption(HOLM)
        with verdicts:
            small_table(comparison_rows(listed))
            table, explanation = partial(comparisons_frame, comparisons), "Every comparison, with unrounded p-values."
            csv_button("Comparisons CSV", table, "comparisons.csv", help=explanation)
