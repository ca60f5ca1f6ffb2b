"""Why a kept model gave its answer, on the Search page."""

import functools

import numpy as np
import streamlit as st

from bossa_core.datasets.dataset import Image
from bossa_core.models.library import Card
from bossa_core.models.model import Model
from pages.parts.widgets.evidence import offer_words, show_maps
from pages.parts.widgets.image_input import Upload, pixels_of
from pages.parts.widgets.images import dataset_of


def show_evidence(card: Card, model: Model, query: Upload | Image, predicted: str, side: int) -> None:
    """Draw the query's map of evidence for a class, which starts as the predicted one, and offer that class's words."""

    @functools.cache
    def read(colour: bool) -> np.ndarray:
        return pixels_of(query, colour=colour, max_side=model.max_side, scales=model.scales)

    def training_images() -> list[Image]:
        names = set(model.names)
        return [image for image in dataset_of(card.source).images if image.name in names]

    label = st.selectbox(
        "Evidence for",
        model.classes,
        model.classes.index(predicted),
        key=f"evidence-{side}-{card.id}-{predicted}",
        help="The class whose evidence is mapped. It starts on the predicted one.",
    )
    if show_maps(model.decision(read), model.classes, [label], read(True)):
        offer_words(model, card.id + card.created, label, training_images, f"words-{side}")
