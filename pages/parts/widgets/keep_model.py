"""Keep as model: the button that turns a result into a kept model, and opens it on the Search page."""

from collections.abc import Sequence

import streamlit as st

from bossa_core.analysis.best import usual
from bossa_core.analysis.choices import Choice
from bossa_core.analysis.filters import NO_FILTER, Filter
from bossa_core.analysis.labels import entry_labels
from bossa_core.results.records import Result, Sweep
from bossa_core.serving.allowance import keep_result_as
from bossa_core.storage.files import content_id
from pages.parts.widgets.dataset_list import choose_dataset
from pages.parts.widgets.jobs import reading
from pages.parts.widgets.problems import shown_to_user
from pages.parts.widgets.rights import current_viewer, fragment
from pages.parts.widgets.tables import show_scores_table
from pages.parts.widgets.text import plain


def offer_model(sweep: Sweep, result: Result, key: str, note: str = "") -> None:
    """Draw Keep as model, and for an imported result the list in which to find its images. `note` says which it is."""
    viewer, source, own = current_viewer(), None, sweep.with_partition(result.partition)
    if not own.spec["dataset"]["source"]:
        st.caption(plain(f"This result was imported. Choose your copy of {own.dataset}."))
        source = choose_dataset(viewer, f"{key}-dataset", stop=False, label="Your copy").source
    with st.container(horizontal=True, vertical_alignment="center"):
        pressed = st.button("Keep as model", key=key, type="primary")
        st.caption(plain(f"{note} It opens on Search, where it labels new images.".strip()))
    if pressed:
        keep_and_open(sweep, result, source)


def keep_and_open(sweep: Sweep, result: Result, source: str | None = None) -> None:
    """Have the result's model trained and go to the Search page, or draw why not."""
    with shown_to_user(stop=False):
        with reading() as progress:
            identifier = keep_result_as(current_viewer(), sweep, result, source, progress)
        st.session_state["asked"], st.session_state["wanted-0"] = [identifier], identifier
        st.switch_page("pages/search.py")


@fragment
def table_with_models(
    sweep: Sweep, results: Sequence[Result], choices: Sequence[Choice], only: Filter = NO_FILTER
) -> None:
    """Draw the table of scores, and Keep as model for the ticked row. A choice gives what most folds chose."""
    rows = [*(usual(choice.selection) for choice in choices), *results]
    # A tick is a position, so it must not outlive the rows that it was among.
    ticked = show_scores_table(results, choices, only, key=f"scores-{content_id([row.id for row in rows])}")
    if ticked is None:
        st.caption("Tick a row to keep it as a model.")
    else:
        offer_model(sweep, rows[ticked], "keep-row", f"{entry_labels(sweep)[rows[ticked].id]}.")
