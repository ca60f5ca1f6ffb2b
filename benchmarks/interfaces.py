"""Each descriptor, pooling, kernel and export through all three interfaces: `python -m benchmarks.interfaces DATASET`.

The command line and Python are whole cold processes. The dashboard is timed from the click to the chart or the file.
"""

import argparse
import os
import sys
import tempfile
from functools import partial
from pathlib import Path

from benchmarks.pages import timed
from benchmarks.processes import BOSSA_LAB, compile_kernels, measure, print_machine, print_row, run_cold
from bossa_core.classify.registry import KERNELS
from bossa_core.datasets import cached_files
from bossa_core.encoding.registry import POOLINGS
from bossa_core.experiments.plan import make_plan
from bossa_core.experiments.spec import make_spec
from bossa_core.features.registry import DESCRIPTORS
from tests.support.browser import chromium, click, settle, wait_for_comparison
from tests.support.server import running_server

BASE = {"pooling": "bossa"}
CHANGES = [
    *({"descriptor": name} for name, entry in DESCRIPTORS.items() if not entry.source),
    *({"pooling": name} for name in POOLINGS if name != BASE["pooling"]),
    *({"kernel": name} for name in KERNELS if name != POOLINGS[BASE["pooling"]].kernel),
]
IN_PYTHON = "import bossa_core, sys; bossa_core.compare(sys.argv[1], **{settings!r})"


def time_methods(page, dataset):
    print_row("Setting", "Command line", "Python", "Dashboard", heading=True)
    for change in CHANGES:
        settings = BASE | change
        options = " ".join(f"--{name} {value}" for name, value in settings.items())
        compile_kernels(f"{options} --words 16")
        command = run_cold(dataset, options).seconds
        python = measure(sys.executable, "-c", IN_PYTHON.format(settings=settings), dataset).seconds
        cached_files.clear_cache()
        sweep = make_plan(make_spec({"dataset": dataset, **settings})).save()
        page.goto(f"/?sweep={sweep.id}")
        settle(page)
        browser = timed(partial(resume, page))
        print_row(*change.values(), *(f"{seconds:.1f} s" for seconds in (command, python, browser)))
    return sweep


def resume(page):
    page.get_by_role("button", name="Resume").click()
    wait_for_comparison(page, 1)


def time_exports(page, sweep, server):
    def download(name):
        with page.expect_download() as started:
            page.get_by_role("button", name=name).click()
        started.value.path()

    page.goto(f"/results?sweep={sweep.id}")
    click(page.get_by_role("radio", name="Share"))
    settle(page)
    print_row("Export", "Command line", "Dashboard", heading=True)
    for name, word in {"HTML report": "report", "Bundle": "export"}.items():
        command = measure(*BOSSA_LAB, word, sweep.id, "-o", server.home / word, home=str(server.home))
        print_row(name, f"{command.seconds:.2f} s", f"{timed(partial(download, name)):.2f} s")
    for name in ("Folds CSV", "Predictions CSV", "LaTeX table"):
        print_row(name, "", f"{timed(partial(download, name)):.2f} s")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("dataset")
    dataset = parser.parse_args().dataset
    print_machine()
    with tempfile.TemporaryDirectory() as folder, chromium() as browser, running_server(Path(folder)) as server:
        os.environ["BOSSA_HOME"] = str(server.home)
        page = browser.new_page(base_url=server.url, viewport={"width": 1366, "height": 768})
        page.set_default_timeout(600_000)
        page.request.get(server.owner_link)
        time_exports(page, time_methods(page, dataset), server)


if __name__ == "__main__":
    main()
