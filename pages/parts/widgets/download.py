"""The button with which the owner downloads a catalogue dataset. Nothing else on a page starts a download."""

import streamlit as st

from bossa_core.datasets.builtin import catalogue
from bossa_core.jobs import board
from bossa_core.serving.downloads import awaits_download, download_job, start_download
from bossa_core.serving.viewers import Viewer
from pages.parts.widgets.jobs import watch_job
from pages.parts.widgets.problems import show_problem
from pages.parts.widgets.text import plain


def require_download(viewer: Viewer, source: str) -> None:
    """Return if the dataset is on disk. Otherwise draw its Download button or progress, and end the page."""
    if (entry := awaits_download(source)) is None:
        return
    status = board.status(download_job(source))
    if status.state == "running":
        watch_job(viewer, download_job(source))
        st.stop()
    st.info(plain(f"{entry.description} It is not on this computer yet."))
    if status.error:
        show_problem(status.error)
    label, origin = f"Download ({entry.download_bytes / 1e6:.0f} MB)", catalogue.records()[source]["url"]
    if viewer.is_owner and st.button(label, type="primary", help=f"Fetch it from {origin} and verify its checksum."):
        start_download(source)
        st.rerun()
    st.stop()
