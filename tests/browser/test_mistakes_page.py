import pytest
from playwright.sync_api import expect

from bossa_core.results import store
from tests.support.browser import choose, settle
from tests.support.classroom_pages import HOSTILE, imported_sweep, main, outcomes, run, switch_to


def shown_names(place):
    return {figure.get_attribute("title") for figure in place.locator("figure").all()}


def point_at(page, row, column, within):
    """Where on the screen a cell lies, going by the names of its row and column. `within` is from −1 to 1."""
    beside = page.locator(".matrix .true span").get_by_text(row, exact=True)
    above = page.locator(".matrix .predicted span").get_by_text(column, exact=True)
    page.locator(".matrix").evaluate("matrix => matrix.scrollIntoView({block: 'center'})")
    above.evaluate("name => name.scrollIntoView({block: 'nearest', inline: 'center'})")
    settle(page)
    x, y = above.bounding_box(), beside.bounding_box()
    offset = within * page.locator(".matrix .cells").bounding_box()["width"] / 12 / 2
    return x["x"] + x["width"] / 2 + offset, y["y"] + y["height"] / 2 + offset


@pytest.mark.parametrize(("width", "touch"), [(1366, False), (390, False), (390, True)])
def test_a_click_or_tap_opens_exactly_its_cell(new_page, width, touch):
    sweep = run(level=1, words=32, c=10)
    names, truth, predicted = outcomes(store.results_of(sweep)[1])
    filled, classes = set(zip(truth, predicted, strict=True)), sorted(set(truth))
    wrong = sorted(cell for cell in filled if cell[0] != cell[1])
    empty = [(row, column) for row in classes for column in classes if (row, column) not in filled]
    page = new_page(viewport={"width": width, "height": 844}, has_touch=touch, is_mobile=touch)
    page.goto(f"/mistakes?sweep={sweep.id}")
    expect(main(page)).to_contain_text(f"BOSSA is wrong in {(truth != predicted).sum()} of 384 tests on tiles.")
    for (actual, taken), within in [(wrong[1], -0.8), (empty[0], 0.8), (empty[-1], -0.8), (wrong[1], 0.8)]:
        (page.touchscreen.tap if touch else page.mouse.click)(*point_at(page, actual, taken, within))
        expected = set(names[(truth == actual) & (predicted == taken)])
        expect(main(page)).to_contain_text(f"{actual} taken for {taken}: {len(expected)} time")
        settle(page)
        assert shown_names(page) == expected

    choose(page, "True class", taken)
    expect(main(page)).to_contain_text(f"{taken} recognised")
    (page.touchscreen.tap if touch else page.mouse.click)(*point_at(page, actual, taken, 0))
    expect(main(page)).to_contain_text(f"{actual} taken for {taken}:")


def test_an_imported_results_class_names_stay_text(owner, tmp_path, monkeypatch):
    owner.goto(f"/mistakes?sweep={imported_sweep(tmp_path, monkeypatch, images=True).id}")
    expect(owner.locator(".matrix .true span")).to_have_text([f"{HOSTILE[0][:23]}…", *HOSTILE[1:]])
    expect(owner.locator(".gallery img").first).to_be_visible()
    switch_to(owner, "Disagreements")
    expect(main(owner)).to_contain_text("Only BoW is right")
    expect(main(owner).locator("b")).to_have_count(0)
