"""Why a result decided as it did on one test image, by the classifier of the fold that tested it."""

import numpy as np
import streamlit as st

from bossa_core.datasets.dataset import Image
from bossa_core.jobs import board
from bossa_core.models import fold_models
from bossa_core.models.files import load_model
from bossa_core.models.fold_models import FoldPlan
from bossa_core.models.model import Model
from bossa_core.results.records import Sweep
from bossa_core.serving.allowance import fit_fold_as
from bossa_core.serving.viewers import Viewer
from pages.parts.mistakes.chosen_results import Examined
from pages.parts.mistakes.views import choose_cell
from pages.parts.widgets.evidence import offer_words, show_maps
from pages.parts.widgets.jobs import watch_job
from pages.parts.widgets.lists import choose_named
from pages.parts.widgets.problems import show_problem

_MOST_LISTED = 200


def evidence_view(viewer: Viewer, sweep: Sweep, examined: Examined) -> None:
    """Draw the evidence for the predicted and the true class, in one image of the chosen cell."""
    images = [each for each in examined.pictures if isinstance(each, Image)]
    if not images:
        st.info(
            "There is no map: it needs the dataset's own images, and this computer does not have them as they were."
        )
        return
    partition, decisions = examined.partition, examined.decisions
    truth, predicted, rows = choose_cell(examined)
    if not len(rows):
        return
    names = {int(row): images[decisions.images[row]].name for row in rows[:_MOST_LISTED]}
    explanation = f"Up to {_MOST_LISTED} of this cell, the highest SVM score first."
    row = choose_named(examined.unit.title(), names, help=explanation)
    folds, tested = partition.test_rows
    own = np.flatnonzero(
        (folds == decisions.folds[row]) & (partition.items[tested] == partition.items[decisions.images[row]])
    )
    frames = {int(at): str(images[tested[at]].frame) for at in own}
    at = choose_named("Key frame", frames, help="A video's key frames vote.") if len(own) > 1 else own[0]

    plan, image = fold_models.plan_fold(sweep, examined.result.id, int(folds[at])), images[tested[at]]
    if not plan.is_fitted:
        _offer_to_fit(viewer, plan)
        return
    model, labels = _loaded(plan, plan.id), [partition.classes[each] for each in dict.fromkeys([predicted, truth])]
    decision = fold_models.decision_again(plan, model, image, examined.scores[at])
    if show_maps(decision, model.classes, labels, fold_models.tested_pixels(plan, image, True)):
        st.caption(f"By the classifier of fold {plan.number + 1}, which did not learn from this {examined.unit}.")
        for number, label in enumerate(labels):
            offer_words(model, plan.id, label, lambda: fold_models.training_images(plan, images), f"words-{number}")


def _offer_to_fit(viewer: Viewer, plan: FoldPlan) -> None:
    status = board.status(plan.id)
    if status.state != "idle":
        watch_job(viewer, plan.id, f"fold {plan.number + 1}")
        return
    if status.error:
        show_problem(f"The classifier could not be fitted again. {status.error}")
    st.write(f"A result keeps only its scores, so the map needs the classifier of fold {plan.number + 1} fitted again.")
    if st.button(
        "Show the evidence", type="primary", help="It runs in the background, once for all the fold's images."
    ):
        fit_fold_as(viewer, plan)
        st.rerun()


@st.cache_resource(max_entries=3, show_spinner="Loading the fold's classifier")
def _loaded(_plan: FoldPlan, identifier: str) -> Model:
    return load_model(_plan.path)
