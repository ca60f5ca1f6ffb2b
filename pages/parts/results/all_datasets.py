"""The view of a sweep's datasets together: methods by datasets, their ranks, and each dataset's own conclusion."""

from functools import partial

import streamlit as st

from bossa_core.analysis.conclusions import SCOPE
from bossa_core.analysis.dataset_findings import dataset_cautions, dataset_conclusions
from bossa_core.analysis.dataset_table import dataset_table
from bossa_core.analysis.ranks import TABLE_NOTE, ranking
from bossa_core.plots.benchmark_figures import CRITICAL_DIFFERENCE, critical_difference_figure
from bossa_core.results.records import Sweep
from pages.parts.results.baseline import show_comparisons
from pages.parts.widgets.charts import show
from pages.parts.widgets.rights import download_button
from pages.parts.widgets.tables import csv_button
from pages.parts.widgets.text import plain


def all_datasets(sweep: Sweep, metric: str, so_far: str) -> None:
    """Draw the ranking's sentence, table and diagram, and the comparisons on each dataset."""
    from bossa_core.export.dataset_tables import datasets_frame, datasets_latex

    ranked = ranking(table := dataset_table(sweep, metric))
    st.markdown(f"##### {so_far}{plain(ranked.sentence())}", anchors=False)
    if not table.datasets:
        return
    if facts := dataset_cautions(sweep):
        st.warning("\n\n".join(map(plain, facts)), icon=":material/warning:")
    cells = [[f"**{text}**" if is_best else plain(text) for text, is_best in row] for row in ranked.text_rows()]
    rows = [
        " | ".join(row)
        for row in (map(plain, ranked.headings()), ["---", *["--:"] * len(table.datasets), "--:"], *cells)
    ]
    with st.container(key="datasets-table"):
        st.markdown("\n".join(f"| {row} |" for row in rows))
    st.caption(
        " ".join(
            [TABLE_NOTE, *ranked.notes(), "On the Results page, choose one dataset for its other views, and for Share."]
        )
    )
    with st.container(horizontal=True):
        csv_button(
            "Table as CSV", partial(datasets_frame, table), "datasets.csv", help="The fractions that were ranked."
        )
        latex = partial(datasets_latex, table, sweep)
        download_button("Table as LaTeX", latex, "datasets.tex", help="It needs booktabs and graphicx.")
    if ranked.test:
        st.markdown("###### Critical difference", anchors=False)
        show(critical_difference_figure(ranked), "critical-difference")
        st.caption(CRITICAL_DIFFERENCE)
    if sweep.spec.get("baseline"):
        st.markdown("###### Against the baseline", anchors=False)
        show_comparisons(sweep, metric)
    st.markdown("###### On each dataset", anchors=False)
    for name, sentence in dataset_conclusions(sweep, metric).items():
        st.markdown(f"**{plain(name)}:** {plain(sentence)}")
    st.caption(SCOPE)
