"""The check that every request passes before Streamlit sees it.

A token or code in a link is traded for a cookie and taken out of the address, so no copied address holds one.
"""

import secrets
from collections.abc import Callable, Mapping
from urllib.parse import quote, urlencode, urlsplit

from starlette.formparsers import MultiPartParser
from starlette.requests import HTTPConnection
from starlette.responses import HTMLResponse, PlainTextResponse, RedirectResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send
from starlette.websockets import WebSocketClose

from bossa_core.datasets.limits import MAX_IMAGE_BYTES
from bossa_core.serving.allowance import MAX_UPLOAD_BYTES
from bossa_core.serving.keys import Keys, load_keys
from bossa_core.serving.site import Site, is_loopback
from bossa_core.serving.throttle import Throttle

_KINDS = ("token", "code")
_YEAR = 365 * 24 * 3600
_FORM_OVERHEAD = 10_000  # Bytes of an upload that are not the file.
_STAMP_HEADER, _STAMP = "x-bossa-gate", secrets.token_hex(16)
_DOOR = """<!doctype html><html lang="en"><meta charset="utf-8"><title>BOSSA Lab</title>
<meta name="viewport" content="width=device-width"><meta name="color-scheme" content="light dark">
<body style="font: 18px/1.5 system-ui; max-width: 26em; margin: 15vh auto; padding: 1em">
<h1>BOSSA Lab</h1><p>{message}</p>
<form>{link}<label>Access code
<input name="code" autofocus autocapitalize="none" style="font: inherit" size="12"></label>
<button style="font: inherit">Enter</button></form>
<p><small>If this server is yours, open the owner's link that it printed in the terminal.</small></p></html>"""


def has_passed(headers: Mapping[str, str]) -> bool:
    """Whether a page's connection came through the gate. One that is served by itself, with no gate, did not."""
    return headers.get(_STAMP_HEADER) == _STAMP


class Gate:
    """ASGI middleware that admits the owner and visitors with the access code, and limits visitors' uploads."""

    def __init__(self, app: ASGIApp, site: Callable[[], Site]) -> None:
        self.app, self.site, self.throttle = app, site, Throttle()
        # Starlette would move an upload of over 1 MB to a temporary file. Only the owner's zips exceed this size.
        MultiPartParser.spool_max_size = max(MAX_UPLOAD_BYTES, MAX_IMAGE_BYTES) + _FORM_OVERHEAD

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "lifespan":
            return await self.app(scope, receive, send)
        request, keys, site = HTTPConnection(scope), load_keys(), self.site()
        if scope["type"] == "websocket":
            if not (_is_admitted(request, keys, site) and _is_from_own_page(request, site)):
                return await WebSocketClose(1008)(scope, receive, send)
            # Streamlit would compare a proxy's origin with this machine's public address, which it asks outside for.
            headers = [header for header in scope["headers"] if header[0] not in (b"origin", _STAMP_HEADER.encode())]
            headers.append((_STAMP_HEADER.encode(), _STAMP.encode()))
            return await self.app({**scope, "headers": headers}, receive, send)
        if answer := await _own_answer(request, keys, site, self.throttle):
            return await answer(scope, receive, send)
        is_new = keys.cookie_name("visitor") not in request.cookies

        async def send_with_identity(message: Message) -> None:
            if is_new and message["type"] == "http.response.start":
                carrier = Response()
                _remember(carrier, request, keys.cookie_name("visitor"), secrets.token_hex(16))
                message["headers"] = [*message["headers"], (b"set-cookie", carrier.headers["set-cookie"].encode())]
            await send(message)

        await self.app(scope, receive, send_with_identity)


async def _own_answer(request: HTTPConnection, keys: Keys, site: Site, throttle: Throttle) -> Response | None:
    """The gate's own response to a request, or None to let it through."""
    if shown := [kind for kind in _KINDS if kind in request.query_params]:
        return await _trade_for_cookies(request, keys, shown, throttle)
    if request.scope["method"] == "GET" and request.scope["path"].endswith("/_stcore/health"):
        return None
    if not _is_admitted(request, keys, site):
        return _door(request, "This server needs an access code. Its owner has the code, and a link that holds it.")
    if request.scope["method"] in ("PUT", "POST") and not keys.remembered("token", request.cookies):
        length = "" if "transfer-encoding" in request.headers else request.headers.get("content-length", "")
        if not length.isdecimal() or int(length) > MAX_UPLOAD_BYTES + _FORM_OVERHEAD:
            return PlainTextResponse(f"Visitors may upload up to {MAX_UPLOAD_BYTES // 10**6} MB.", 413)
    return None


def _is_admitted(request: HTTPConnection, keys: Keys, site: Site) -> bool:
    """Whether the browser holds a key, or asks an unshared server under a loopback name.

    Any other Host may be a web page's, rebound to this machine.
    """
    if any(keys.remembered(kind, request.cookies) for kind in _KINDS):
        return True
    try:
        return not site.is_shared and is_loopback(urlsplit(f"//{request.headers.get('host', '')}").hostname or "")
    except ValueError:
        return False


def _is_from_own_page(request: HTTPConnection, site: Site) -> bool:
    """Whether the request's origin is this server. A page elsewhere must not act with this browser's cookies."""
    own = request.headers.get("host"), request.headers.get("x-forwarded-host"), urlsplit(site.public_url).netloc or None
    return "origin" not in request.headers or request.headers["origin"].partition("://")[2] in own


async def _trade_for_cookies(request: HTTPConnection, keys: Keys, shown: list[str], throttle: Throttle) -> Response:
    # A key that the browser already holds is not looked at, so its link opens at once and tells a guesser nothing.
    guessed = [kind for kind in shown if not keys.remembered(kind, request.cookies)]
    wrong = [kind for kind in guessed if not keys.opens(kind, request.query_params[kind])]
    # Nor does a right random key wait: no rate of guessing finds one, and so no guesser can keep its holders out.
    must_wait, address = wrong or keys.chosen.intersection(guessed), request.client.host if request.client else ""
    if must_wait and not await throttle.take_turn(address, is_wrong=bool(wrong)):
        return _door(request, "Too many wrong guesses have come from your address. Try again in a moment.", 429)
    if wrong:
        return _door(request, f"That {'owner’s token' if 'token' in wrong else 'access code'} is not this server’s.")
    rest = urlencode([(name, value) for name, value in request.query_params.multi_items() if name not in _KINDS])
    # Relative, so that it holds behind a proxy that adds a prefix.
    page = quote(request.scope["path"].rpartition("/")[2])
    response = RedirectResponse(f"./{page}{'?' * bool(rest)}{rest}", 303, {"cache-control": "no-store"})
    for kind in shown:
        _remember(response, request, keys.cookie_name(kind), keys.cookie_value(kind))
    return response


def _door(request: HTTPConnection, message: str, status: int = 403) -> Response:
    sweep = quote(request.query_params.get("sweep", ""))
    link = f'<input type="hidden" name="sweep" value="{sweep}">' if sweep else ""
    return HTMLResponse(_DOOR.format(message=message, link=link), status, {"cache-control": "no-store"})


def _remember(response: Response, request: HTTPConnection, name: str, value: str) -> None:
    secure = "https" in (request.scope["scheme"], request.headers.get("x-forwarded-proto"))
    response.set_cookie(name, value, max_age=_YEAR, secure=secure, httponly=True, samesite="lax")
