"""What `st.App` needs to serve the pages safely: the gate, and what happens at start-up."""

import contextlib
import os
import threading
import webbrowser
from collections.abc import AsyncIterator

import streamlit as st
from starlette.middleware import Middleware

from bossa_core.experiments.plugins import load_plugins
from bossa_core.jobs.background import ensure_workers
from bossa_core.serving.gate import Gate
from bossa_core.serving.keys import load_keys
from bossa_core.serving.launch import OPEN_BROWSER
from bossa_core.serving.site import Site, welcome


def current_site() -> Site:
    """The address at which this server listens."""
    return Site(
        st.get_option("server.address") or "",
        st.get_option("server.port"),
        st.get_option("server.baseUrlPath"),
        https=bool(st.get_option("server.sslCertFile")),
    )


GATE = Middleware(Gate, site=current_site)


@contextlib.asynccontextmanager
async def start_up(app: object) -> AsyncIterator[None]:
    load_plugins()
    site, keys = current_site(), load_keys()
    print(welcome(site, keys), flush=True)
    if os.environ.get(OPEN_BROWSER):
        threading.Thread(target=webbrowser.open, args=[keys.link(site.local_url, "token")], daemon=True).start()
    with contextlib.suppress(OSError):  # In a read-only home, stored results can still be shown.
        ensure_workers(ready=True)
    yield
