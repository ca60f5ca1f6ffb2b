"""The real server, started as `streamlit run` from another folder, and asked over plain HTTP."""

import asyncio
import http.client
import os
import socket
from concurrent.futures import ThreadPoolExecutor
from http.cookies import SimpleCookie
from urllib.parse import urlsplit

import psutil
import pytest
from streamlit.proto.BackMsg_pb2 import BackMsg
from streamlit.proto.ForwardMsg_pb2 import ForwardMsg
from websockets.exceptions import InvalidStatus
from websockets.sync.client import connect

from bossa_core.errors import InputError
from bossa_core.serving.allowance import MAX_UPLOAD_BYTES
from bossa_core.serving.keys import Keys, load_keys
from bossa_core.serving.launch import serve
from bossa_core.serving.site import Site, welcome
from bossa_core.serving.throttle import Throttle
from bossa_core.serving.viewers import identify
from tests.support.server import CHECKOUT, running_server


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    folder = tmp_path_factory.mktemp("elsewhere")
    arguments = ["-m", "streamlit", "run", str(CHECKOUT / "streamlit_app.py"), "--server.port=0"]
    with running_server(folder, arguments, cwd=folder) as running:
        yield running


def ask(server, target="/", method="GET", **headers):
    connection = http.client.HTTPConnection(urlsplit(server.url).netloc, timeout=60)
    connection.request(method, target, headers={name.replace("_", "-"): value for name, value in headers.items()})
    response = connection.getresponse()
    response.text = response.read().decode()
    connection.close()
    return response


def open_socket(server, host=None, origin=None):
    address = urlsplit(server.url)
    line = socket.create_connection((address.hostname, address.port))  # Always this server, whatever Host says.
    uri = f"ws://{host or address.netloc}/_stcore/stream"
    return connect(uri, sock=line, origin=origin, subprotocols=["streamlit"], open_timeout=60)


def test_it_listens_on_loopback_only(server):
    connections = [each for process in server.processes() for each in process.net_connections()]
    listening = [each.laddr.ip for each in connections if each.status == psutil.CONN_LISTEN]
    assert listening == ["127.0.0.1"]


def test_the_browser_is_told_to_send_no_statistics(server):
    with open_socket(server) as line:
        line.send(BackMsg(rerun_script={"page_name": "datasets"}).SerializeToString())
        while not (message := ForwardMsg.FromString(line.recv(60))).HasField("new_session"):
            pass
    assert not message.new_session.config.gather_usage_stats


def test_a_foreign_host_or_origin_is_refused(server):
    assert ask(server).status == ask(server, Host="localhost:1").status == 200
    for host in ("rebound.invalid", "127.0.0.1.invalid", "[::"):
        assert ask(server, Host=host).status == ask(server, "/_stcore/metrics", Host=host).status == 403
    with open_socket(server, origin=server.url) as line:
        assert line.subprotocol == "streamlit"
    for foreign in ({"host": "rebound.invalid"}, {"origin": "http://other.invalid"}, {"origin": "http://127.0.0.1:9"}):
        with pytest.raises(InvalidStatus, match="403"), open_socket(server, **foreign):
            pass


def test_the_token_becomes_a_cookie_and_leaves_the_address(server, monkeypatch):
    monkeypatch.setenv("BOSSA_HOME", str(server.home))
    keys = load_keys()
    response = ask(server, f"/results?sweep=abc&token={keys.token}", X_Forwarded_Proto="https")
    assert (response.status, response.getheader("location")) == (303, "./results?sweep=abc")
    [(name, cookie)] = SimpleCookie(response.getheader("set-cookie")).items()
    assert cookie["httponly"] and cookie["secure"] and int(cookie["max-age"]) > 10**7
    assert identify({name: cookie.value}, keys).is_owner
    assert not identify({name: keys.cookie_value("code")}, keys).is_owner
    assert identify({keys.cookie_name("visitor"): "owner"}, keys).id != "owner"
    assert os.name != "posix" or (server.home / "keys" / "token").stat().st_mode & 0o077 == 0


@pytest.mark.parametrize("query", ["token=", "token=wrong", "token=%C3%A9", "code=x&sweep=%22%3E%3Cb%3E"])
def test_a_wrong_key_gives_nothing(server, query):
    response = ask(server, f"/?{query}")
    assert (response.status, response.getheader("set-cookie")) == (403, None)
    assert "is not this server’s" in response.text
    assert "<b>" not in response.text


def test_a_visitors_upload_past_the_limit_is_refused_unread(server):
    response = ask(server, "/_stcore/upload_file/a/b", "PUT", Content_Length=str(2 * MAX_UPLOAD_BYTES))
    assert (response.status, response.text) == (413, "Visitors may upload up to 25 MB.")
    chunked = ask(server, "/_stcore/upload_file/a/b", "PUT", Content_Length="1", Transfer_Encoding="chunked")
    assert chunked.status in (400, 413)


@pytest.mark.slow
def test_a_guesser_is_slowed_down_and_the_class_at_its_address_still_gets_in(tmp_path, monkeypatch):
    monkeypatch.setenv("BOSSA_ACCESS_CODE", "lecture")
    with running_server(tmp_path) as server, ThreadPoolExecutor(60) as guesser:
        assert ask(server).status == 200
        guesses = [guesser.submit(ask, server, f"/?{('code', 'token')[n % 2]}=guess{n}") for n in range(60)]
        assert ask(server, server.owner_link.removeprefix(server.url)).status == 303
        assert {guess.result().status for guess in guesses} == {403, 429}
        assert ask(server, "/?code=lecture").status == 303


def test_right_guesses_wait_only_at_a_guessers_address():
    async def turns():
        throttle = Throttle(free=3, pause=3600, patience=0)
        guesses = [("class", False)] * 9 + [("guesser", True)] * 4 + [("guesser", False), ("class", False)]
        return [await throttle.take_turn(address, is_wrong=wrong) for address, wrong in guesses]

    assert asyncio.run(turns()) == [True] * 12 + [False, False, True]


def test_a_newcomer_does_not_wait_behind_a_guessers_backlog():
    async def answered():
        throttle = Throttle(free=1, pause=0.3, patience=3600)
        guesses = [asyncio.create_task(throttle.take_turn("shared", is_wrong=n < 20)) for n in range(21)]
        assert await guesses[-1]
        return sum(guess.done() for guess in guesses)

    assert asyncio.run(answered()) < 10


def test_a_chosen_token_cannot_be_guessed_through_cookies(monkeypatch):
    monkeypatch.setenv("BOSSA_OWNER_TOKEN", "secret")
    keys, guess = load_keys(), Keys("secret", "")
    assert keys.cookie_name("visitor") != guess.cookie_name("visitor")
    assert not identify({keys.cookie_name("token"): guess.cookie_value("token")}, keys).is_owner


def test_a_port_in_use_is_named(server):
    port = urlsplit(server.url).port
    with pytest.raises(InputError, match=f"Cannot listen on 127.0.0.1, port {port}"):
        serve(None, port, open_browser=False)


@pytest.mark.parametrize(
    ("site", "visitors_link"),
    [
        (Site("127.0.0.1", 8501, public_url=""), None),
        (Site("::1", 8501, public_url=""), None),
        (Site("0.0.0.0", 8501, public_url=""), ":8501/?code=c0de"),
        (Site("lab.invalid", 80, "/bossa/", public_url=""), "http://lab.invalid:80/bossa/?code=c0de"),
        (Site("127.0.0.1", 8501, public_url="https://lab.invalid"), "https://lab.invalid/?code=c0de"),
    ],
)
def test_a_code_is_printed_whenever_others_can_connect(site, visitors_link):
    owners, _, visitors = welcome(site, Keys("t0ken", "c0de")).partition("Visitors")
    assert "/?token=t0ken" in owners
    assert site.is_shared == bool(visitors) == bool(visitors_link)
    assert (visitors_link or "") in visitors
    assert "t0ken" not in visitors and "0.0.0.0" not in owners + visitors
