"""AppTest has no server, and so no gate, no cookies and no workers. A test does a worker's part with `work`."""

import pytest
import streamlit as st

from bossa_core.serving.viewers import Viewer


@pytest.fixture(autouse=True)
def become(monkeypatch):
    """Pages are opened by the owner, until `become("visitor")`."""

    def become(name):
        monkeypatch.setattr("pages.parts.widgets.rights.identify", lambda *_: Viewer(name, is_owner=name == "owner"))

    monkeypatch.setattr("pages.parts.widgets.rights.has_passed", lambda _: True)
    monkeypatch.setattr("bossa_core.jobs.background._start_worker", lambda *_: None)
    monkeypatch.setattr("pages.parts.compare.current_sweep._BRIEF_SECONDS", 0)
    st.cache_resource.clear()
    become("owner")
    return become
