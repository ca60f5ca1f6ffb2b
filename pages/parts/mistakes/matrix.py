"""The clickable confusion matrix.

It is no Plotly chart, because those select the mark that was last hovered over, and a finger never hovers.
"""

from collections.abc import Callable
from pathlib import Path

import streamlit as st

_STYLE = Path(__file__).with_suffix(".css").read_text(encoding="utf-8")
_SCRIPT = """export default ({ data, parentElement, setTriggerValue }) => {
    const frame = parentElement.querySelector(".frame");
    frame.innerHTML = data.html;
    const cells = frame.querySelector(".cells");
    const index = share => Math.min(Math.max(Math.floor(share * data.classes), 0), data.classes - 1);
    cells.onclick = ({ clientX, clientY }) => {
        const { left, top, width, height } = cells.getBoundingClientRect();
        setTriggerValue("cell", [index((clientY - top) / height), index((clientX - left) / width)]);
    };
}"""


def show_matrix(html: str, classes: int, key: str, on_click: Callable[[int, int], None]) -> None:
    """Draw `html`, from `confusion_html`. `on_click` gets the row and column of a cell that is clicked or tapped."""

    def take_click() -> None:
        if cell := st.session_state[key].get("cell"):
            on_click(*cell)

    mount = st.components.v2.component("confusion_matrix", html='<div class="frame"></div>', css=_STYLE, js=_SCRIPT)
    mount(key=key, data={"html": html, "classes": classes}, on_cell_change=take_click)
