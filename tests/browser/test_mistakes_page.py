import shutil

import numpy as np
import pytest
from playwright.sync_api import expect

from bossa_core.analysis.percentages import percent
from bossa_core.export.bundles import export_bundle, import_bundle
from bossa_core.results import store
from tests.support.browser import choose, settle
from tests.support.classroom_pages import HOSTILE, hostile_manifest, main, run, switch_to


def outcomes(result):
    """Each test image's name, class and predicted class, straight from the stored scores."""
    partition = store.load_partition(result.partition)
    images, classes = partition.test_rows[1], np.array(partition.classes)
    predicted = store.load_scores(result.id).argmax(axis=1)
    return np.array(partition.names)[images], classes[partition.labels[images]], classes[predicted]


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


def test_two_results_are_compared_by_curve_class_and_image(visitor):
    sweep = run(level=1, words=32, c=10)
    bow, bossa = store.results_of(sweep)
    visitor.goto(f"/mistakes?sweep={sweep.id}&view=curves")
    expect(visitor.get_by_test_id("stMetricValue")).to_have_text([percent(each.mean("map")) for each in (bossa, bow)])
    expect(visitor.locator(".st-key-curves .legendtext")).to_have_text(["BOSSA", "BoW"])
    choose(visitor, "Class", "cat")
    expect(visitor.get_by_test_id("stMetricLabel").first).to_have_text("Average precision of BOSSA")

    (names, truth, by_bow), (_, _, by_bossa) = outcomes(bow), outcomes(bossa)
    gains = [
        ((by_bossa == name) & (truth == name)).sum() - ((by_bow == name) & (truth == name)).sum() for name in set(truth)
    ]
    switch_to(visitor, "Class by class")
    expect(main(visitor)).to_contain_text(f"BOSSA is more accurate on {sum(gain > 0 for gain in gains)} of 12 classes")
    expect(visitor.locator(".st-key-accuracy .bars .point")).to_have_count(sum(map(bool, gains)))

    switch_to(visitor, "Disagreements")
    only_bow = set(names[(by_bow == truth) & (by_bossa != truth)])
    expect(main(visitor)).to_contain_text(f"Only BoW is right: {len(only_bow)} times.")
    expect(visitor.locator(".gallery").nth(1).locator("img")).to_have_count(min(len(only_bow), 24))
    assert shown_names(visitor.locator(".gallery").nth(1)) <= only_bow

    choose(visitor, "Result", "BoW")
    expect(main(visitor)).to_contain_text("BoW is wrong in")
    visitor.reload()
    expect(main(visitor).get_by_text("is right:").first).to_contain_text("Only BoW")


@pytest.mark.parametrize("with_images", [False, True])
def test_an_imported_result_opens_and_its_class_names_stay_text(owner, visitor, tmp_path, monkeypatch, with_images):
    with monkeypatch.context() as elsewhere:
        elsewhere.setenv("BOSSA_HOME", str(tmp_path / "elsewhere"))
        sweep = run(dataset=hostile_manifest(tmp_path / "data"), level=2, words=8, c=1, seed=int(with_images))
        bundle = export_bundle(sweep, images=with_images)
    shutil.rmtree(tmp_path / "data")
    import_bundle(bundle)
    owner.goto(f"/mistakes?sweep={sweep.id}")
    expect(owner.locator(".matrix .true span")).to_have_text([f"{HOSTILE[0][:23]}…", *HOSTILE[1:]])
    if with_images:
        expect(owner.locator(".gallery img").first).to_be_visible()
    else:
        expect(main(owner)).to_contain_text("These images are not on this computer")
        expect(owner.get_by_test_id("stText")).to_contain_text(": score ")
    switch_to(owner, "Disagreements")
    expect(main(owner)).to_contain_text("Only BoW is right")
    expect(main(owner).locator("b")).to_have_count(0)

    visitor.goto(f"/mistakes?sweep={sweep.id}")
    expect(visitor.get_by_role("alert")).to_contain_text("does not offer")
    expect(visitor.locator(".matrix")).to_have_count(0)
