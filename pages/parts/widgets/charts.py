"""Plotly figures on a page."""

from typing import TYPE_CHECKING, Any

import streamlit as st

from bossa_core.plots.style import CHART_CONFIG

if TYPE_CHECKING:
    from plotly.graph_objects import Figure


def show(figure: "Figure", key: str, **options: Any) -> Any:
    """Text, grid and background follow the viewer's theme. `options` are those of `st.plotly_chart`."""
    return st.plotly_chart(figure, key=key, config=CHART_CONFIG | options.pop("config", {}), **options)
