"""Search by image: keep models, set two of them against each other on one query, and label a batch."""

import streamlit as st

from bossa_core.analysis.damage import damaged_models
from bossa_core.models import library
from bossa_core.models.uploads import is_zip
from pages.parts.search.answers import choose_model, examples_for, model_actions, model_scales, show_answer
from pages.parts.search.batch import show_batch
from pages.parts.search.evaluation import evaluation_panel
from pages.parts.search.model_form import models_asked_for, start_first_models, training_form, watch_training
from pages.parts.widgets.dataset_list import choose_dataset
from pages.parts.widgets.frame import frame
from pages.parts.widgets.gallery import inline
from pages.parts.widgets.headings import sidebar_title
from pages.parts.widgets.image_input import choose_image, pixels_of, upload_images
from pages.parts.widgets.problems import show_problem, shown_to_user

PREVIEW_SIDE = 320

viewer = frame("Search", sidebar="Train a model")
st.title("Search by image", anchor=False)
for problem in damaged_models() if viewer.is_owner else ():
    show_problem(problem)

sidebar_title("Train a model")
with st.sidebar:
    source = choose_dataset(viewer, "dataset", in_address=True)
    training_form(viewer, source)


def visible_cards() -> list[library.Card]:
    return [card for card in library.cards() if viewer.may_see_work_on(card.source)]


# Only on arrival: someone who has just deleted the last model does not want it back.
if not ("asked" in st.session_state or models_asked_for(viewer) or visible_cards()):
    start_first_models(viewer)
with st.container():
    is_training = watch_training(viewer)
if not (cards := visible_cards()):
    if is_training:
        st.info("The search opens as soon as the first model is trained.")
    else:
        st.info("No model is kept yet. **Train and keep** makes a BoW and a BOSSA model to compare.")
    st.stop()

asking, answering = st.columns([3, 10], gap="medium")
with asking:
    uploads = upload_images(viewer, "An image to search with, or several or a zip to label", "query")
if len(uploads) > 1 or any(is_zip(upload.name) for upload in uploads):
    with answering, shown_to_user():
        if is_training and "wanted-0" in st.session_state and not library.is_kept(st.session_state["wanted-0"]):
            st.info("The images are labelled once the new model is trained.")
        else:
            show_batch(viewer, choose_model(cards, 0, None), uploads)
    st.stop()

sides = answering.columns(2, gap="medium")
with sides[0]:
    first = choose_model(cards, 0, None)
with sides[1]:
    second = choose_model(cards, 1, first) if len(cards) > 1 else None
    if second is None:
        st.caption("Train a second model to see two side by side.")

with asking, shown_to_user():
    preview = st.container()
    if not uploads:
        st.caption("Or one of the dataset's. A model that was trained on it finds it again, at distance 0.")
    query = uploads[0] if uploads else choose_image(examples_for(first, source), "example")
    pixels = pixels_of(query, colour=True, max_side=PREVIEW_SIDE, scales=model_scales(first))
    preview.image(inline(pixels), width="stretch", alt="The query")

for side, card in enumerate(filter(None, (first, second))):
    with sides[side]:
        with shown_to_user(stop=False):
            show_answer(card, query, side)
        model_actions(viewer, card, side)


with st.expander("Evaluate on a dataset"):
    evaluation_panel(viewer, list(filter(None, (first, second))))
