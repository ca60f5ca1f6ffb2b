"""A real server and a real browser.

`server` lasts for the whole session, and the test's own BOSSA_HOME is the server's, so a test can prepare results
with the engine. `owner` and `visitor` are pages in browsers of their own: `owner.goto("/results")`.
"""

import contextlib

import pytest
from playwright.sync_api import expect

from tests.support.browser import chromium, find_chromium
from tests.support.needs import need
from tests.support.server import running_server

PATIENCE_MS = 90_000  # The first run on a machine compiles the kernels.


@pytest.fixture(scope="session")
def browser():
    need(find_chromium(), "No Chromium or Chrome was found on PATH")
    expect.set_options(timeout=PATIENCE_MS)
    with chromium() as launched:
        yield launched


@pytest.fixture(scope="session")
def server(browser, tmp_path_factory):
    with running_server(tmp_path_factory.mktemp("server")) as running:
        yield running


@pytest.fixture(autouse=True)
def home(server, monkeypatch):
    monkeypatch.setenv("BOSSA_HOME", str(server.home))
    return server.home


@pytest.fixture
def new_page(browser, server):
    """Makes a page in a new browser profile. The test fails if it shows a traceback or reaches for another server."""
    pages, foreign = [], []

    def make(on=server, *, as_owner=False, **options):
        context = browser.new_context(**{"base_url": on.url, "viewport": {"width": 1366, "height": 768}} | options)
        context.set_default_timeout(PATIENCE_MS)
        own = (on.url, "data:", "blob:")
        context.on("request", lambda request: request.url.startswith(own) or foreign.append(request.url))
        if as_owner:
            context.request.get(on.owner_link)
        pages.append(context.new_page())
        return pages[-1]

    yield make
    crashes = []
    for page in pages:
        with contextlib.closing(page.context):
            crashes += [] if page.is_closed() else page.get_by_test_id("stException").all_inner_texts()
    assert not crashes, server.log.read_text(encoding="utf-8")[-3000:]
    assert not foreign


@pytest.fixture
def owner(new_page):
    return new_page(as_owner=True)


@pytest.fixture
def visitor(new_page):
    return new_page()
