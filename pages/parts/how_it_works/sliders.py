"""The sliders of How it works. They keep their values while another step is shown."""

from typing import Any

import streamlit as st


def slider(label: str, key: str, least: float, most: float, start: float, explanation: str, **options: Any) -> Any:
    """The value of a slider that keeps it while another step is shown."""
    return st.slider(label, least, most, start, key=key, help=explanation, persist_state="page", **options)


def bins_slider(key: str, start: int) -> int:
    return slider("Bins (B)", key, 1, 10, start, "How many rings the distance around each word is cut into.")


def radius_slider(key: str) -> float:
    return slider("Radius (λ)", key, 0.5, 3.0, 2.0, "How far the rings reach, in units of the word's σ.", step=0.25)
