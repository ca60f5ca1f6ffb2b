"""The three ways to add a dataset."""

import streamlit as st

from bossa_core.datasets import limits, saved
from bossa_core.errors import InputError
from pages.parts.widgets.problems import shown_to_user

_LAYOUT = "A folder per class, perhaps inside train, val and test folders, or images with a table of their classes."


def add_dataset() -> saved.SavedDataset | None:
    """Draw the forms for a zip, a folder and a path. Returns the dataset that was added just now, if any."""
    record, megabytes = None, limits.MAX_UPLOAD_BYTES // 10**6
    zip_tab, folder_tab, path_tab = st.tabs(["Zip", "Folder", "Path"])
    with zip_tab, st.form("zip", clear_on_submit=True, border=False), shown_to_user(stop=False):
        archive = st.file_uploader("Zip file", type="zip", max_upload_size=megabytes, help=_LAYOUT)
        if st.form_submit_button("Add the zip", help="A copy is kept with your results."):
            if archive is None:
                raise InputError("Choose a zip file first.")
            record = saved.add_zip(archive.name, archive.getvalue())
    with folder_tab, st.form("folder", clear_on_submit=True, border=False), shown_to_user(stop=False):
        files = st.file_uploader(
            "Folder to upload", accept_multiple_files="directory", max_upload_size=megabytes, help=_LAYOUT
        )
        if st.form_submit_button("Add the folder", help="For thousands of files, a zip or a path is quicker."):
            record = saved.add_folder((file.name, file.getvalue()) for file in files)
    with path_tab, st.form("path", border=False), shown_to_user(stop=False):
        path = st.text_input("Folder, zip or manifest on the server's computer", help=_LAYOUT)
        if st.form_submit_button("Add the path", help="Nothing is copied, and your files are never changed."):
            record = saved.add_path(path)
    return record
