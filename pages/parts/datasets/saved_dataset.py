"""What the owner can change: a saved dataset's name and visibility, and the cache."""

import streamlit as st

from bossa_core.analysis.labels import format_bytes
from bossa_core.datasets import cached_files, saved
from bossa_core.results.renaming import rename_dataset
from pages.parts.widgets.problems import shown_to_user


def manage(record: saved.SavedDataset) -> bool:
    """Draw Rename, Remove and Offer to visitors. Returns whether the dataset was removed."""
    rename = st.popover("Rename", help="Its results are kept.")
    with rename, st.form(f"rename-{record.id}", border=False), shown_to_user(stop=False):
        name = st.text_input("Name", record.name, help="The command line accepts it in place of a path.")
        if st.form_submit_button("Save the name", help="Use this name from now on."):
            rename_dataset(record.id, name)
            st.rerun()
    with st.popover("Remove", help="Take it off the list."), shown_to_user(stop=False):
        st.write("The uploaded copy is deleted." if record.is_upload else "Your own files are not touched.")
        if st.button("Remove this dataset", type="primary", help="Its finished results are kept."):
            saved.remove(record.id)
            return True
    offered = st.toggle(
        "Offer to visitors",
        record.offered,
        key=f"offer-{record.id}",
        help="Visitors can then run on it, and see its images, its file names and every result on it.",
    )
    if offered != record.offered:
        with shown_to_user(stop=False):
            record = saved.update(record.id, offered=offered)
    if record.offered:
        st.caption("Visitors can use this dataset.", width="content")
    return False


def show_cache() -> None:
    """Draw the cache's size, and the button that clears it."""
    with st.container(horizontal=True, vertical_alignment="center"):
        st.caption(f"The cache holds {format_bytes(cached_files.cache_size())}.", width="content")
        st.button(
            "Clear the cache",
            on_click=cached_files.clear_cache,
            help="It holds only what can be computed again. Results, uploads and downloads stay.",
        )
