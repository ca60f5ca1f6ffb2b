"""What the tests of the pages have in common."""

import shutil
from urllib.parse import parse_qs, urlsplit

import numpy as np

from bossa_core.datasets.loader import load_dataset
from bossa_core.datasets.spec import DatasetSpec
from bossa_core.experiments.plan import make_plan
from bossa_core.experiments.spec import make_spec
from bossa_core.export.bundles import export_bundle, import_bundle
from bossa_core.jobs.foreground import run_here
from bossa_core.models import library
from bossa_core.models.trainer import plan_model
from bossa_core.progress import no_progress
from bossa_core.results import store
from tests.support.browser import click, settle
from tests.support.sample_files import encoded, picture, write_files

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


def upload(page, name, content):
    settle(page)
    page.locator("input[type=file]").set_input_files({"name": name, "mimeType": "image/jpeg", "buffer": content})


def main(page):
    return page.get_by_test_id("stMain")


def outcomes(result):
    """Each test image's name, class and predicted class, straight from the stored scores."""
    partition = store.load_partition(result.partition)
    images, classes = partition.test_rows[1], np.array(partition.classes)
    predicted = store.load_scores(result.id).argmax(axis=1)
    return np.array(partition.names)[images], classes[partition.labels[images]], classes[predicted]


def keep_model(**fields):
    spec = make_spec({"level": 1, "words": 16, "c": 10, **fields})
    library.train_and_keep(library.model_id(spec, plan_model(spec)), spec, no_progress)


def photo(seed):
    return encoded(picture(seed, 200, 160), "JPEG")


def scans(folder):
    """24 pictures in the classes a, b and c, whose file names tell four patients apart."""
    return write_files(folder / "scans", {f"{'abc'[n % 3]}/patient{n // 6}_{n}.jpg": photo(n) for n in range(24)})


def imported_sweep(folder, monkeypatch, *, images):
    """A sweep on `hostile_manifest` that ran in another home, and came in a bundle. Its files are gone."""
    with monkeypatch.context() as elsewhere:
        elsewhere.setenv("BOSSA_HOME", str(folder / "elsewhere"))
        sweep = run(dataset=hostile_manifest(folder / "data"), level=2, words=8, c=1)
        bundle = export_bundle(sweep, images=images)
    shutil.rmtree(folder / "data")
    import_bundle(bundle)
    return sweep
