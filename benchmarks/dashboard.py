"""A dashboard on loopback and a browser to drive it, for the benchmarks and the browser tests."""

import contextlib
import os
import re
import shutil
import subprocess
import sys
import time
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import psutil
from playwright.sync_api import Browser, Page, sync_playwright
from playwright.sync_api import TimeoutError as BrowserTimeout

CHECKOUT = Path(__file__).resolve().parents[1]
_DASHBOARD = ("-m", "bossa_core", "dashboard", "--port", "0", "--no-browser")
_BROWSERS = ("chromium", "chromium-browser", "google-chrome", "chrome")


@dataclass(frozen=True)
class Server:
    url: str  # Without the final slash.
    owner_link: str
    home: Path
    log: Path
    process: psutil.Process

    def processes(self) -> list[psutil.Process]:
        """The server and its workers."""
        return [self.process, *self.process.children(recursive=True)]


@contextlib.contextmanager
def running_server(
    folder: Path,
    arguments: Sequence[str] = _DASHBOARD,
    environment: Mapping[str, str] | None = None,
    cwd: Path = CHECKOUT,
) -> Iterator[Server]:
    """Runs Python with `arguments`, on a free port, with `folder`/home as its BOSSA_HOME."""
    home, log = folder / "home", folder / "server.log"
    with log.open("wb") as output:
        started = subprocess.Popen(
            [sys.executable, *arguments],
            cwd=cwd,
            env={**os.environ, "BOSSA_HOME": str(home), **(environment or {})},
            stdout=output,
            stderr=output,
        )
    process = psutil.Process(started.pid)
    try:
        deadline = time.monotonic() + 120
        while not (link := re.search(r"(http://\S+)/\?token=\S+(?=\s)", log.read_text(encoding="utf-8"))):
            if started.poll() is not None or time.monotonic() > deadline:
                raise RuntimeError(f"The server did not start:\n{log.read_text(encoding='utf-8')}")
            time.sleep(0.05)
        yield Server(link[1], link[0], home, log, process)
    finally:
        with contextlib.suppress(psutil.NoSuchProcess):
            for each in [process, *process.children(recursive=True)]:
                with contextlib.suppress(psutil.NoSuchProcess):
                    each.kill()
        started.wait()


def find_chromium() -> str | None:
    return next(filter(None, map(shutil.which, _BROWSERS)), None)


@contextlib.contextmanager
def chromium() -> Iterator[Browser]:
    # Without a graphics card Chromium would emulate one, on the cores that the server needs.
    options = {"executable_path": find_chromium(), "args": ["--disable-gpu"]}
    with sync_playwright() as playwright, playwright.chromium.launch(**options) as browser:
        yield browser


def settle(page: Page) -> None:
    """Wait until the page's script has run to its end."""
    page.locator(".st-key-navigation").wait_for()
    page.locator('[data-testid="stApp"][data-test-script-state="notRunning"]').wait_for()


def press(page: Page, name: str) -> None:
    page.get_by_role("button", name=name, exact=True).click()


def choose(page: Page, label: str, *values: str) -> None:
    """Type values into a list on the page, beside those that it holds."""
    box = page.get_by_role("combobox", name=label, exact=True)
    for value in values:
        option = page.get_by_role("option", name=re.compile(rf"^(Add: )?{re.escape(value)}$")).first
        for attempts_left in reversed(range(6)):  # A list closes if the page moves under it, as when a panel opens.
            box.click()
            box.fill(value)
            try:
                option.click(timeout=5000)
                break
            except BrowserTimeout:
                if not attempts_left:
                    raise
                box.fill("")
    if page.get_by_test_id("stMultiSelect").filter(has=box).count():  # Its list stays open.
        page.keyboard.press("Escape")
    settle(page)


def wait_for_comparison(page: Page, rows: int) -> None:
    """Until the Compare page has drawn the accuracy of `rows` results."""
    # One chart with that many labelled rows: an outgoing chart, or an empty axis, has ticks too.
    drawn = """rows => [...document.querySelectorAll('.st-key-accuracy .js-plotly-plot')].some(
        chart => [...chart.querySelectorAll('.ytick')].filter(y => y.textContent.includes('%')).length === rows)"""
    page.wait_for_function(drawn, arg=rows)
