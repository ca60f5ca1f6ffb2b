"""The view of a sweep's datasets together: methods by datasets, their ranks, and each dataset's own conclusion."""

from functools import partial

import streamlit as st

from bossa_core.analysis.conclusions import SCOPE
from bossa_core.analysis.dataset_findings import dataset_cautions, dataset_conclusions
from bossa_core.analysis.dataset_table import dataset_table
from bossa_core.analysis.measures import score_titles
from bossa_core.analysis.ranks import TABLE_NOTE, Ranking, ranking
from bossa_core.plots.benchmark_figures import CRITICAL_DIFFERENCE, critical_difference_figure
from bossa_core.results.records import Sweep
from pages.parts.results.baseline import show_comparisons
from pages.parts.widgets.charts import show
from pages.parts.widgets.rights import download_button
from pages.parts.widgets.tables import csv_button
from pages.parts.widgets.text import plain
lazy from bossa_core.export.dataset_tables import datasets_frame, datasets_latex

_MOST_BESIDE_A_CHART = 4  # Datasets, in a table that takes half the page.


def all_datasets(sweep: Sweep, metric: str, so_far: str) -> None:
    """Draw the ranking's sentence, table and diagram, and the comparisons on each dataset."""
    ranked = ranking(dataset_table(sweep, metric))
    with st.container(border=True, key="conclusion", gap="xsmall"):
        st.markdown(f"##### {so_far}{plain(ranked.sentence())}", anchors=False)
        if facts := dataset_cautions(sweep):
            st.warning("  \n".join(map(plain, facts)), icon=":material/warning:")
    if not ranked.datasets:
        return
    is_narrow = ranked.test and ranked.datasets <= _MOST_BESIDE_A_CHART
    table, diagram = st.columns([6, 5], gap="large") if is_narrow else (st.container(), st.container())
    with table:
        _show_table(sweep, ranked)
    if ranked.test:
        with diagram:
            st.subheader("Critical difference", anchor=False)
            show(critical_difference_figure(ranked), "critical-difference")
            st.caption(CRITICAL_DIFFERENCE)
    show_comparisons(sweep, metric)
    st.subheader("On each dataset", anchor=False, help=SCOPE)
    for name, sentence in dataset_conclusions(sweep, metric).items():
        st.markdown(f"**{plain(name)}:** {plain(sentence)}")
    st.caption("On the Results page, choose one dataset in place of all for its leaderboard and its other views.")


def _show_table(sweep: Sweep, ranked: Ranking) -> None:
    st.subheader(f"{score_titles()[ranked.table.metric]} by dataset", anchor=False)
    cells = [[f"**{text}**" if is_best else plain(text) for text, is_best in row] for row in ranked.text_rows()]
    rows = (map(plain, ranked.headings()), ["---", *["--:"] * (ranked.datasets + 1)], *cells)
    with st.container(key="datasets-table"):
        st.markdown("\n".join(f"| {' | '.join(row)} |" for row in rows))
    st.caption(" ".join([TABLE_NOTE, *ranked.notes()]))
    with st.container(horizontal=True):
        frame, latex = partial(datasets_frame, ranked.table), partial(datasets_latex, ranked.table, sweep)
        csv_button("Table as CSV", frame, "datasets.csv", help="The fractions that were ranked.")
        download_button("Table as LaTeX", latex, "datasets.tex", help="It needs booktabs and graphicx.")
