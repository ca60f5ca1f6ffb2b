"""Defining, running and looking after sweeps, in a real browser."""

import re
import tomllib
from pathlib import Path

from playwright.sync_api import expect

from bossa_core.datasets import saved
from bossa_core.experiments.plan import make_plan
from bossa_core.experiments.spec import load_preset, make_spec, parse_spec
from bossa_core.jobs.foreground import run_here
from bossa_core.results import store
from tests.support.browser import choose, click, enter, press, settle

HOSTILE = "![x](http://127.0.0.1:9/x) <b>x</b>"
SMALL = {"level": 2, "words": 8, "c": 10}
SAMPLE_BUNDLE = Path(__file__).parents[1] / "formats" / "format1" / "bundle.zip"


def toml_box(page):
    return page.get_by_role("textbox", name="The same sweep as TOML")


def type_toml(page, text):
    settle(page)
    toml_box(page).fill(text)
    toml_box(page).blur()


def figure(page, label):
    return page.get_by_test_id("stMetric").filter(has_text=label).get_by_test_id("stMetricValue")


def test_the_form_and_the_toml_follow_each_other_and_the_sweep_runs(owner):
    owner.goto("/sweeps?view=new")
    channels = 'channels = [{descriptor = "sift"}, {descriptor = "colour", step = 8}]'
    type_toml(owner, f'name = "Typed"\nseed = 51\n{channels}\n[grid]\nlevel = [2]\nwords = [7]\nc = [10]')
    expect(owner.get_by_role("textbox", name="Name")).to_have_value("Typed")
    expect(figure(owner, "Configurations")).to_have_text("2")
    choose(owner, "Bins (B)", "2", "4")
    expect(figure(owner, "Configurations")).to_have_text("3")
    written = tomllib.loads(toml_box(owner).input_value())
    assert (written["grid"]["bins"], written["channels"][1]) == ([2, 4], {"descriptor": "colour", "step": 8})
    expect(figure(owner, "Already done")).to_have_text("0")
    expect(figure(owner, "Estimated time")).to_have_text(re.compile(r"[\d.]+ s"))
    click(owner.get_by_role("radio", name="Import"))
    expect(toml_box(owner)).to_have_count(0)
    click(owner.get_by_role("radio", name="New sweep"))
    expect(figure(owner, "Configurations")).to_have_text("3")
    press(owner, "Start")
    expect(owner.locator(".st-key-scores .ytick")).to_have_count(4)  # With BOSSA's validated choice.
    click(owner.get_by_role("radio", name="Channels"))
    expect(owner.locator(".st-key-channels")).to_contain_text("2. Lab colour")
    assert len(store.results_of(store.find_sweep("Typed"))) == 3


def test_a_preset_or_a_file_fills_the_form_and_bad_toml_is_explained(owner):
    owner.goto("/sweeps?view=new")
    choose(owner, "Preset", "wavelet-bovw")
    expect(figure(owner, "Configurations")).to_have_text("6")
    assert parse_spec(toml_box(owner).input_value().encode(), "") == load_preset("wavelet-bovw")
    type_toml(owner, "wrods = [8]")
    expect(owner.get_by_role("alert")).to_contain_text("Did you mean words?")
    expect(toml_box(owner)).to_have_value("wrods = [8]")
    expect(owner.get_by_role("button", name="Start", exact=True)).to_have_count(0)
    file = {"name": "mine.toml", "mimeType": "text/plain", "buffer": b"words = [5, 6]"}
    owner.locator("input[type=file]").set_input_files(file)
    expect(figure(owner, "Configurations")).to_have_text("4")


def test_a_sweep_from_the_command_line_is_widened_renamed_and_deleted(owner):
    sweep = run_here(make_plan(make_spec(SMALL | {"seed": 52, "name": "From a terminal"})))
    owner.goto("/sweeps")
    click(owner.locator(f".st-key-sweep-{sweep.id}").get_by_role("button", name="Manage"))
    click(owner.get_by_text("Add values", exact=True))
    choose(owner, "Values to add to 8", "16")
    expect(figure(owner, "Configurations")).to_have_text("4")
    expect(figure(owner, "Already done")).to_have_text("2")
    before = store.results_of(sweep)
    press(owner, "Start")
    expect(owner.locator(".st-key-scores .ytick")).to_have_count(6)  # With each method's validated choice.

    owner.goto(f"/sweeps?sweep={sweep.id}")
    click(owner.get_by_role("button", name="Name and notes"))
    owner.get_by_role("textbox", name="Name", exact=True).fill(HOSTILE)
    owner.get_by_role("textbox", name="Notes").fill("A note")
    press(owner, "Save")
    expect(owner.get_by_role("heading", name=HOSTILE)).to_be_visible()
    assert store.load_sweep(sweep.id).notes == "A note"
    owner.reload()
    click(owner.get_by_role("button", name="Delete"))
    press(owner, "Delete for good")
    expect(owner.locator(f".st-key-sweep-{sweep.id}")).to_have_count(0)
    assert store.results_of(store.find_sweep("From a terminal + words 16"))[:2] == before


def test_a_stopped_sweep_is_resumed_and_its_failures_are_retried(owner):
    sweep = make_plan(make_spec(SMALL | {"seed": 53})).save()
    owner.goto(f"/sweeps?sweep={sweep.id}")
    press(owner, "Resume")
    row = owner.locator(f".st-key-sweep-{sweep.id}")
    expect(row).to_contain_text("Finished")
    store.path_of("results", sweep.entries[0].result).unlink()
    store.save_failure(sweep.entries[0].result, "The disk refused.")
    owner.reload()
    expect(owner.get_by_role("alert")).to_contain_text("BoW could not run. The disk refused.")
    press(owner, "Try again")
    expect(row).to_contain_text("2 of 2")


def test_a_bundle_is_imported_once_and_a_damaged_one_is_refused(owner):
    def upload(content):
        owner.goto("/sweeps?view=import")
        settle(owner)
        owner.locator("input[type=file]").set_input_files({"name": "a.zip", "mimeType": "", "buffer": content})

    upload(SAMPLE_BUNDLE.read_bytes()[:-100])
    expect(owner.get_by_test_id("stAlert")).to_contain_text("a.zip is cut off")
    upload(SAMPLE_BUNDLE.read_bytes())
    expect(owner.get_by_test_id("stAlert")).to_contain_text("Imported Sample. New results: 2.")
    upload(SAMPLE_BUNDLE.read_bytes())
    expect(owner.get_by_test_id("stAlert")).to_contain_text("Sample has no new results.")
    click(owner.get_by_role("link", name="Open results"))
    expect(owner.locator(".st-key-scores .ytick")).to_have_count(2)


def test_a_visitor_cannot_name_a_path_import_rename_or_delete(visitor, tmp_path):
    sweep = run_here(make_plan(make_spec(SMALL | {"seed": 54, "name": "The owner's"})))
    spec = sweep.spec | {"dataset": {"source": str(tmp_path)}}
    store.save_sweep(private := sweep.model_copy(update={"id": "f" * 20, "name": "Private", "spec": spec}))
    visitor.goto(f"/sweeps?view=import&sweep={sweep.id}")
    expect(visitor.get_by_role("alert")).to_contain_text("'import' as “View”, which is not available")
    press(visitor, "Go on without it")
    expect(visitor.locator(f".st-key-sweep-{sweep.id}")).to_contain_text("Finished")
    settle(visitor)
    expect(visitor.get_by_role("button", name="Edit a copy")).to_be_visible()
    for text in ("Name and notes", "Delete", "Import", "Private"):
        expect(visitor.get_by_text(text, exact=True)).to_have_count(0)
    expect(visitor.locator("input[type=file]")).to_have_count(0)
    press(visitor, "Edit a copy")
    expect(figure(visitor, "Already done")).to_have_text("2")
    type_toml(visitor, f"dataset = '{tmp_path}'")
    expect(visitor.get_by_role("alert")).to_contain_text("cannot name a path")
    visitor.goto(f"/results?sweep={private.id}")
    expect(visitor.get_by_role("alert")).to_contain_text("does not offer")
    store.delete_sweep(private.id)


def test_a_toml_whose_dataset_is_missing_cannot_start_until_a_copy_is_chosen(owner, photographs):
    record = saved.add_path(photographs, "A copy")
    owner.goto("/sweeps?view=new")
    type_toml(owner, '[dataset]\nsource = "DATASET"\nclasses = ["coffee", "rocket"]')
    expect(owner.get_by_role("alert")).to_contain_text("no dataset, folder or file named 'DATASET'")
    expect(owner.get_by_role("combobox", name="Dataset")).to_have_value("Not available")
    expect(owner.get_by_role("button", name="Start", exact=True)).to_have_count(0)
    choose(owner, "Dataset", "A copy")
    enter(owner, "Classes", "co")
    expect(owner.get_by_role("alert")).to_contain_text("has no class 'co'")
    press(owner, "Remove co")
    expect(owner.get_by_role("button", name="Start", exact=True)).to_be_visible()
    dataset = parse_spec(toml_box(owner).input_value().encode(), "").dataset
    assert (dataset.source, dataset.classes) == (record.id, ("coffee", "rocket"))
    saved.remove(record.id)
    press(owner, "Start")
    expect(owner.get_by_role("alert")).to_contain_text("may have been removed")
