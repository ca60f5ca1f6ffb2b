"""Errors that are written for the user, shown as alerts."""

import contextlib
from collections.abc import Iterator

import streamlit as st

from bossa_core.errors import InputError
from bossa_core.serving.advice import with_controls
from pages.parts.widgets.rights import current_viewer
from pages.parts.widgets.text import plain

PAGE = "page-title"  # In the session's state.
_WITH_SETTINGS = ("Compare", "Sweeps", "Search")


def show_problem(message: object) -> None:
    """Draw an error alert, with advice that the viewer can follow and no path that they may not see."""
    viewer, has_settings = current_viewer(), st.session_state.get(PAGE) in _WITH_SETTINGS
    advised = with_controls(str(message), is_owner=viewer.is_owner, has_settings=has_settings)
    st.error(plain(viewer.redact(advised)), icon=":material/error:")


@contextlib.contextmanager
def shown_to_user(*, stop: bool = True) -> Iterator[None]:
    """A context in which an InputError becomes an alert. The page ends there, unless `stop` is false."""
    try:
        yield
    except InputError as error:
        show_problem(error)
        if stop:
            st.stop()
