"""What every view of the Results page is handed, and the pieces that several views and pages draw."""

from collections.abc import Sequence
from typing import NamedTuple

import streamlit as st

from bossa_core.analysis.choices import Choice, validated_choices
from bossa_core.analysis.conclusions import undermining
from bossa_core.analysis.filters import Filter
from bossa_core.datasets.dataset import sentences
from bossa_core.jobs.background import SweepStatus
from bossa_core.results.partition import Partition
from bossa_core.results.records import Result, Sweep
from pages.parts.widgets.frame import Viewer
from pages.parts.widgets.jobs import show_failures
from pages.parts.widgets.text import plain

MAIN_PARAMETERS = ("pooling", "level", "descriptor", "words", "bins", "radius", "kernel", "c")
_MOST_WARNINGS = 200


class Shown(NamedTuple):
    viewer: Viewer
    sweep: Sweep
    titles: dict[str, str]  # Of every sweep that the viewer may see, by id.
    results: list[Result]  # Those that pass the filter.
    metric: str
    only: Filter

    def choices(self) -> list[Choice]:
        """The validated choices, whose scores the conclusion quotes."""
        return validated_choices(self.results, self.metric, named=self.only.varied)


def small_table(rows: Sequence[dict[str, str]]) -> None:
    if rows:
        st.table([{plain(title): plain(value) for title, value in row.items()} for row in rows], hide_index=True)


def folded_failures(viewer: Viewer, sweep: Sweep, status: SweepStatus) -> None:
    """Small images are expected to fail at the deep levels, which should not bury the results."""
    if status.failures:
        title = f"{len(status.failures):,} of {status.total:,} configurations could not run"
        with st.expander(title, not status.done, icon=":material/error:"):
            show_failures(viewer, sweep, status)


def show_undermining(results: Sequence[Result]) -> None:
    """What makes the scores misleading. It belongs directly beside any conclusion that is drawn from them."""
    if facts := undermining(results):
        st.warning("\n\n".join(map(plain, facts)), icon=":material/warning:")


def show_data_warnings(viewer: Viewer, partition: Partition) -> None:
    """Skipped files and the other cautions, with the file names that `show_undermining` leaves out."""
    if notes := sentences(caution for caution in partition.cautions if caution.names or not caution.undermines):
        with st.expander(f"Notes on the data ({len(notes):,})", expanded=len(notes) <= 3):
            st.text("\n".join(map(viewer.redact, notes[:_MOST_WARNINGS])))
