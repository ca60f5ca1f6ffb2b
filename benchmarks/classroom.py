"""A class on one server, on loopback: `python -m benchmarks.classroom`.

Each student is a connection of their own that speaks Streamlit's protocol, since thirty Chromiums on the server's
machine would measure Chromium. One real browser opens finished results all the while. Exits with 1 on any miss.
"""

import argparse
import contextlib
import random
import re
import sys
import tempfile
import threading
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
import psutil

from tests.support.browser import chromium, wait_for_comparison
from tests.support.server import Server, running_server
from tests.support.student import PATIENCE, Tab, new_visitor

MOST_MEMORY, MOST_SECONDS_TO_OPEN = 3e9, 2
SETTINGS = {"Words (M)": [64, 128, 512], "Bins (B)": [2, 4, 6, 8], "Radius (λ)": [1, 2, 3], "C": ["auto", 1, 10]}


@dataclass
class Log:
    openings: list[float] = field(default_factory=list)
    waits: list[float] = field(default_factory=list)
    errors: list[str] = field(default_factory=list)
    sweeps: set[str] = field(default_factory=set)
    memory: int = 0


def attend(server: Server, number: int, rounds: int, pause: float, log: Log) -> None:
    """Open the page; then, each round, change two settings, compare, and open the result's link in a second tab."""
    choices, cookies = random.Random(number), new_visitor(server.url)
    time.sleep(choices.uniform(0, pause))
    with Tab(server.url, cookies) as tab:
        tab.wait_until_finished()
        for _ in range(rounds):
            for label in choices.sample(list(SETTINGS), 2):
                time.sleep(choices.uniform(0, pause))
                tab.choose(label, [choices.choice(SETTINGS[label])])
            start = time.monotonic()
            tab.press("Compare")
            tab.wait_until_finished()
            log.waits.append(time.monotonic() - start)
            log.sweeps.add(tab.query)
            time.sleep(choices.uniform(0, pause))
            start = time.monotonic()
            with Tab(server.url, cookies, tab.query) as second:
                log.openings.append(time.monotonic() - start)
            log.errors += second.errors + [f"{tab.query} lacks charts" for each in (tab, second) if each.charts != 5]
        log.errors += tab.errors


def watch_memory(server: Server, log: Log, ended: threading.Event) -> None:
    while not ended.wait(0.25):
        with contextlib.suppress(psutil.NoSuchProcess):
            log.memory = max(log.memory, sum(process.memory_info().rss for process in server.processes()))


def hold_class(server: Server, students: int, rounds: int, pause: float) -> tuple[Log, list[float]]:
    """What the students saw, and the real browser's seconds from a link to its drawn chart."""
    log, ended, drawn = Log(), threading.Event(), []
    threading.Thread(target=watch_memory, args=(server, log, ended), daemon=True).start()
    with chromium() as browser, ThreadPoolExecutor(students) as pool:
        page = browser.new_page()
        page.set_default_timeout(PATIENCE * 1000)
        page.goto(server.owner_link)
        wait_for_comparison(page, 6)
        link = page.url
        seats = [pool.submit(attend, server, number, rounds, pause, log) for number in range(students)]
        while not all(seat.done() for seat in seats):
            start = time.monotonic()
            page.goto(link)
            wait_for_comparison(page, 6)
            drawn.append(time.monotonic() - start)
            time.sleep(10)
        log.errors += [repr(seat.exception()) for seat in seats if seat.exception()]
    ended.set()
    return log, drawn


def spread(seconds: list[float]) -> str:
    median, high = np.percentile(seconds or [np.nan], [50, 95])
    return f"median {median:.2f} s, 95th percentile {high:.2f} s, of {len(seconds)}"


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--students", type=int, default=30, choices=range(1, 61), metavar="1..60")
    parser.add_argument("--rounds", type=int, default=3, choices=range(1, 11), metavar="1..10")
    parser.add_argument("--pause", type=int, default=10, choices=range(61), metavar="0..60", help="most seconds idle")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder, running_server(Path(folder)) as server:
        log, drawn = hold_class(server, options.students, options.rounds, options.pause)
        logs = "".join(file.read_text(encoding="utf-8") for file in [server.log, *server.home.glob("jobs/*.log")])
        stored = len(list(server.home.glob("results/*.json")))
    computed = Counter(re.findall(r"Computed (\w+)", logs))
    repeated = computed.total() - len(computed)
    log.errors += re.findall(r"Traceback.*", logs) + ["Some results are not in the logs"] * (stored != len(computed))
    print(f"{options.students} students ran {len(log.waits)} comparisons, {len(log.sweeps)} of them different")
    print(f"Errors: {len(log.errors)}", *log.errors[:10], sep="\n  ")
    print(f"Results computed: {len(computed)}; computed again: {repeated}")
    print(f"Peak memory of server and workers: {log.memory / 1e9:.2f} GB")
    print(f"From Compare to the results, queue included: {spread(log.waits)}")
    print(f"Opening finished results, until the whole page is received: {spread(log.openings)}")
    print(f"The same in Chromium on this machine, until the chart is drawn: {spread(drawn)}")
    is_slow = not log.openings or np.percentile(log.openings, 95) > MOST_SECONDS_TO_OPEN
    return int(bool(log.errors or repeated or log.memory > MOST_MEMORY or is_slow))


if __name__ == "__main__":
    sys.exit(main())
