"""The classroom pages' speed: `python -m benchmarks.teaching [DATASET]`. Exits with 1 on any miss.

Sliders are timed in a real browser, from the key press to the page's last change. Queries are timed from a file's
bytes to its class and nearest images, with the model loaded.
"""

import argparse
import os
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
from playwright.sync_api import Page

from bossa_core.datasets import saved
from bossa_core.datasets.builtin import catalogue
from bossa_core.datasets.loader import load_dataset
from bossa_core.datasets.spec import DatasetSpec
from bossa_core.experiments.spec import make_spec
from bossa_core.models.files import load_model, save_model
from bossa_core.models.trainer import train_model
from tests.support.browser import choose, chromium, settle
from tests.support.server import running_server

MOST_SLIDER_MS, MOST_QUERY_MS = 300, 50
SLIDERS = {
    "wavelet": ["Wavelet level"],
    "descriptors": ["Across", "Down"],
    "words": ["Word, by its use here", "Words (M)", "Wavelet level"],
    "signatures": ["Bins (B)", "Radius (λ)", "Words (M)"],
    "playground": ["Words (M)", "Bins (B)", "Radius (λ)"],
}
# Each slider visits two new values and ends where it began.
KEYS = ["ArrowLeft", "ArrowRight", "ArrowRight", "ArrowLeft"] * 2
QUERIES = 100
_WATCH = """() => {
    document.addEventListener("keydown", () => { window.pressed = performance.now(); window.changed = null; }, true);
    const inSlider = ({target}) => (target.parentElement ?? target).closest('[data-testid="stSlider"]');
    new MutationObserver(changes => { if (!changes.every(inSlider)) window.changed = performance.now(); }).observe(
        document.querySelector('[data-testid="stMain"]'),
        {subtree: true, childList: true, characterData: true, attributeFilter: ["src", "d", "href"]},
    );
}"""


def slider_milliseconds(page: Page, label: str) -> list[float]:
    slider, times = page.get_by_role("slider", name=label), []
    # The word slider starts at its left end, and the patch moves only once a whole grid step is passed.
    keys = {"Word, by its use here": ["ArrowRight"] * 8, "Across": ["PageDown"] * 4, "Down": ["PageDown"] * 4}
    for key in keys.get(label, KEYS):
        slider.press(key)
        page.wait_for_function("window.changed && performance.now() - window.changed > 500", polling=100)
        times.append(page.evaluate("window.changed - window.pressed"))
    return times


def time_sliders(page: Page, dataset_name: str | None) -> bool:
    within = True
    for step, labels in SLIDERS.items():
        page.goto(f"/how_it_works?step={step}")
        settle(page)
        if dataset_name and step != "playground":
            choose(page, "Dataset", dataset_name)
        page.wait_for_timeout(1500)
        settle(page)
        page.evaluate(_WATCH)
        for label in labels:
            within &= report(f"{step}: {label}", slider_milliseconds(page, label), MOST_SLIDER_MS)
    return within


def time_queries(source: str, folder: Path) -> bool:
    images = [image for image in load_dataset(DatasetSpec(source=source)).images if image.frame is None]
    contents, within = [image.path.read_bytes() for image in images[:: max(1, len(images) // QUERIES)]], True
    for descriptor, pooling in (("sift", "bow"), ("sift", "bossa"), ("huesift", "bossa")):
        spec = make_spec({"dataset": source, "descriptor": descriptor, "pooling": pooling, "c": 10})
        save_model(train_model(spec), folder / "model.bossa")
        model, times = load_model(folder / "model.bossa"), []
        for content in [contents[0], *contents]:
            start = time.perf_counter()
            model.ask(content)
            times.append(1000 * (time.perf_counter() - start))
        within &= report(f"query of {len(images):,} images: {descriptor}, {pooling}", times[1:], MOST_QUERY_MS)
    return within


def report(what: str, milliseconds: list[float], most: float) -> bool:
    median, high = np.percentile(milliseconds, [50, 95])
    print(
        f"{what:46} median {median:5.0f} ms, 95% within {high:5.0f} ms{'' if high <= most else f'  MISSES {most} ms'}"
    )
    return bool(high <= most)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("dataset", nargs="?", default="tiles", help="A catalogue name, folder, zip or manifest.")
    parser.add_argument("--only", choices=["sliders", "queries"], help="Both by default.")
    arguments, within = parser.parse_args(), True
    with tempfile.TemporaryDirectory() as temporary:
        folder = Path(temporary)
        os.environ["BOSSA_HOME"] = str(folder / "home")
        if arguments.only != "sliders":
            within &= time_queries(arguments.dataset, folder)
        if arguments.only != "queries":
            load_dataset(DatasetSpec(source=arguments.dataset))
            titles = {entry.name: entry.title for entry in catalogue.entries()}
            name = titles.get(arguments.dataset) or saved.add_path(arguments.dataset, "Benchmark").name
            with running_server(folder) as server, chromium() as browser:
                page = browser.new_page(base_url=server.url, viewport={"width": 1366, "height": 768})
                page.request.get(server.owner_link)
                within &= time_sliders(page, None if arguments.dataset == "tiles" else name)
    return 0 if within else 1


if __name__ == "__main__":
    sys.exit(main())
