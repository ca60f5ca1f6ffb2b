"""What every view of the Results page is handed, and the small table that several of them draw."""

from collections.abc import Sequence
from typing import NamedTuple

import streamlit as st

from bossa_core.experiments.records import Result, Sweep
from pages.parts.frame import Viewer
from pages.parts.text import plain


class Shown(NamedTuple):
    viewer: Viewer
    sweep: Sweep
    titles: dict[str, str]  # Of every sweep that the viewer may see, by id.
    results: list[Result]  # Those that pass the filter.
    metric: str


def small_table(rows: Sequence[dict[str, str]]) -> None:
    if rows:
        st.table([{plain(title): plain(value) for title, value in row.items()} for row in rows], hide_index=True)
