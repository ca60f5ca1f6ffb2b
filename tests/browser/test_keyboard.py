"""The main path needs no mouse: change a setting, compare, read the mistakes, and take the numbers away."""

from playwright.sync_api import expect

from tests.support.browser import settle, wait_for_comparison
from tests.support.classroom_pages import main, run, shown_sweep

_MOST_STOPS = 150


def tab_to(page, role, name, key="Tab"):
    settle(page)
    target = page.get_by_role(role, name=name, exact=True).first.element_handle()
    for _ in range(_MOST_STOPS):
        page.keyboard.press(key)
        if target.evaluate("target => target === document.activeElement"):
            return
    raise AssertionError(f"{key} never reaches {name}")


def type_and_enter(page, text):
    page.keyboard.type(text)
    settle(page)
    page.keyboard.press("Enter")
    page.keyboard.press("Escape")  # A list of several values stays open.


def test_the_main_path_by_keyboard_alone(visitor):
    visitor.goto(f"/?sweep={run(level=2, words=16, c=1).id}")
    wait_for_comparison(visitor, 2)
    tab_to(visitor, "combobox", "Bins (B)")
    type_and_enter(visitor, "3")
    tab_to(visitor, "button", "Compare")
    visitor.keyboard.press("Enter")
    wait_for_comparison(visitor, 3)
    assert shown_sweep(visitor).spec["grid"]["bins"] == [6, 3]

    tab_to(visitor, "button", "CSV")
    with visitor.expect_download() as download:
        visitor.keyboard.press("Enter")
    assert "Accuracy" in download.value.path().read_text(encoding="utf-8")

    tab_to(visitor, "link", "Mistakes", "Shift+Tab")
    visitor.keyboard.press("Enter")
    expect(main(visitor)).to_contain_text("is wrong in")
    for label in ("True class", "Predicted class"):
        tab_to(visitor, "combobox", label)
        type_and_enter(visitor, "rocket")
    expect(main(visitor)).to_contain_text("rocket recognised")
