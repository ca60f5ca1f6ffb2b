"""The Compare page, and the app that serves every page."""

import streamlit as st

from bossa_core.analysis.dataset_table import sweep_metric
from bossa_core.results import store
from bossa_core.results.records import Sweep
from bossa_core.serving.viewers import Viewer
from pages.parts.compare import findings
from pages.parts.compare.best import offer_choice, show_best
from pages.parts.compare.current_sweep import settings_panel, sweep_to_show
from pages.parts.results.all_datasets import all_datasets
from pages.parts.results.baseline import show_comparisons
from pages.parts.server import GATE, start_up
from pages.parts.widgets.cautions import offer_cross_validation
from pages.parts.widgets.frame import frame
from pages.parts.widgets.headings import sidebar_title
from pages.parts.widgets.jobs import show_failures, watch
from pages.parts.widgets.problems import shown_to_user
from pages.parts.widgets.text import plain


def compare_page() -> None:
    """Draw the settings, and beside them the sweep that the address names."""
    viewer = frame("Compare")
    sidebar_title("Settings")
    if sweep := sweep_to_show(viewer):
        with shown_to_user(stop=False):
            show_comparison(viewer, sweep)
    with st.sidebar:
        settings_panel(viewer, sweep)


def show_comparison(viewer: Viewer, sweep: Sweep) -> None:
    """Draw a sweep's progress, and then its conclusion, charts, table and sample images."""
    heading = st.container()  # Filled second, since it needs the partition, and a damaged one must still offer Resume.
    with st.container():
        status = watch(viewer, sweep)
        show_failures(viewer, sweep, status)
    if sweep.sections:
        heading.title(plain(sweep.name), anchor=False)
        all_datasets(sweep, sweep_metric(sweep), "" if status.state == "finished" else "So far: ")
        return
    with heading:
        findings.show_heading(sweep)
    if not (results := store.results_of(sweep)):
        findings.show_samples(viewer, sweep)
        return
    findings.show_conclusion(sweep, results, is_final=status.state == "finished")
    if sweep.spec.get("budget"):
        show_best(viewer, sweep, results, is_final=status.state == "finished")
    if status.state in ("finished", "stopped"):
        offer_choice(sweep, results)
    offer_cross_validation(viewer, sweep, results)
    show_comparisons(sweep, sweep_metric(sweep))
    findings.show_charts(sweep, results)
    findings.show_channels(results)
    cost, samples = st.columns(2, gap="medium")
    with cost:
        findings.show_cost(results)
    findings.show_table(sweep, results)
    with samples:
        findings.show_samples(viewer, sweep)


# Streamlit imports this file once to find `app`, and then runs it as a script for each view of the page.
if __name__ == "__main__":
    compare_page()
else:
    app = st.App(__file__, lifespan=start_up, middleware=[GATE])
