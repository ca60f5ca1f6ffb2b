"""The scores of kept models on a whole dataset."""

from collections.abc import Sequence

import streamlit as st

from bossa_core.analysis.evaluations import evaluation_notes, evaluation_sentence, evaluation_tables
from bossa_core.experiments.spec import MEASURE_FIELDS, Spec, make_spec
from bossa_core.jobs import board
from bossa_core.models.library import Card, evaluation_id
from bossa_core.serving.allowance import evaluate_as
from bossa_core.serving.viewers import Viewer
from pages.parts.widgets.dataset_list import available, choose_dataset
from pages.parts.widgets.field_control import field_control
from pages.parts.widgets.jobs import watch_job
from pages.parts.widgets.problems import show_problem, shown_to_user
from pages.parts.widgets.tables import small_table
from pages.parts.widgets.text import plain

_MOST_WARNINGS = 200


def evaluation_panel(viewer: Viewer, cards: Sequence[Card]) -> None:
    """Draw the choice of a dataset, the button that has a worker score these models on it, and their scores."""
    with st.container(horizontal=True, vertical_alignment="bottom"):
        dataset = choose_dataset(viewer, "evaluated-on", default=cards[0].source, stop=False, label="Test dataset")
        explanation = "Otherwise a dataset with a given split is tested on its test part."
        all_images = st.checkbox("All of its images", key="evaluate-all", help=explanation)
        pressed = st.button("Evaluate", help="Score the models above. Classes are matched by name.")
    with st.container(horizontal=True):
        names = [name for name in MEASURE_FIELDS if viewer.is_owner or name != "by"]
        measuring = {name: field_control(viewer, Spec(), name, "evaluate") for name in names}
    asked = st.session_state.setdefault("evaluations", set())
    for number, (card, column) in enumerate(zip(cards, st.columns(len(cards), gap="medium"), strict=True)):
        with column, shown_to_user(stop=False):
            st.caption(("Model", "Second model")[number])
            make_spec(measuring)  # Refuses two targets, or one of 0.
            job = evaluation_id(card.id, available(viewer, dataset), all_images=all_images, measuring=measuring)
            if pressed:
                asked.add(evaluate_as(viewer, card, dataset, all_images=all_images, **measuring))
            if job in asked and card not in cards[:number]:
                _show_evaluation(viewer, job)


def _show_evaluation(viewer: Viewer, job: str) -> None:
    if (status := board.status(job)).state != "idle":
        watch_job(viewer, job, "Evaluating")
    elif status.error:
        show_problem(f"The model could not be evaluated. {status.error}")
    elif found := board.read(job, "outcome"):
        st.markdown(f"**{plain(evaluation_sentence(found))}**")
        if found["undermined_by"]:
            st.warning("\n\n".join(map(plain, found["undermined_by"])), icon=":material/warning:")
        for title, rows in evaluation_tables(found).items():
            st.caption(plain(title))
            small_table(rows)
        st.caption(plain(" ".join(evaluation_notes(found))))
        st.text("\n".join(map(viewer.redact, found["warnings"][:_MOST_WARNINGS])))
