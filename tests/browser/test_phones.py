"""The pages on a phone and on a small laptop: nothing is cut off, a swipe scrolls, and the settings cover nothing."""

import pytest
from playwright.sync_api import expect

from bossa_core.experiments.plan import make_plan
from bossa_core.experiments.spec import load_preset
from bossa_core.jobs.foreground import run_here
from bossa_core.papers.catalogue import WAVELET
from tests.support.browser import settle, wait_for_comparison
from tests.support.classroom_pages import main, run, switch_to
from tests.support.layout import LAPTOP, PHONE, faults, swipe_up


def faults_on_both_screens(page):
    found = []
    for screen in (LAPTOP, PHONE):
        page.set_viewport_size(screen["viewport"])
        found += faults(page)
    return found


@pytest.fixture
def phone(new_page):
    page = new_page(**PHONE)
    page.goto(f"/?sweep={run(level=2, words=16, c=1).id}")
    wait_for_comparison(page, 2)
    settle(page)
    return page


def test_a_swipe_on_a_chart_scrolls_the_page_and_a_tap_names_a_point(phone):
    chart = phone.locator(".st-key-accuracy")
    chart.evaluate("chart => chart.scrollIntoView({block: 'center'})")
    point = chart.locator(".point").last.bounding_box()
    phone.touchscreen.tap(point["x"] + point["width"] / 2, point["y"] + point["height"] / 2)
    expect(chart.locator(".hovertext")).to_contain_text("BOSSA")
    expect(chart.locator(".modebar")).to_be_hidden()

    top, ticks = chart.bounding_box()["y"], chart.locator(".xtick").all_text_contents()
    swipe_up(chart.locator(".nsewdrag"))
    assert chart.bounding_box()["y"] < top - 100
    assert chart.locator(".xtick").all_text_contents() == ticks


def test_the_settings_have_a_name_and_open_below_the_result(phone):
    button, sheet = phone.get_by_test_id("stExpandSidebarButton"), phone.get_by_test_id("stSidebar")
    assert button.evaluate("button => getComputedStyle(button, '::after').content") == '"Settings"'
    button.tap()
    expect(sheet.get_by_role("combobox", name="Dataset", exact=True)).to_be_in_viewport()
    settle(phone)
    page = main(phone).bounding_box()
    assert 400 < page["y"] + page["height"] <= sheet.bounding_box()["y"] + 1
    sheet.get_by_role("button", name="Collapse sidebar").tap()
    expect(sheet).to_be_hidden()


def test_compare_fits_with_long_labels(visitor):
    sweep = run(level=2, words=[8, 16], pooling="bossa", bins=[2, 4], kernel=["chi2", "intersection"], c=1)
    visitor.goto(f"/?sweep={sweep.id}")
    wait_for_comparison(visitor, 8)
    assert faults_on_both_screens(visitor) == []
    assert visitor.locator(".st-key-accuracy .nsewdrag").bounding_box()["width"] > 140


def test_the_formulas_and_charts_of_how_it_works_fit(visitor):
    visitor.goto("/how_it_works")
    for step in ("1 Wavelet", "2 Descriptors", "4 Signatures", "6 Playground"):
        switch_to(visitor, step)
        assert faults_on_both_screens(visitor) == [], step
    assert visitor.locator(".st-key-points .js-line").last.bounding_box()["width"] > 100  # A word's outer ring.


def test_a_papers_verdicts_and_command_fit(visitor):
    sweep = run_here(make_plan(load_preset(WAVELET).override(level=[1, 2], words=16)))
    visitor.goto(f"/papers?sweep={sweep.id}")
    expect(visitor.get_by_text("Which level should I use?")).to_be_visible()
    assert faults(visitor) == []  # The sidebar, with the command, closes when the window narrows.
    assert faults_on_both_screens(visitor) == []


def test_the_confusion_matrix_keeps_its_counts_apart_in_a_narrow_window(new_page):
    page = new_page(viewport=PHONE["viewport"])
    page.goto(f"/mistakes?sweep={run(level=2, words=16, c=1).id}")
    page.locator(".matrix .cells").wait_for()
    assert faults(page) == []
    spare = """cells => cells.map(cell => {
        const text = new Range();
        text.selectNodeContents(cell);
        return [cell.offsetWidth - text.getBoundingClientRect().width, parseFloat(getComputedStyle(cell).fontSize)];
    })"""
    room, sizes = zip(*page.locator(".matrix .cells [title]").evaluate_all(spare), strict=True)
    assert min(room) >= 6 and min(sizes) >= 11
