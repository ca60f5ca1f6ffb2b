import pytest

from bossa_core.serving.viewers import Viewer


@pytest.fixture(autouse=True)
def as_owner(monkeypatch):
    monkeypatch.setattr(
        "pages.parts.widgets.rights.has_passed", lambda _: True
    )  # AppTest has no server, and so no gate.
    monkeypatch.setattr("pages.parts.widgets.rights.identify", lambda *_: Viewer("owner", is_owner=True))
