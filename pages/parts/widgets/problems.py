"""Errors that are written for the user, shown as alerts."""

import contextlib
from collections.abc import Iterator

import streamlit as st

from bossa_core.errors import InputError
from pages.parts.widgets.rights import current_viewer
from pages.parts.widgets.text import plain


def show_problem(message: object) -> None:
    """Draw an error alert, without any path that the viewer may not see."""
    st.error(plain(current_viewer().redact(str(message))), icon=":material/error:")


@contextlib.contextmanager
def shown_to_user(*, stop: bool = True) -> Iterator[None]:
    """A context in which an InputError becomes an alert. The page ends there, unless `stop` is false."""
    try:
        yield
    except InputError as error:
        show_problem(error)
        if stop:
            st.stop()
