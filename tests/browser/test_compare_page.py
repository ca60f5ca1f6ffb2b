import csv

import pytest
from filelock import FileLock
from playwright.sync_api import expect

from bossa_core.analysis.conclusions import conclusion
from bossa_core.analysis.percentages import percent
from bossa_core.experiments.plan import make_plan
from bossa_core.experiments.spec import make_spec
from bossa_core.jobs import board
from bossa_core.jobs.foreground import run_here
from bossa_core.results import store
from tests.support.browser import choose, click, enter, press, settle, wait_for_comparison
from tests.support.classroom_pages import shown_sweep
from tests.support.layout import controls

FIRST_RELEASES_CONTROLS = [
    *("Visitor", "Dataset", "Wavelet levels", "Words (M)", "Bins (B)", "Radius (λ)", "C", "Compare"),
    *("More methods and presets", "Protocol and image size", "Cost", "CSV", "CSV by fold"),
]


@pytest.fixture
def small():
    return run_here(make_plan(make_spec({"level": 2, "words": 16, "c": 1})))


def test_the_first_opening_compares_on_tiles_by_itself(visitor):
    visitor.goto("/")
    wait_for_comparison(visitor, 6)
    results = store.results_of(shown_sweep(visitor))
    assert {(each.config["level"], each.config["pooling"]) for each in results} == {
        (level, pooling) for level in (0, 1, 2) for pooling in ("bow", "bossa")
    }
    expect(visitor.locator(".st-key-conclusion")).to_contain_text(conclusion(results))
    for metric in ("accuracy", "map"):
        expect(visitor.locator(f".st-key-{metric} .ytick")).to_contain_text([percent(r.mean(metric)) for r in results])
        expect(visitor.locator(f".st-key-{metric} .scatterlayer .point")).to_have_count((2 + 6) * (1 + 4))
    expect(visitor.locator(".st-key-time .legend")).to_contain_text("vocabulary")
    expect(visitor.locator(".st-key-storage .legend")).to_contain_text("Signatures")
    expect(visitor.locator(".st-key-cost .legend")).to_contain_text("Pareto front")
    expect(visitor.locator(".gallery img")).to_have_count(12)
    expect(visitor.get_by_text("A demonstration set, not a benchmark")).to_be_visible()
    expect(visitor.get_by_text("You are a visitor here. To become the owner")).to_be_visible()
    settle(visitor)
    assert sorted(controls(visitor)) == sorted([*FIRST_RELEASES_CONTROLS, "Find the best"])
    with visitor.expect_download() as download:
        press(visitor, "CSV")
    with download.value.path().open(encoding="utf-8") as file:
        assert [float(row["Accuracy"]) for row in csv.DictReader(file) if row["Result"]] == [
            each.mean("accuracy") for each in results
        ]


def test_enter_takes_the_typed_value_and_what_is_shown_is_what_runs(visitor, small):
    def shown(label):
        box = visitor.get_by_test_id("stMultiSelect").filter(has=visitor.get_by_role("combobox", name=label))
        return [text.strip("\u200b") for text in box.locator("[data-tag]").all_inner_texts()]

    visitor.goto(f"/?sweep={small.id}")
    wait_for_comparison(visitor, 2)
    for label, text in (("Bins (B)", "1"), ("Bins (B)", "06"), ("Radius (λ)", "5"), ("Words (M)", "20")):
        enter(visitor, label, text)
    assert (shown("Bins (B)"), shown("Words (M)"), shown("Radius (λ)")[1:]) == (["6", "1"], ["16", "20"], ["5"])
    enter(visitor, "Radius (λ)", "1,5")
    expect(visitor.get_by_test_id("stSidebar").get_by_role("alert")).to_contain_text("radius cannot be '1,5'")
    expect(visitor.get_by_role("button", name="Compare", exact=True)).to_have_count(0)
    press(visitor, "Remove 1,5")
    click(visitor.get_by_text("Protocol and image size"))
    for text in ("holdout:0.4", "holdout:0.45"):  # The second passes through the first as it is typed.
        enter(visitor, "Protocol", text)
    press(visitor, "Compare")
    visitor.wait_for_url(lambda url: small.id not in url)
    spec = shown_sweep(visitor).spec
    assert (spec["grid"]["bins"], spec["grid"]["words"], spec["grid"]["radius"][1:]) == ([6, 1], [16, 20], [5])
    assert spec["protocol"] == "holdout:0.45"
    wait_for_comparison(visitor, 10)


def test_work_survives_widgets_and_reloads_and_only_its_requester_cancels_it(new_page, home):
    sweep = make_plan(make_spec({"level": 2, "words": 17, "c": 1})).save()
    requester, other = new_page(), new_page()
    # Holding the job's lock keeps it under way for as long as the test needs.
    with FileLock(home / "jobs" / sweep.work / "lock"):
        requester.goto(f"/?sweep={sweep.id}")
        press(requester, "Resume")
        cancel = requester.get_by_role("button", name="Cancel")
        expect(cancel).to_be_visible()
        choose(requester, "Bins (B)", "2")
        requester.reload()
        expect(requester.get_by_text("0 of 2 configurations done")).to_be_visible()

        other.goto(requester.url)
        expect(other.get_by_text("Running for someone else")).to_be_visible()
        expect(other.get_by_role("button", name="Cancel")).to_have_count(0)
        choose(other, "Words (M)", "18")
        press(other, "Compare")
        expect(other.get_by_text("number 2 in the queue")).to_be_visible()

        click(cancel)
        expect(requester.get_by_text("Stopped with 0 of 2 configurations done")).to_be_visible()
        assert sweep.work not in board.queue("quick")
    wait_for_comparison(other, 4)
    press(requester, "Resume")
    wait_for_comparison(requester, 2)
