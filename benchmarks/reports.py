"""How long the Results page and the exports take: `python -m benchmarks.reports [--dataset DATASET]`.

Both sweeps are really computed first, in a temporary BOSSA_HOME or in `--keep FOLDER`, which a later run reuses.
A page's time runs from the click until its script has ended and its chart or table is drawn.
"""

import argparse
import os
import statistics
import tempfile
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np
from playwright.sync_api import Page

from benchmarks.pages import timed
from bossa_core.evaluation import splits
from bossa_core.evaluation.predictions import Predictions
from bossa_core.evaluation.statistics import paired_difference
from bossa_core.experiments.plan import make_plan
from bossa_core.experiments.spec import make_spec
from bossa_core.export import tables
from bossa_core.export.bundles import export_bundle, import_bundle
from bossa_core.export.html import html_report
from bossa_core.export.kit.contents import kit_zip
from bossa_core.export.latex import latex_table
from bossa_core.jobs.foreground import run_here
from bossa_core.results import store
from bossa_core.results.records import Sweep
from tests.support.browser import VIEWS, chromium, wait_for_script
from tests.support.server import running_server

COMMON = {"level": [1, 2], "words": [8, 32]}
GRIDS = (
    COMMON | {"bins": [3, 6], "c": 10},  # 12 configurations.
    COMMON | {"bins": range(1, 12), "radius": np.linspace(1, 3, 9).tolist(), "c": [0.3, 1, 3, 10, 30]},  # 2,000.
)


def time_views(page: Page, sweep: Sweep, repeats: int) -> None:
    def wait_for(view: tuple[str, ...]) -> None:
        page.wait_for_function("selector => document.querySelector(selector)", arg=VIEWS[view])
        wait_for_script(page)

    def switch(view: tuple[str, ...]) -> None:
        for name in view:
            if not (button := page.get_by_role("radio", name=name, exact=True)).is_checked():
                button.dispatch_event("click")
        wait_for(view)

    def load() -> None:
        page.goto(f"/results?sweep={sweep.id}")
        wait_for(("Answer",))

    print(f"  Loading its link, first: {timed(load):.2f} s; again: {timed(load):.2f} s")
    rounds = [[timed(partial(switch, view)) for view in VIEWS] for _ in range(repeats + 1)]
    for view, (first, *later) in zip(VIEWS, zip(*rounds, strict=True), strict=True):
        print(f"  {view[-1]}: {statistics.median(later):.2f} s ({first:.2f} s the first time)")


def time_exports(sweep: Sweep) -> None:
    results = store.results_of(sweep)
    exports: dict[str, Callable[[], str | bytes]] = {
        "Results CSV": lambda: tables.to_csv(tables.results_table(results)),
        "Folds CSV": lambda: tables.to_csv(tables.folds_table(results)),
        "Predictions CSV": lambda: tables.to_csv(tables.predictions_table(results)),
        "LaTeX": lambda: latex_table(results, sweep.name),
        "HTML report": lambda: html_report(sweep),
        "Paper kit": lambda: kit_zip(sweep),
        "Bundle with images": lambda: export_bundle(sweep, images=True),
        "Bundle": lambda: export_bundle(sweep),
    }
    for name, export in exports.items():
        size = len(export())
        print(f"  {name}: {timed(export):.3f} s, {size / 1e6:.2f} MB")
    home, importing = os.environ["BOSSA_HOME"], partial(import_bundle, export_bundle(sweep))
    with tempfile.TemporaryDirectory() as os.environ["BOSSA_HOME"]:
        print(f"  Import: {timed(importing):.2f} s; again: {timed(importing):.2f} s")
    os.environ["BOSSA_HOME"] = home


def time_bootstrap() -> None:
    for items, classes in ((384, 12), (1360, 17), (13_600, 100)):
        numbers, scores = np.arange(items), np.random.default_rng(0).normal(size=(2, items, classes))
        parts = np.where(numbers // classes % 4 == np.arange(4)[:, None], splits.TEST, splits.TRAIN)
        sides = [
            [Predictions(each, numbers % classes, numbers).subset(part == splits.TEST) for part in parts]
            for each in scores
        ]
        seconds = [timed(partial(paired_difference, *sides, parts, numbers, metric)) for metric in ("accuracy", "map")]
        print(
            f"Paired bootstrap, {items:,} items, {classes} classes: accuracy {seconds[0]:.3f} s, MAP {seconds[1]:.3f} s"
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--dataset", default="tiles")
    parser.add_argument("--keep", type=Path)
    parser.add_argument("--repeats", type=int, default=3)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as temporary:
        folder = (options.keep or Path(temporary)).absolute()
        os.environ["BOSSA_HOME"] = str(folder / "home")
        sweeps = [run_here(make_plan(make_spec({"dataset": options.dataset, **grid}))) for grid in GRIDS]
        with running_server(folder) as server, chromium() as browser:
            page = browser.new_page(base_url=server.url, viewport={"width": 1366, "height": 768})
            page.request.get(server.owner_link)
            for sweep in sweeps:
                print(f"{len(store.results_of(sweep)):,} results on {sweep.dataset}")
                time_views(page, sweep, options.repeats)
                time_exports(sweep)
    time_bootstrap()


if __name__ == "__main__":
    main()
