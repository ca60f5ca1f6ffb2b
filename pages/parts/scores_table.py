"""The sortable table of results."""

from collections.abc import Sequence

import streamlit as st

from bossa_core.experiments.records import Result


def show_scores_table(results: Sequence[Result]) -> None:
    from bossa_core.reports import tables  # Imports pandas, which the rest of a page need not wait for.

    frame = tables.results_table(results)
    # Streamlit's own percent format cuts digits off, and would disagree with the charts.
    frame[list(tables.SCORE_COLUMNS)] *= 100
    formats = dict.fromkeys(tables.SCORE_COLUMNS, "%.1f%%") | {tables.TIME: "%.2f", tables.QUERY_TIME: "%.2f"}
    formats |= {title: "%.2f" for title in frame if title.endswith("(MB)")}
    columns = {title: st.column_config.NumberColumn(format=form) for title, form in formats.items()}
    st.dataframe(frame, column_config=columns, hide_index=True, placeholder="", height=min(38 + 35 * len(frame), 460))
