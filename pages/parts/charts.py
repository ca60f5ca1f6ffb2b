"""Plotly figures on a page."""

from typing import TYPE_CHECKING, Any

import streamlit as st

if TYPE_CHECKING:
    from plotly.graph_objects import Figure

_CONFIG = {
    "displaylogo": False,
    "showSendToCloud": False,
    "modeBarButtonsToRemove": ["lasso2d", "select2d", "autoScale2d"],
    "toImageButtonOptions": {"scale": 2},
}


def show(figure: "Figure", key: str, **options: Any) -> Any:
    """Text, grid and background follow the viewer's theme. `options` are those of `st.plotly_chart`."""
    return st.plotly_chart(figure, key=key, **{"theme": "streamlit", "config": _CONFIG} | options)
