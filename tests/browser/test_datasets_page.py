import re

import pytest
from playwright.sync_api import expect

from bossa_core.datasets import saved
from bossa_core.experiments.plan import make_plan
from bossa_core.experiments.spec import make_spec
from bossa_core.jobs.foreground import run_here
from bossa_core.results import store
from tests.support.browser import choose, click, press, settle
from tests.support.classroom_pages import photo, scans
from tests.support.sample_files import zipped

HOSTILE = ["![x](http://127.0.0.1:9/x)", "<b>x</b>", "=1+1", ":smile: :red[x] $x$ www.x.invalid a@x.invalid -> *x*"]


def upload_zip(page, name, files):
    page.goto("/datasets")
    settle(page)
    archive = {"name": name, "mimeType": "application/zip", "buffer": files}
    with page.expect_response(re.compile("upload_file")):
        page.get_by_role("region", name="Zip file").locator("input").set_input_files(archive)
    press(page, "Add the zip")


def figure(page, label):
    return page.get_by_test_id("stMetric").filter(has_text=label).get_by_test_id("stMetricValue")


@pytest.fixture(autouse=True)
def forget_datasets(home):
    before = saved.list_saved()
    yield
    for record in saved.list_saved():
        if record not in before:
            saved.remove(record.id)


@pytest.fixture
def folder(tmp_path):
    return scans(tmp_path)


def test_hostile_names_stay_text(owner):
    rows = [(f"{n}.jpg", HOSTILE[n % 4]) for n in range(16)]
    manifest = "path,label\n" + "".join(f"{path},{label}\n" for path, label in rows)
    files = {path: photo(n) for n, (path, _) in enumerate(rows)}
    upload_zip(owner, "names.zip", zipped(files | {"labels.csv": manifest}))
    expect(figure(owner, "Classes")).to_have_text("4")
    press(owner, "Rename")
    owner.get_by_role("textbox", name="Name").fill(" ".join(HOSTILE))
    press(owner, "Save the name")
    expect(owner.get_by_role("combobox", name="Dataset")).to_have_value(" ".join(HOSTILE))
    markup = owner.get_by_test_id("stMain").locator("b, em, .katex, img[src*=':9/'], a[href*=':9/'], a[href*=invalid]")
    for name in HOSTILE:
        expect(owner.locator(".gallery figcaption").get_by_text(name, exact=True)).to_have_count(4)
        short = name if len(name) <= 24 else f"{name[:23]}…"
        expect(owner.locator(".st-key-class-counts .ytick").get_by_text(short, exact=True)).to_have_count(1)
    for name in sorted(HOSTILE)[:3]:
        expect(owner.get_by_role("alert").filter(has_text="Tiny classes")).to_contain_text(name)
    expect(markup).to_have_count(0)

    sweep = run_here(make_plan(make_spec({"dataset": saved.get(" ".join(HOSTILE)).id, "words": 8})))
    owner.goto(f"/?sweep={sweep.id}")
    expect(owner.get_by_role("heading", level=1)).to_have_text(f"BoW against BOSSA on {' '.join(HOSTILE)}")
    expect(owner.locator(".gallery img")).to_have_count(4)
    expect(markup).to_have_count(0)
    store.delete_sweep(sweep.id)


def test_a_folder_can_be_uploaded_and_a_broken_zip_is_named(owner, folder):
    upload_zip(owner, "broken.zip", b"not a zip")
    expect(owner.get_by_test_id("stSidebar").get_by_role("alert")).to_contain_text("broken.zip")
    click(owner.get_by_role("tab", name="Folder"))
    owner.get_by_role("region", name="Folder to upload").locator("input").set_input_files(folder)
    expect(owner.get_by_role("button", name="Remove scans/").first).to_be_visible()
    press(owner, "Add the folder")
    expect(figure(owner, "Images")).to_have_text("24")
    expect(owner.get_by_role("combobox", name="Dataset")).to_have_value("scans")


def test_the_panel_stays_open_as_classes_are_picked_and_a_reload_keeps_the_dataset(owner, folder):
    record = saved.add_path(folder, "Picked")
    owner.goto(f"/datasets?source={record.id}")
    click(owner.get_by_text("Choose classes, groups and split"))
    for name in ("a", "b"):  # One class alone is an error, which appears in the panel.
        choose(owner, "Classes", name)
        expect(owner.get_by_role("button", name="Apply")).to_be_visible()
    press(owner, "Apply")
    expect(figure(owner, "Classes")).to_have_text("2")
    settle(owner)
    assert owner.get_by_role("button", name="Apply").is_visible()
    owner.reload()
    expect(owner.get_by_role("combobox", name="Dataset")).to_have_value("Picked")


def test_compare_on_it_runs_the_group_pattern_that_is_typed(owner, folder):
    record = saved.add_path(folder, "Typed")
    owner.goto("/datasets")
    choose(owner, "Dataset", "Typed")
    click(owner.get_by_text("Choose classes, groups and split"))
    choose(owner, "Groups", "A file-name pattern")
    press(owner, "Compare on it")
    expect(owner.get_by_role("alert").first).to_contain_text("The groups need a pattern")
    owner.get_by_role("textbox", name="Pattern").fill(r"patient(\d+)")
    press(owner, "Compare on it")
    expect(owner.get_by_role("heading", level=1)).to_have_text("BoW against BOSSA on Typed")
    (sweep,) = [each for each in store.list_sweeps() if each.dataset == "Typed"]
    assert sweep.spec["dataset"]["group"] == saved.get(record.id).group == r"pattern:patient(\d+)"
