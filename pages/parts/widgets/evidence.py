"""A map of evidence, and the words that weigh most for a class."""

from collections.abc import Callable, Sequence

import cv2
import numpy as np
import streamlit as st

from bossa_core.datasets.dataset import Image
from bossa_core.models.evidence.effects import Decision
from bossa_core.models.evidence.maps import NoMap, evidence_of
from bossa_core.models.evidence.overlays import LEGEND, overlay
from bossa_core.models.evidence.words import IMAGES, Word
from bossa_core.models.model import Model
from bossa_core.teaching.pictures import SIDE, enlarged
from pages.parts.widgets.gallery import inline
from pages.parts.widgets.problems import shown_to_user
from pages.parts.widgets.text import plain

_PATCH_SIDE = 96


def show_maps(decision: Decision, classes: Sequence[str], labels: Sequence[str], pixels: np.ndarray) -> bool:
    """Draw the image and, beside it, the evidence for each of `labels`. Where there is no map, say why: False."""
    try:
        maps = [evidence_of(decision, classes, label, (pixels.shape[1], len(pixels))) for label in labels]
    except NoMap as reason:
        st.info(str(reason))
        return False
    size = maps[0].size
    shown = enlarged(pixels) if max(size) < SIDE else _shrunk(pixels)
    grey = cv2.cvtColor(shown, cv2.COLOR_RGB2GRAY) if shown.ndim == 3 else shown
    first, *others = st.columns(1 + len(maps))
    first.image(inline(shown), "The image", width="stretch")
    for column, evidence in zip(others, maps, strict=True):
        caption = plain(f"Evidence for {evidence.label}, score {evidence.score:+z.2f}")
        column.image(inline(overlay(grey, evidence)), caption, width="stretch")
    st.caption(plain(f"{LEGEND} {maps[0].caveat or ''}"))
    return True


def offer_words(model: Model, identity: str, label: str, images: Callable[[], Sequence[Image]], key: str) -> None:
    """Draw a switch that shows the class's words. `images` gives the training images of the model named `identity`."""
    explanation = (
        f"What the class's score loses without each word, as a mean over up to {IMAGES} of its training images."
    )
    if st.toggle(plain(f"The words that weigh most for {label}"), key=key, help=explanation):
        with shown_to_user(stop=False):
            show_words(_words(model, images(), identity, label))


def show_words(words: Sequence[Word]) -> None:
    """Draw each word as a row of its patches."""
    if not words:
        st.caption("No single word speaks for this class in these images.")
    with st.container(horizontal=True, gap="small"):
        for word in words:
            framed = [
                cv2.copyMakeBorder(enlarged(each, _PATCH_SIDE), 0, 0, 0, 4, 0, value=[255] * 3) for each in word.patches
            ]
            caption = plain(f"{word.descriptor} word {word.number}: {word.weight:+.3f}")
            st.image(inline(np.hstack(framed)), caption, width=56 * len(framed))


def _shrunk(pixels: np.ndarray) -> np.ndarray:
    size = [max(1, round(side * SIDE / max(pixels.shape[:2]))) for side in pixels.shape[1::-1]]
    return cv2.resize(pixels, size, interpolation=cv2.INTER_AREA)


@st.cache_resource(max_entries=64, show_spinner="Weighing the words")
def _words(_model: Model, _images: Sequence[Image], identity: str, label: str) -> list[Word]:
    return _model.words_for(label, _images)
