"""Cautions about a result's data, as an alert and as a folded list."""

from collections.abc import Sequence

import streamlit as st

from bossa_core.analysis.conclusions import undermining
from bossa_core.datasets.dataset import sentences
from bossa_core.results.partition import Partition
from bossa_core.results.records import Result
from bossa_core.serving.viewers import Viewer
from pages.parts.widgets.text import plain

_MOST_WARNINGS = 200


def show_undermining(results: Sequence[Result]) -> None:
    """Draw an alert with whatever makes the scores misleading. It belongs beside any conclusion from them."""
    if facts := undermining(results):
        st.warning("\n\n".join(map(plain, facts)), icon=":material/warning:")


def show_data_warnings(viewer: Viewer, partition: Partition) -> None:
    """Skipped files and the other cautions, with the file names that `show_undermining` leaves out."""
    if notes := sentences(caution for caution in partition.cautions if caution.names or not caution.undermines):
        with st.expander(f"Notes on the data ({len(notes):,})", expanded=len(notes) <= 3):
            st.text("\n".join(map(viewer.redact, notes[:_MOST_WARNINGS])))
