"""A kept model on the Search page: choosing it, its answer to a query, and its file."""

import re

import numpy as np
import streamlit as st

from bossa_core.analysis.labels import describe, flatten, format_bytes, format_seconds, method_of, varying
from bossa_core.analysis.percentages import percent
from bossa_core.datasets.dataset import Dataset, GreyScale, Image
from bossa_core.datasets.decode.pixels import read_pixels
from bossa_core.datasets.spec import DatasetSpec
from bossa_core.errors import InputError
from bossa_core.models import library
from bossa_core.models.files import export_model, load_model
from bossa_core.models.library import Card
from bossa_core.models.model import Answer, Model
from bossa_core.serving.viewers import Viewer
from bossa_core.teaching.answer_figures import class_scores_figure
from bossa_core.teaching.pictures import as_jpeg
from pages.parts.search.evidence import show_evidence
from pages.parts.widgets.charts import show
from pages.parts.widgets.gallery import show_gallery
from pages.parts.widgets.image_input import Upload
from pages.parts.widgets.images import dataset_of
from pages.parts.widgets.lists import choose_named, told_apart
from pages.parts.widgets.problems import shown_to_user
from pages.parts.widgets.rights import download_button
from pages.parts.widgets.text import plain

_NEAREST = 12
_TIMINGS = 4
_QUICK_SECONDS = 0.1
_HOW_DECIDED = ("The class with the highest score.", "The class at the threshold that the model was trained to meet.")
_ALWAYS_NAMED = ("pooling", "descriptor", "level", "words")


def choose_model(cards: list[Card], side: int, other: Card | None) -> Card:
    """The model chosen for one side. The list starts on one just asked for, else the newest that is not `other`."""
    by_id, key = {card.id: card for card in cards}, f"model-{side}"
    if st.session_state.get(f"wanted-{side}") in by_id:
        st.session_state[key] = st.session_state.pop(f"wanted-{side}")
    elif st.session_state.get(key) not in by_id:
        if key in st.session_state:
            st.warning("The model that was chosen here is no longer available. This is another.")
        st.session_state[key] = next((card for card in cards if card != other), cards[0]).id
    named = dict.fromkeys([*_ALWAYS_NAMED, *varying([flatten(card.config) for card in cards])])
    names = {card.id: f"{card.name or describe(flatten(card.config), named)} · {card.dataset}" for card in cards}
    return by_id[choose_named(("Model", "Second model")[side], told_apart(names), key=key, help="A kept model.")]


def examples_for(card: Card, otherwise: DatasetSpec) -> Dataset:
    """The dataset to take example queries from: the model's own, or `otherwise` if its files are gone."""
    try:
        dataset = dataset_of(card.source)
        read_pixels(dataset.images[0], colour=False, max_side=32)  # The listing is cached, and can outlive them.
    except InputError:
        dataset = dataset_of(otherwise)
        st.caption(plain(f"The images of {card.dataset} are gone, so these are from {dataset.name}."))
    return dataset


def model_scales(card: Card) -> tuple[GreyScale, ...] | None:
    """The grey scales by which the model reads a query."""
    try:
        return loaded_model(card.id, card.created).scales
    except InputError:  # Its own column says why, and offers to delete it.
        return ()


def show_answer(card: Card, query: Upload | Image, side: int) -> None:
    """Draw a model's predicted class, class scores, query time and nearest training images."""
    model = loaded_model(card.id, card.created)
    answer = _ask(model, query)
    if answer.seconds < _QUICK_SECONDS:  # One short run is mostly noise, and the model that is asked first is slower.
        answer = min([answer, *(_ask(model, query) for _ in range(_TIMINGS - 1))], key=lambda each: each.seconds)
    if answer.blank:
        st.warning("This image gives the model no descriptors: it is blank, or too small for the model's level.")
        return
    verdict, time = st.container(key=f"answer-{side}").columns([2, 1])
    verdict.metric("Predicted class", plain(answer.label), help=_HOW_DECIDED[model.point.moves_threshold])
    explanation = (
        f"From the file to its class and its nearest of {len(model.labels):,} images, with the model loaded. "
        f"Under {format_seconds(_QUICK_SECONDS)}, it is the fastest of {_TIMINGS} runs."
    )
    time.metric("Query time", format_seconds(answer.seconds), help=explanation)
    probability = "" if answer.probability is None else f"Probability {percent(answer.probability)}."
    if answer.unsure:
        st.warning(f"Unsure: {answer.reason}. {probability}")
    else:
        st.caption(" ".join([probability, *model.caveats]))
    show(class_scores_figure(answer.scores, method_of(card.config)), f"scores-{side}", config={"displayModeBar": False})
    show_evidence(card, model, query, answer.label, side)
    st.caption("The nearest training images, with their class and distance")
    _show_matches(card, answer)
    st.caption(plain(f"Trained on {len(model.labels):,} images from {model.trained_on}."))


def model_actions(viewer: Viewer, card: Card, side: int) -> None:
    """Draw a model's Download button, and for the owner Delete."""
    path = library.model_path(card.id)
    with st.container(horizontal=True, vertical_alignment="center"):
        if path.exists():
            explanation = "For search on another machine. File names can hold patients' ids."
            names = viewer.is_owner and st.checkbox("With file names", key=f"names-{side}-{card.id}", help=explanation)
            download_button(
                f"Download ({format_bytes(path.stat().st_size)})",
                lambda: export_model(load_model(path), names=names),
                re.sub(r"[^\w-]+", "-", f"{card.dataset}-{method_of(card.config)}-{card.id[:6]}") + ".bossa",
                key=f"download-{side}",
                help="One file for `bossa-lab predict` and `bossa-lab search`. It holds no images.",
            )
        if viewer.is_owner:
            with st.popover("Delete", key=f"delete-{side}-{card.id}", help="Remove this model for everyone."):
                if st.button("Delete this model", key=f"really-{side}-{card.id}", help="Its dataset and results stay."):
                    with shown_to_user():
                        library.delete_model(card.id)
                    del st.session_state[f"model-{side}"]
                    st.rerun()


def _ask(model: Model, query: Upload | Image) -> Answer:
    if isinstance(query, Upload):
        return model.ask(query.content, query.name, top=_NEAREST)
    return model.ask_files([query], top=_NEAREST)[query.name]


def _show_matches(card: Card, answer: Answer) -> None:
    captions = [f"{match.label} {match.distance:.2f}" for match in answer.matches]
    try:
        images = {(image.name, image.frame): image for image in dataset_of(card.source).images}
        show_gallery([images[match.path, match.frame] for match in answer.matches], captions)
    except InputError, KeyError:
        st.info("The model's images are no longer where it was trained, so they can only be listed.")
        st.text("\n".join(f"{match.path}: {text}" for match, text in zip(answer.matches, captions, strict=True)))


@st.cache_resource(max_entries=6, show_spinner="Loading the model")
def loaded_model(identifier: str, created: str) -> Model:
    """A kept model, ready to answer. `created` tells it from an earlier one of the same id."""
    model = load_model(library.model_path(identifier))
    # A first query loads the compiled kernels, which is no part of a query's time.
    model.ask(as_jpeg(np.random.default_rng(0).integers(256, size=(256, 256, 3), dtype=np.uint8)))
    return model
