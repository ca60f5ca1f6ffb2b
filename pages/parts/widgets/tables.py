"""Tables on a page: the sortable one of results, and small ones of text."""

from collections.abc import Callable, Sequence
from typing import Any

import streamlit as st

from bossa_core.analysis.choices import Choice
from bossa_core.analysis.filters import Filter
from bossa_core.analysis.percentages import rounded_percent
from bossa_core.results.records import Result
from pages.parts.widgets.rights import download_button
from pages.parts.widgets.text import plain
lazy from bossa_core.export import tables
lazy from bossa_core.export.tables import to_csv


def show_scores_table(results: Sequence[Result], choices: Sequence[Choice], only: Filter, *, key: str) -> int | None:
    """Draw the table of scores and costs, with a row per validated choice and per result. Returns the ticked row."""
    frame = tables.results_table(results, choices, only)
    scores = [title for title in frame if title in tables.score_columns()]
    # Rounded here, because the browser would round halves by a rule of its own.
    frame[scores] = frame[scores].map(rounded_percent)
    formats = dict.fromkeys(scores, "%.1f%%") | {tables.TIME: "%.2f", tables.QUERY_TIME: "%.2f"}
    formats |= {title: "%.2f" for title in frame if title.endswith("(MB)")}
    columns = {title: st.column_config.NumberColumn(format=form) for title, form in formats.items()}
    if choices:  # Streamlit sizes a column to its usual values, and would cut these longer ones off.
        columns[frame.columns[0]] = st.column_config.TextColumn(width=20 + 7 * max(len(each.label) for each in choices))
    state = st.dataframe(
        frame,
        column_config=columns,
        hide_index=True,
        placeholder="",
        height=min(38 + 35 * len(frame), 460),
        key=key,
        on_select="rerun",
        selection_mode="single-row",
    )
    return next(iter(state["selection"]["rows"]), None)


def small_table(rows: Sequence[dict[str, str]]) -> None:
    """Draw rows of plain text as a table, unless there are none."""
    if rows:
        st.table([{plain(title): plain(value) for title, value in row.items()} for row in rows], hide_index=True)


def csv_button(label: str, make: Callable[[], Any], file_name: str, **options: Any) -> None:
    """A button that downloads the data frame that `make` returns. `options` go to the widget."""
    download_button(label, lambda: to_csv(make()), file_name, mime="text/csv", **options)
