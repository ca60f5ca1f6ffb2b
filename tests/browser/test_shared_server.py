"""A second server, behind a reverse proxy on loopback, so that every request comes from 127.0.0.1."""

import contextlib
import hashlib
import re
import socket
import socketserver
import threading
from dataclasses import replace
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler
from urllib.parse import urlsplit

import pytest
from playwright.sync_api import expect

from tests.support.browser import choose, click
from tests.support.server import running_server
from tests.support.small_flowers import publish_flowers

# The dashboard with Flowers 17 published on loopback, and with a fault that no page expects.
_APP = """
import sys
from bossa_core.datasets import summary
from bossa_core.datasets.builtin import catalogue
from streamlit.web.cli import main

catalogue.records()["flowers17"].update({flowers!r})
summarise = summary.summarise
summary.summarise = lambda dataset, side: dict()["secret"] if dataset.name == "tiles" else summarise(dataset, side)
sys.argv[1:] = ["run", "streamlit_app.py", "--server.port=0"]
main()
"""


class Proxy(socketserver.BaseRequestHandler):
    """Rewrites Host to the upstream's address, as nginx does by default."""

    def handle(self):
        upstream = urlsplit(self.server.upstream)
        with socket.create_connection((upstream.hostname, upstream.port)) as line:
            threading.Thread(target=self.relay, args=(line, self.request, b""), daemon=True).start()
            self.relay(self.request, line, f"\r\nHost: {upstream.netloc}".encode())

    def relay(self, source, target, host):
        with contextlib.suppress(OSError):
            while chunk := source.recv(65536):
                target.sendall(re.sub(rb"\r\nHost: [^\r]+", host, chunk) if host else chunk)
            target.shutdown(socket.SHUT_RDWR)


@contextlib.contextmanager
def serving(listener):
    with listener:
        listener.daemon_threads = True
        threading.Thread(target=listener.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{listener.server_address[1]}"
        listener.shutdown()


@pytest.fixture(scope="module")
def publisher(tmp_path_factory):
    return tmp_path_factory.mktemp("publisher")


@pytest.fixture(scope="module")
def shared(browser, publisher, tmp_path_factory):
    proxy = socketserver.ThreadingTCPServer(("127.0.0.1", 0), Proxy)
    website = HTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=publisher))
    with serving(proxy) as public, serving(website) as downloads:
        files = [
            {"name": name, "bytes": len(content), "sha256": hashlib.sha256(content).hexdigest()}
            for name, content in publish_flowers(publisher).items()
        ]
        script = _APP.format(flowers={"url": f"{downloads}/", "files": files, "images_per_class": 3})
        environment = {"BOSSA_PUBLIC_URL": public, "BOSSA_ACCESS_CODE": "lesson-7", "no_proxy": "127.0.0.1"}
        with running_server(tmp_path_factory.mktemp("shared"), ["-c", script], environment) as running:
            proxy.upstream = running.url
            yield replace(running, url=public, owner_link=running.owner_link.replace(running.url, public))


def test_without_the_code_nothing_opens_and_with_it_only_a_visitors_rights(new_page, shared):
    assert f"{shared.url}/?code=lesson-7" in shared.log.read_text(encoding="utf-8")
    page = new_page(shared)
    assert page.goto("/?sweep=abc").status == 403
    for code, outcome in (("guess", "That access code is not this server’s"), ("lesson-7", "'abc' is not the id")):
        page.get_by_label("Access code").fill(code)
        page.keyboard.press("Enter")
        expect(page.get_by_text(outcome)).to_be_visible()
    assert page.url == f"{shared.url}/?sweep=abc"
    expect(page.get_by_role("button", name="Visitor")).to_be_visible()


def test_the_browser_remembers_the_owner_and_a_shared_link_does_not(new_page, shared):
    owner, token = new_page(shared), shared.owner_link.rpartition("=")[2]
    owner.goto(f"{shared.owner_link}&sweep=abc")
    assert owner.url == f"{shared.url}/?sweep=abc"
    owner.reload()
    click(owner.get_by_role("button", name="Owner"))
    link = owner.locator("code", has_text="code=").inner_text()
    assert link == f"{shared.url}/?sweep=abc&code=lesson-7"
    assert token not in owner.content() + owner.evaluate("document.cookie")
    friend = new_page(shared)
    friend.goto(link)
    expect(friend.get_by_role("button", name="Visitor")).to_be_visible()


def test_an_unexpected_error_shows_no_traceback(new_page, shared):
    page = new_page(shared, as_owner=True)
    page.goto("/datasets")
    expect(page.get_by_test_id("stException")).to_be_visible()
    expect(page.locator("body")).not_to_contain_text(re.compile(r"secret|KeyError|\.py"))
    assert "KeyError" in shared.log.read_text(encoding="utf-8")
    page.close()


def test_flowers_is_downloaded_only_when_the_owner_asks(new_page, shared, publisher):
    owner = new_page(shared, as_owner=True)
    owner.goto("/?sweep=abc")
    choose(owner, "Dataset", "Oxford Flowers 17")
    download = owner.get_by_role("button", name="Download (")
    expect(download).to_be_visible()
    assert not (shared.home / "downloads").exists()

    hidden = (publisher / "17flowers.tgz").rename(publisher / "hidden")
    click(download)
    expect(owner.get_by_text(re.compile(r"answered 404.*put them in .*downloads"))).to_be_visible()
    hidden.rename(publisher / "17flowers.tgz")
    click(download)
    expect(owner.get_by_role("button", name="Compare", exact=True)).to_be_visible()
    assert (shared.home / "downloads" / "flowers17" / "17flowers.tgz").is_file()


def test_the_link_to_share_follows_the_page(new_page, shared):
    page = new_page(shared, as_owner=True)
    page.goto("/")
    page.wait_for_url(re.compile("sweep="))
    click(page.get_by_role("button", name="Owner"))
    expect(page.locator("code", has_text="code=")).to_have_text(f"{page.url}&code=lesson-7")
