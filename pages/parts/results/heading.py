"""What stands above every view of the Results page: the data, and the conclusion with its cautions."""

import streamlit as st

from bossa_core.analysis.comparisons import on_largest_partition
from bossa_core.analysis.conclusions import SCOPE, cautions, conclusion, findings
from bossa_core.papers.differences import describe_data
from bossa_core.results import store
from bossa_core.wording import counted
from pages.parts.results.shown_results import ShownResults
from pages.parts.widgets.cautions import offer_cross_validation, show_undermining
from pages.parts.widgets.text import plain


def show_circumstances(shown: ShownResults) -> None:
    """Draw a line on the data and the configurations, with a link to the sweep's management, and its notes."""
    sweep, count, data = shown.sweep, len(shown.results), ""
    if sweep.sections:
        data = f"Data: {sweep.dataset}. "
    elif own := on_largest_partition(shown.results):
        partition = store.load_partition(own[0].partition)
        folds = counted(len(partition.parts), "fold")
        data = f"Data: {sweep.dataset}, {describe_data(partition)}. Protocol {partition.protocol}, {folds}. "
    part = f"{count:,} of " * (count < len(sweep.entries))
    kept = f", filtered to {shown.only.describe()}" if shown.only else ""
    with st.container(horizontal=True, vertical_alignment="center", gap="xsmall"):
        st.caption(plain(f"{data}{part}{counted(len(sweep.entries), 'configuration')}{kept}."), width="content")
        st.page_link(
            "pages/sweeps.py",
            label=":small[:primary[Manage]]",
            query_params={"sweep": sweep.id, "view": "all"},
            help="Open this sweep on the Sweeps page, to add values or to rename it.",
        )
    for line in sweep.notes.splitlines():
        st.text(line)


def show_conclusion(shown: ShownResults, so_far: str, *, in_full: bool) -> None:
    """Draw the box with the conclusion and what undermines it. `in_full` adds the other findings and cautions."""
    results, metric = shown.results, shown.metric
    first, *further = findings(results, metric) if in_full else [conclusion(results, metric)]
    with st.container(border=True, key="conclusion", gap="xsmall"):
        st.markdown(f"##### {so_far}{plain(first)}", help=SCOPE, anchors=False)
        for finding in further:
            st.markdown(f":small[{plain(finding)}]")
        show_undermining(results)
        if in_full and (notes := cautions(results, metric)):
            st.caption(plain(" ".join(notes)))
        offer_cross_validation(shown.viewer, shown.sweep, results)
