"""The two-dimensional playground of How it works."""

import streamlit as st

from bossa_core.teaching.method_figures import bars_figure, points_figure
from bossa_core.teaching.playground import SCENES, play
from pages.parts.how_it_works.sliders import bins_slider, radius_slider, slider
from pages.parts.widgets.charts import show

_ALIKE = 0.0005


def playground_controls() -> tuple[str, int, int, float]:
    """The chosen scene, words, bins and radius."""
    scene = st.radio("Point sets", list(SCENES), key="scene", persist_state="page", help="How sets A and B differ.")
    words = slider("Words (M)", "plane-words", 1, 8, 3, "How many centres k-means finds among all the points.")
    return scene, words, bins_slider("plane-bins", 4), radius_slider("plane-radius")


def show_playground(scene: str, words: int, bins: int, radius: float) -> None:
    """Draw two sets of points with their words' rings, and how far apart BoW and BOSSA find them."""
    played = play(scene, words, bins, radius)
    st.write(
        "Here a descriptor is a point in the plane, and each set of points stands for an image. A word's rings reach "
        r"to $\alpha_m^{max}=\lambda\sigma_m$, as in the BOSSA paper's figures 2 and 4."
    )
    with st.container(horizontal=True):
        for name, distance in (("BoW", played.bow_distance), ("BOSSA", played.bossa_distance)):
            st.metric(
                f"{name} {'cannot tell them apart' if distance < _ALIKE else 'sees a difference'}",
                f"χ² = {distance:.2f}",
                help=rf"$\sum_i (a_i-b_i)^2/(a_i+b_i)$ over the two {name} signatures, with no block weighted.",
            )
        st.metric(
            "Points beyond the last ring",
            f"{played.outside} of {sum(map(len, played.points))}",
            help="They fall into no bin, but still count for their word's $N_m$.",
        )
    points, bars = st.columns(2, gap="medium")
    with points:
        show(points_figure(played), "points")
    with bars:
        show(bars_figure(played), "playground")
