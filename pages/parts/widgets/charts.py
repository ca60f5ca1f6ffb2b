"""Plotly figures on a page."""

from typing import Any

import streamlit as st
from plotly.graph_objects import Figure

from bossa_core.plots.style import CHART_CONFIG
from bossa_core.plots.wrapping import wrap_labels


def show(figure: Figure, key: str, **options: Any) -> Any:
    """Draw a figure in the viewer's theme, and return its selection. `options` are those of `st.plotly_chart`."""
    return st.plotly_chart(wrap_labels(figure), key=key, config=CHART_CONFIG | options.pop("config", {}), **options)
