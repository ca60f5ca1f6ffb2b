import re

import numpy as np
import pytest
from playwright.sync_api import expect

from bossa_core.analysis.percentages import percent
from bossa_core.datasets import cached_files, saved
from bossa_core.experiments.plan import make_plan
from bossa_core.experiments.spec import make_spec
from bossa_core.jobs.foreground import run_here
from bossa_core.results import store
from tests.support.browser import choose, click, press, settle, wait_for_comparison
from tests.support.sample_files import encoded, picture, write_files, zipped

HOSTILE = ["![x](http://127.0.0.1:9/x)", "<b>x</b>", "=1+1", ":smile: :red[x] $x$ www.x.invalid a@x.invalid -> *x*"]


def photo(seed):
    return encoded(picture(seed, 200, 160), "JPEG")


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
    files = {f"{'abc'[n % 3]}/patient{n // 6}_{n}.jpg": photo(n) for n in range(24)}
    return write_files(tmp_path / "scans", files)


def test_a_messy_zip_goes_from_upload_to_a_comparison_with_every_problem_named(owner):
    files = {f"export/{'猫' if n < 6 else 'dogs'}/{n}.jpg": photo(n) for n in range(16)} | {
        "__MACOSX/export/dogs/._7.jpg": b"resource fork",
        "export/dogs/Thumbs.db": b"clutter",
        "export/dogs/empty.jpg": b"",
        "export/dogs/cut.jpg": photo(20)[:900],
        "export/dogs/page.jpg": b"<html>Not found</html>",
        "export/dogs/copy.jpg": photo(0),
        "export/dogs/blank.png": encoded(np.zeros((90, 90), np.uint8)),
        "export/dogs/phone.jpg": encoded(picture(21, 2000, 300), "JPEG"),
        "../outside.jpg": photo(22),
    }
    upload_zip(owner, "pets.zip", zipped(files))
    page = owner.get_by_test_id("stMain")
    expect(figure(owner, "Images")).to_have_text("19")
    expect(figure(owner, "Majority baseline")).to_have_text(percent(13 / 19))
    for problem in (
        r"empty\.jpg: the file is empty",
        r"cut\.jpg: .*cut off",
        r"page\.jpg: it is not an image",
        r"outside\.jpg: ",
        r"Duplicates have different labels.*copy\.jpg",
        r"Tiny classes.*猫 \(6\)",
        r"shrinks 1 image to a longest side of 1280",
    ):
        expect(page).to_contain_text(re.compile(problem))
    expect(page).not_to_contain_text(re.compile(r"Thumbs|MACOSX"))
    expect(owner.locator(".gallery img")).to_have_count(19)

    press(owner, "Compare on it")
    expect(owner.get_by_role("heading", level=1)).to_have_text("BoW against BOSSA on pets")
    expect(owner.get_by_role("alert").first).to_contain_text(re.compile("could not run.*words"))
    expect(owner.get_by_role("button", name="Try again")).to_be_visible()
    choose(owner, "Words (M)", "16")
    press(owner, "Compare")
    wait_for_comparison(owner, 6)
    conclusion = owner.locator(".st-key-conclusion")
    expect(conclusion).to_contain_text("1 of the images gave no descriptors")
    expect(conclusion).to_contain_text("1 of the images were first shrunk to 1,280 px")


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


def test_the_owner_adds_a_path_chooses_classes_and_groups_and_removes_it(owner, folder):
    owner.goto("/datasets")
    click(owner.get_by_role("tab", name="Path"))
    for path in (folder / "missing", folder):
        owner.get_by_role("textbox", name="Folder, zip or manifest").fill(str(path))
        press(owner, "Add the path")
        expect(owner.get_by_text("There is no folder or file")).to_have_count(0 if path.exists() else 1)
    expect(figure(owner, "Groups")).to_have_text("24")

    click(owner.get_by_text("Choose classes and groups"))
    choose(owner, "Classes", "a", "c")
    choose(owner, "Groups", "A file-name pattern")
    for pattern, outcome in (("nobody", "fits none of the files"), (r"patient(\d+)", "Tiny classes")):
        owner.get_by_role("textbox", name="Pattern").fill(pattern)
        owner.keyboard.press("Enter")
        press(owner, "Apply")
        expect(owner.get_by_text(outcome)).to_be_visible()
    expect(figure(owner, "Groups")).to_have_text("4")
    assert (saved.get("scans").classes, saved.get("scans").group) == (("a", "c"), r"pattern:patient(\d+)")

    press(owner, "Remove")
    press(owner, "Remove this dataset")
    expect(figure(owner, "Images")).to_have_text("384")
    assert saved.find("scans") is None
    assert len(list(folder.rglob("*.jpg"))) == 24


def test_a_folder_can_be_uploaded_and_a_broken_zip_is_named(owner, folder):
    upload_zip(owner, "broken.zip", b"not a zip")
    expect(owner.get_by_test_id("stSidebar").get_by_role("alert")).to_contain_text("broken.zip")
    click(owner.get_by_role("tab", name="Folder"))
    owner.get_by_role("region", name="Folder to upload").locator("input").set_input_files(folder)
    expect(owner.get_by_role("button", name="Remove scans/").first).to_be_visible()
    press(owner, "Add the folder")
    expect(figure(owner, "Images")).to_have_text("24")
    expect(owner.get_by_role("combobox", name="Dataset")).to_have_value("scans")


def test_clearing_the_cache_keeps_results(owner, folder):
    sweep = run_here(make_plan(make_spec({"dataset": folder, "words": 8})))
    leftover = write_files(cached_files.generated_folder(), {"leftover": b"x" * 10**6}) / "leftover"
    owner.goto("/datasets")
    expect(figure(owner, "Images")).to_have_text("384")
    before = owner.get_by_text("The cache holds").inner_text()
    press(owner, "Clear the cache")
    expect(owner.get_by_text("The cache holds")).not_to_have_text(before)
    assert not leftover.exists()
    assert len(store.results_of(sweep)) == 2
    settle(owner)


def test_a_visitor_gets_only_what_is_offered_and_can_change_nothing(owner, visitor, folder):
    record = saved.add_path(folder)
    sweep = run_here(make_plan(make_spec({"dataset": record.id, "words": 8})))
    visitor.goto(f"/?sweep={sweep.id}")
    expect(visitor.get_by_role("alert")).to_contain_text("does not offer")
    click(visitor.get_by_role("combobox", name="Dataset"))
    expect(visitor.get_by_role("option", name="Tiles")).to_be_visible()
    expect(visitor.get_by_role("option", name=re.compile("scans|Flowers"))).to_have_count(0)

    owner.goto("/datasets")
    choose(owner, "Dataset", "scans")
    click(owner.get_by_text("Offer to visitors"))
    expect(owner.get_by_text("Visitors can use this dataset")).to_be_visible()
    visitor.reload()
    wait_for_comparison(visitor, 2)

    folder.rename(folder.with_name("moved"))
    visitor.goto("/datasets")
    choose(visitor, "Dataset", "scans")
    expect(visitor.get_by_role("alert")).to_contain_text("scans is no longer at (a path on the server)")
    settle(visitor)
    expect(visitor.locator("input[type=file]")).to_have_count(0)
    expect(visitor.get_by_role("textbox")).to_have_count(0)
    expect(visitor.get_by_role("button", name=re.compile("Rename|Remove|Clear the cache|Apply"))).to_have_count(0)


def test_compare_on_it_runs_the_group_pattern_that_is_typed(owner, folder):
    record = saved.add_path(folder, "Typed")
    owner.goto("/datasets")
    choose(owner, "Dataset", "Typed")
    click(owner.get_by_text("Choose classes and groups"))
    choose(owner, "Groups", "A file-name pattern")
    press(owner, "Compare on it")
    expect(owner.get_by_role("alert").first).to_contain_text("The groups need a pattern")
    owner.get_by_role("textbox", name="Pattern").fill(r"patient(\d+)")
    press(owner, "Compare on it")
    expect(owner.get_by_role("heading", level=1)).to_have_text("BoW against BOSSA on Typed")
    (sweep,) = [each for each in store.list_sweeps() if each.dataset == "Typed"]
    assert sweep.spec["dataset"]["group"] == saved.get(record.id).group == r"pattern:patient(\d+)"
