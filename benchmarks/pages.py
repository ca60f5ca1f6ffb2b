"""How long the pages take, in Chromium: `python -m benchmarks.pages [DATASET]`.

The first opening has an empty BOSSA_HOME and no compiled kernel, as on a fresh install. Times for the server run
from the request until the whole page is received; those for the browser, until it is drawn.
"""

import argparse
import os
import statistics
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

from playwright.sync_api import Page

from bossa_core.experiments.plan import make_plan
from bossa_core.experiments.spec import make_spec
from bossa_core.jobs.background import submit_sweep
from tests.support.browser import choose, chromium, settle, wait_for_comparison, wait_for_script
from tests.support.server import Server, running_server
from tests.support.student import Tab, new_visitor

PAGES = ("Sweeps", "Results", "Mistakes", "Search", "How it works", "Papers", "Datasets", "Compare")
# Each adds a value, and so this many rows are in the chart afterwards.
CHANGES = (("Bins (B)", "4", 3), ("Radius (λ)", "3", 5), ("C", "10", 10))


def timed(action: Callable[[], object]) -> float:
    start = time.perf_counter()
    action()
    return time.perf_counter() - start


def time_openings(page: Page, server: Server, repeats: int) -> None:
    def open_page(link: str) -> None:
        page.goto(link)
        wait_for_comparison(page, 6)

    start = time.perf_counter()
    page.goto(server.owner_link)
    page.locator(".st-key-accuracy .ytick").first.wait_for()
    print(f"Fresh install, first chart: {time.perf_counter() - start:.1f} s")
    wait_for_comparison(page, 6)
    print(f"Fresh install, all six results: {time.perf_counter() - start:.1f} s")
    settle(page)
    later = [timed(lambda: open_page(server.url)) for _ in range(repeats)]
    print(f"Later openings, browser: {statistics.median(later):.2f} s (slowest {max(later):.2f} s)")

    def receive() -> None:
        with Tab(server.url, cookies):
            pass

    cookies = new_visitor(server.url)
    print(f"Later openings, server: {statistics.median(timed(receive) for _ in range(repeats)):.2f} s")


def time_pages(page: Page, repeats: int) -> None:
    def visit(name: str) -> None:
        page.locator(".st-key-navigation").get_by_role("link", name=name).click()
        page.wait_for_function("name => document.title.startsWith(name)", arg=name)
        wait_for_script(page)
        page.wait_for_function("!document.querySelector('.stPlotlyChart:not(:has(.ytick))')")

    rounds = [[timed(lambda name=name: visit(name)) for name in PAGES] for _ in range(repeats + 1)]
    for name, (first, *later) in zip(PAGES, zip(*rounds, strict=True), strict=True):
        print(f"Opening {name}: {statistics.median(later):.2f} s ({first:.2f} s the first time)")


def time_changes(page: Page, server: Server, dataset: str) -> None:
    os.environ["BOSSA_HOME"] = str(server.home)
    sweep = submit_sweep(make_plan(make_spec({"dataset": dataset})), "benchmark")
    page.goto(f"{server.url}/?sweep={sweep.id}")
    wait_for_comparison(page, 2)
    for label, value, rows in CHANGES:
        choose(page, label, value)
        page.get_by_text("The settings have changed").wait_for()
        start = time.perf_counter()
        page.get_by_role("button", name="Compare", exact=True).click()
        wait_for_comparison(page, rows)
        print(f"Click to chart on {sweep.dataset}, after another {label}: {time.perf_counter() - start:.2f} s")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("dataset", nargs="?", default="tiles", help="for the time from a click to the chart")
    parser.add_argument("--repeats", type=int, default=5, choices=range(1, 21), metavar="1..20")
    parser.add_argument("--compiled", action="store_true", help="use the kernels that are already compiled")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder, chromium() as browser:
        page = browser.new_page(viewport={"width": 1366, "height": 768})
        page.set_default_timeout(600_000)
        fresh = {} if options.compiled else {"NUMBA_CACHE_DIR": str(Path(folder, "kernels"))}
        with running_server(Path(folder), environment=fresh) as server:
            time_openings(page, server, options.repeats)
            time_changes(page, server, options.dataset)
            time_pages(page, options.repeats)


if __name__ == "__main__":
    main()
