"""Typing into the form of a new sweep, in a real browser."""

from playwright.sync_api import expect

from bossa_core.datasets import saved
from bossa_core.experiments.spec import parse_spec
from tests.support.browser import choose, enter, press, settle


def toml_box(page):
    return page.get_by_role("textbox", name="The same sweep as TOML")


def type_toml(page, text):
    settle(page)
    toml_box(page).fill(text)
    toml_box(page).blur()


def test_a_toml_whose_dataset_is_missing_cannot_start_until_a_copy_is_chosen(owner, photographs):
    record = saved.add_path(photographs, "A copy")
    owner.goto("/sweeps?view=new")
    type_toml(owner, '[dataset]\nsource = "DATASET"\nclasses = ["coffee", "rocket"]')
    expect(owner.get_by_role("alert")).to_contain_text("no dataset, folder or file named 'DATASET'")
    expect(owner.get_by_role("combobox", name="Dataset", exact=True)).to_have_value("Not available")
    expect(owner.get_by_role("button", name="Start", exact=True)).to_have_count(0)
    choose(owner, "Dataset", "A copy")
    enter(owner, "Classes", "co")
    expect(owner.get_by_role("alert")).to_contain_text("has no class 'co'")
    press(owner, "Remove co")
    expect(owner.get_by_role("button", name="Start", exact=True)).to_be_visible()
    settle(owner)  # The TOML is drawn after that button.
    dataset = parse_spec(toml_box(owner).input_value().encode(), "").dataset
    assert (dataset.source, dataset.classes) == (record.id, ("coffee", "rocket"))
    saved.remove(record.id)
    press(owner, "Start")
    expect(owner.get_by_role("alert")).to_contain_text("may have been removed")
