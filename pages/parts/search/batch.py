"""A batch of uploads on the Search page: a model's class for each, and their CSV."""

from collections.abc import Sequence

import streamlit as st

from bossa_core.datasets.dataset import reasons_of
from bossa_core.errors import InputError
from bossa_core.export.answers import answers_table
from bossa_core.models.library import Card
from bossa_core.models.uploads import Batch, answer_uploads
from bossa_core.serving.allowance import batch_limits
from bossa_core.serving.viewers import Viewer
from bossa_core.wording import counted
from pages.parts.search.answers import loaded_model
from pages.parts.widgets.image_input import Upload
from pages.parts.widgets.jobs import reading
from pages.parts.widgets.tables import csv_button
from pages.parts.widgets.text import plain

_TITLES = {"path": "File", "predicted": "Class", "unsure": "Unsure", "reason": "Why"}


def show_batch(viewer: Viewer, card: Card, uploads: Sequence[Upload]) -> None:
    """Draw the table of answers, with its download and the files that were skipped."""
    model, (answers, skipped) = loaded_model(card.id, card.created), _batch(viewer, card, uploads)
    if not answers:
        raise InputError(f"No image could be labelled. Skipped: {reasons_of(skipped) or 'nothing'}.")
    table = answers_table(answers, model.classes)
    with st.container(horizontal=True, vertical_alignment="center"):
        st.subheader(f"{counted(len(table), 'image')} labelled, {table['unsure'].sum():,} unsure", anchor=False)
        csv_button("Download the labels", lambda: table, "labels.csv", type="primary", help="With every probability.")
    st.caption(" ".join(["Check the unsure ones yourself. Click a heading to sort.", *model.caveats]))
    if skipped:
        st.warning(plain(f"Skipped {counted(len(skipped), 'file')}: {reasons_of(skipped)}."))
    columns = _TITLES | {"probability": st.column_config.NumberColumn("Probability", format="%.2f")}
    st.dataframe(
        table[[name for name in table if name in columns]], column_config=columns, hide_index=True, placeholder=""
    )


def _batch(viewer: Viewer, card: Card, uploads: Sequence[Upload]) -> Batch:
    """The answers, which stay in this session so that a rerun does not label again."""
    key = card.id, card.created, [(upload.name, hash(upload.content)) for upload in uploads]
    if st.session_state.get("batch", (None,))[0] != key:
        with reading() as progress:
            batch = answer_uploads(loaded_model(card.id, card.created), uploads, batch_limits(viewer), progress)
        st.session_state["batch"] = key, batch
    return st.session_state["batch"][1]
