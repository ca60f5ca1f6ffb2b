"""What the tests of the classroom pages have in common."""

from urllib.parse import parse_qs, urlsplit

from bossa_core.datasets.loader import load_dataset
from bossa_core.datasets.spec import DatasetSpec
from bossa_core.experiments.plan import make_plan
from bossa_core.experiments.spec import make_spec
from bossa_core.jobs.foreground import run_here
from bossa_core.results import store
from tests.support.browser import click, settle
from tests.support.sample_files import write_files

HOSTILE = ["![x](http://127.0.0.1:9/x)", "<b>x</b>", "=1+1"]


def run(**fields):
    return run_here(make_plan(make_spec(fields)))


def shown_sweep(page):
    page.wait_for_url("**sweep=*")
    return store.load_sweep(parse_qs(urlsplit(page.url).query)["sweep"][0])


def tiles(label):
    return [image.path.read_bytes() for image in load_dataset(DatasetSpec(classes=(label,))).images]


def hostile_manifest(folder):
    """Real images, in classes whose names try to be markup."""
    files, rows = {}, ["path,label"]
    for name, label in zip(HOSTILE, ("cat", "astronaut", "coffee"), strict=True):
        for number, content in enumerate(tiles(label)[::2]):
            files[f"{label}{number}.jpg"] = content
            rows.append(f"{label}{number}.jpg,{name}")
    return write_files(folder, files | {"hostile.csv": "\n".join(rows)}) / "hostile.csv"


def switch_to(page, view):
    click(page.get_by_role("radio", name=view, exact=True))


def slide(page, label, key):
    settle(page)
    page.get_by_role("slider", name=label).press(key)


def upload(page, name, content):
    settle(page)
    page.locator("input[type=file]").set_input_files({"name": name, "mimeType": "image/jpeg", "buffer": content})


def main(page):
    return page.get_by_test_id("stMain")
