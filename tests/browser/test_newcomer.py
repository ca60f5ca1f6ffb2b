"""From a zip of labelled images to a CSV of labels for new ones, with no setting typed or chosen."""

import pandas as pd
from playwright.sync_api import expect
from skimage import data

from bossa_core.datasets import saved
from bossa_core.models import library
from bossa_core.results import store
from tests.browser.test_datasets_page import upload_zip
from tests.support.browser import press, settle
from tests.support.classroom_pages import main, run, tiles, upload
from tests.support.sample_files import encoded, zipped

CLASSES = ("brick", "cat", "grass")


def test_a_newcomer_gets_from_a_zip_to_a_labelled_csv(owner):
    images = {f"{label}/{n}.jpg": (label, content) for label in CLASSES for n, content in enumerate(tiles(label))}
    new = {f"{n}.jpg": image for n, image in enumerate(list(images.values())[::8])}
    known = {name: image[1] for name, image in images.items() if image not in new.values()}
    upload_zip(owner, "mine.zip", zipped(known))
    press(owner, "Compare on it")
    press(owner, "Keep as model")
    expect(main(owner)).to_contain_text(f"Trained on {len(known)} images")
    upload(
        owner,
        "new.zip",
        zipped({name: image[1] for name, image in new.items()} | {"other.jpg": encoded(data.checkerboard(), "JPEG")}),
    )
    expect(main(owner)).to_contain_text(f"{len(new) + 1} images labelled")
    with owner.expect_download() as download:
        press(owner, "Download the labels")
    table = pd.read_csv(download.value.path(), index_col="path")
    assert [table["predicted"][f"new.zip/{name}"] for name in new] == [label for label, _ in new.values()]
    assert table["unsure"]["new.zip/other.jpg"] and table["unsure"].mean() < 0.5
    assert (table[[f"p_{label}" for label in CLASSES]].sum(axis=1).round(6) == 1).all()
    saved.remove(saved.get("mine").id)


def test_a_visitor_keeps_any_row_as_a_model(visitor):
    sweep = run(limit=120, level=2, words=[4, 8], pooling="bow", c=1, protocol="cv:2")
    visitor.goto(f"/results?sweep={sweep.id}&view=table")
    expect(main(visitor)).to_contain_text("Tick a row")
    settle(visitor)
    # Under the headings come the validated choice and the two results, each 35 px high.
    visitor.locator(".dvn-scroller").click(position={"x": 16, "y": 35 * 2 + 17})
    press(visitor, "Keep as model")
    expect(main(visitor)).to_contain_text("Trained on 120 images")
    assert library.cards()[0].config == store.results_of(sweep)[0].config
