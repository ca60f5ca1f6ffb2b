"""Where the owner loads a plug-in into the running server."""

from pathlib import Path

import streamlit as st

from bossa_core.datasets.typed_paths import typed_path
from bossa_core.experiments.plugins import load_plugin, loaded_files
from pages.parts.widgets.problems import shown_to_user
from pages.parts.widgets.text import plain


def plugin_panel() -> None:
    """A field for a plug-in's path. Only the owner may be shown it."""
    with st.popover("Plug-ins", help="Add a pooling or a descriptor of your own."), shown_to_user(stop=False):
        with st.form("plugin", border=False):
            path = st.text_input("Python file on the server's computer", help="It is run with the server's rights.")
            if st.form_submit_button("Load", help="Its methods join the lists until the server stops."):
                load_plugin(typed_path(path))
        if names := [Path(file.path).name for file in loaded_files()]:
            st.caption(plain(f"Loaded: {', '.join(names)}. An edited file is loaded again."))
