"""A browser that drives the dashboard, for the benchmarks and the browser tests."""

import contextlib
import shutil
from collections.abc import Iterator
from functools import partial

from playwright.sync_api import Browser, BrowserType, Locator, Page, WebSocket, sync_playwright
from streamlit.proto.BackMsg_pb2 import BackMsg
from streamlit.proto.ForwardMsg_pb2 import ForwardMsg

_BROWSERS = ("chromium", "chromium-browser", "google-chrome", "chrome")
# After two frames, a click's message has been sent and its animation has begun. Spinners never end.
_UNTIL_STILL = """async () => {
    const ends = animation => animation.effect.getTiming().iterations < Infinity;
    do { await new Promise(requestAnimationFrame); await new Promise(requestAnimationFrame); }
    while (document.getAnimations().some(animation => animation.playState === "running" && ends(animation)));
}"""
# The code of charts and widgets is fetched after the script ends. Their arrival moves the page, which closes a list.
_ALL_DRAWN = """() => !document.querySelector(
    '[data-testid="stSkeleton"], [data-testid="stPlotlyChart"]:not(:has(.main-svg))')"""
# The views of the Results page, by the buttons that lead to each: something that only that view draws.
VIEWS = {
    ("How sure?", "Fold by fold"): ".st-key-scores .point",
    ("How sure?", "Two results"): ".st-key-pair .point",
    ("How sure?", "Measures"): ".st-key-roc .js-line",
    ("What matters?", "Effects"): ".st-key-effects .point",
    ("What matters?", "Heat map"): ".st-key-heat-map .hm",
    ("What matters?", "Parallel coordinates"): ".st-key-parallel .js-line",
    ("At what cost?", "Pareto front"): ".st-key-trade-off .point",
    ("At what cost?", "Time and storage"): ".st-key-storage .point",
    ("At what cost?", "Equal length"): ".st-key-length .point",
    ("Table",): '[data-testid="stDataFrame"] canvas',
    ("Share",): '[data-testid="stCode"]',
    ("Answer",): ".st-key-effect .point",
}
_sockets: dict[Page, WebSocket] = {}
_unanswered: set[WebSocket] = set()


def find_chromium() -> str | None:
    return next(filter(None, map(shutil.which, _BROWSERS)), None)


@contextlib.contextmanager
def chromium() -> Iterator[Browser]:
    with sync_playwright() as playwright, launch(playwright.chromium, find_chromium()) as browser:
        yield browser


def launch(kind: BrowserType, program: str | None) -> Browser:
    # Without a graphics card Chromium would emulate one, on the cores that the server needs.
    browser = kind.launch(executable_path=program, args=["--disable-gpu"])
    browser.on("context", lambda context: context.on("page", lambda page: page.on("websocket", partial(_follow, page))))
    return browser


def _follow(page: Page, socket: WebSocket) -> None:
    """A page shows no sign of having asked for a run until the server starts it. Its socket does."""
    _sockets[page] = socket
    socket.on("framesent", lambda frame: _unanswered.add(socket) if _asks_for_a_run(frame) else None)
    socket.on("framereceived", lambda frame: _unanswered.discard(socket) if _ends_a_run(frame) else None)


def _asks_for_a_run(frame: bytes) -> bool:
    message = BackMsg.FromString(frame)
    return message.HasField("rerun_script") and not message.rerun_script.is_auto_rerun


def _ends_a_run(frame: bytes) -> bool:
    message = ForwardMsg.FromString(frame)
    return message.HasField("script_finished") and message.script_finished != ForwardMsg.FINISHED_EARLY_FOR_RERUN


def wait_for_script(page: Page) -> None:
    """Until the page's script has run to its end."""
    page.locator(".st-key-navigation").wait_for()
    while (socket := _sockets[page]) in _unanswered:
        socket.wait_for_event("framereceived")
    page.locator('[data-testid="stApp"][data-test-script-state="notRunning"]').wait_for()


def settle(page: Page) -> None:
    """Until the last action is answered and nothing moves. Streamlit drops clicks on what it is replacing."""
    page.evaluate(_UNTIL_STILL)
    wait_for_script(page)
    page.wait_for_function(_ALL_DRAWN)
    page.evaluate(_UNTIL_STILL)


def click(target: Locator) -> None:
    settle(target.page)
    target.scroll_into_view_if_needed()
    target.page.evaluate(_UNTIL_STILL)  # The scroll's event comes a frame later, and would close a list again.
    target.click()


def press(page: Page, name: str) -> None:
    click(page.get_by_role("button", name=name, exact=True))


def choose(page: Page, label: str, *values: str) -> None:
    """Type values into a list on the page, beside those that it holds."""
    box = page.get_by_role("combobox", name=label, exact=True)
    for value in values:
        click(box)
        if box.input_value().removeprefix("\u200b") != value:
            box.fill(value)
            row = partial(page.get_by_role, "option", exact=True)
            page.evaluate(_UNTIL_STILL)  # A list ignores a click while it fades in.
            with _sockets[page].expect_event("framesent", _asks_for_a_run):
                row(name=value).or_(row(name=f"Add: {value}")).first.click()
        page.evaluate("document.activeElement.blur()")  # Closes the list.
    settle(page)


def enter(page: Page, label: str, text: str) -> None:
    """Type into a list key by key and press Enter, where `choose` clicks a row."""
    box = page.get_by_role("combobox", name=label, exact=True)
    click(box)
    settle(page)
    box.press_sequentially(text)
    settle(page)
    box.press("Enter")
    box.blur()
    settle(page)


def wait_for_comparison(page: Page, rows: int) -> None:
    """Until the Compare page has drawn the accuracy of `rows` results, besides any validated choices."""
    # One chart with that many labelled rows: an outgoing chart, or an empty axis, has ticks too.
    drawn = """rows => [...document.querySelectorAll('.st-key-accuracy .js-plotly-plot')].some(
        chart => [...chart.querySelectorAll('.ytick')].filter(
            y => y.textContent.includes('%') && !y.textContent.includes('validated choice')).length === rows)"""
    page.wait_for_function(drawn, arg=rows)
