"""Who is looking, and the fragments and downloads that outlive a page's checks of what they may see.

Streamlit runs both later, with the arguments that they had and without the rest of the page. So pages use only the
ones here, which hold as long as everything that the page's checks may have relied on is still on offer.
"""

import functools
from collections.abc import Callable
from typing import Any

import streamlit as st

from bossa_core.errors import InputError
from bossa_core.serving.gate import has_passed
from bossa_core.serving.keys import load_keys
from bossa_core.serving.viewers import Viewer, identify, offers

_OFFERS = "offers-when-drawn"


def current_viewer() -> Viewer:
    """Who is looking, from the request's cookies."""
    return identify(st.context.cookies, load_keys())


def admit() -> Viewer:
    """The viewer of a page that is about to be drawn. The page ends here if its request did not pass the gate."""
    if not has_passed(st.context.headers):
        st.error("This server does not check who connects. Start it with `bossa-lab`.")
        st.stop()
    viewer = current_viewer()
    st.session_state[_OFFERS] = set() if viewer.is_owner else offers()
    return viewer


def fragment[**Arguments](
    draw: Callable[Arguments, None], *, run_every: float | None = None
) -> Callable[Arguments, None]:
    """`st.fragment`, except that the whole page runs again, with its checks, once an offer has been withdrawn."""

    @functools.wraps(draw)
    def start(*args: Arguments.args, **kwargs: Arguments.kwargs) -> None:
        rights_hold = _rights_check()

        @functools.wraps(draw)
        def checked() -> None:
            if not rights_hold():
                st.rerun()
            draw(*args, **kwargs)

        st.fragment(checked, run_every=run_every)()

    return start


def download_button(label: str, make: Callable[[], str | bytes], file_name: str, **options: Any) -> None:
    """A button whose file is made on the click, unless an offer has been withdrawn. `options` go to the widget."""
    rights_hold = _rights_check()

    def checked() -> str | bytes:
        if not rights_hold():
            raise InputError("A visitor's download was refused, since its page is older than a withdrawn offer.")
        return make()

    st.download_button(label, checked, file_name, on_click="ignore", **options)


def _rights_check() -> Callable[[], bool]:
    """A test of whether the present page's offers all still stand. It needs no session, as a download has none."""
    relied_on = st.session_state.get(_OFFERS)
    return lambda: not relied_on or relied_on <= offers()
