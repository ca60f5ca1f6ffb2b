"""Follow one image through the engine, step by step, and then play with the poolings in two dimensions."""

import streamlit as st

from bossa_core.teaching import walkthrough
from pages.parts.how_it_works.playground import playground_controls, show_playground
from pages.parts.how_it_works.sliders import slider
from pages.parts.how_it_works.steps import STEPS, Subject
from pages.parts.widgets.dataset_list import choose_dataset
from pages.parts.widgets.frame import frame
from pages.parts.widgets.headings import heading_with_views
from pages.parts.widgets.image_input import choose_image, pixels_of, upload_image
from pages.parts.widgets.images import dataset_of
from pages.parts.widgets.problems import shown_to_user

PLAYGROUND = "playground"
TITLES = {
    "wavelet": "1 Wavelet",
    "descriptors": "2 Descriptors",
    "words": "3 Visual words",
    "signatures": "4 Signatures",
    "evidence": "5 Evidence",
    PLAYGROUND: "6 Playground",
}

viewer = frame("How it works")
step = heading_with_views("How it works", "step", TITLES)

with st.sidebar:
    if step == PLAYGROUND:
        settings = playground_controls()
    else:
        level = slider("Wavelet level", "level", 0, 5, 1, "Each level halves the image's sides; 0 is the original.")
        words = st.select_slider(
            "Words (M)", [8, 16, 32, 64, 128], 32, key="words", persist_state="page", help="The vocabulary's size."
        )
    # Drawn for the playground too, so that the chosen image is still there on the way back.
    with st.expander("The image of steps 1 to 5", expanded=step != PLAYGROUND), shown_to_user():
        dataset = dataset_of(choose_dataset(viewer, "dataset", in_address=True))
        image = choose_image(dataset, "image")
        upload = upload_image(viewer, "Or your own image", "upload")
        st.caption(f"Images are taken in grey, at up to {walkthrough.MAX_SIDE} px.")

with shown_to_user():
    if step == PLAYGROUND:
        show_playground(*settings)
    else:
        grey = pixels_of(upload or image, colour=False, max_side=walkthrough.MAX_SIDE, scales=dataset.scales)
        STEPS[step](Subject(grey, level, words, tuple(walkthrough.choose_sample(dataset))))
