import csv
import re
from urllib.parse import parse_qs, urlsplit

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
from tests.support.browser import choose, click, enter, press, wait_for_comparison


def shown_sweep(page):
    return store.load_sweep(parse_qs(urlsplit(page.url).query)["sweep"][0])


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
    with visitor.expect_download() as download:
        press(visitor, "CSV")
    with download.value.path().open(encoding="utf-8") as file:
        assert [float(row["Accuracy"]) for row in csv.DictReader(file) if row["Result"]] == [
            each.mean("accuracy") for each in results
        ]


def test_other_settings_run_and_an_impossible_one_stops_no_other(visitor, small):
    visitor.goto(f"/?sweep={small.id}")
    wait_for_comparison(visitor, 2)
    choose(visitor, "Bins (B)", "3")
    choose(visitor, "Words (M)", "9000")
    expect(visitor.get_by_text("The settings have changed")).to_be_visible()
    press(visitor, "Compare")
    wait_for_comparison(visitor, 3)
    expect(visitor.locator(".st-key-accuracy .ytick")).to_contain_text(["BoW", "BOSSA, B=6", "BOSSA, B=3"])
    expect(visitor.get_by_role("alert")).to_contain_text(re.compile(r"M=9000.*could not run.*descriptors"))
    assert shown_sweep(visitor).spec["grid"]["bins"] == [6, 3]

    choose(visitor, "Radius (λ)", "wide")
    expect(visitor.get_by_test_id("stSidebar").get_by_role("alert")).to_contain_text("radius cannot be 'wide'")
    expect(visitor.locator(".st-key-accuracy .ytick")).to_have_count(1 + 3)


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


def test_other_methods_and_presets_are_one_click_away(owner, small):
    owner.goto(f"/?sweep={small.id}")
    expect(owner.get_by_role("combobox", name="Bins (B)")).to_be_visible()
    expect(owner.get_by_role("combobox", name="Pooling")).to_be_hidden()
    click(owner.get_by_text("More methods and presets"))
    choose(owner, "Pooling", "VLAD")
    choose(owner, "Kernel", "χ²")
    press(owner, "Compare")
    expect(owner.get_by_role("heading", level=1)).to_have_text("BoW against BOSSA against VLAD on tiles")
    expect(owner.get_by_role("alert")).to_contain_text("VLAD signatures have negative values")
    choose(owner, "Preset", "wavelet-bovw")
    expect(owner.get_by_role("button", name="Remove SURF")).to_be_visible()
    expect(owner.get_by_role("toolbar", name="Wavelet levels").get_by_role("button", pressed=True)).to_have_count(6)


def test_settings_in_closed_panels_are_kept(visitor):
    sweep = run_here(make_plan(make_spec({"level": 2, "words": 16, "c": 1, "step": 8, "protocol": "cv:2", "seed": 3})))
    visitor.goto(f"/?sweep={sweep.id}")
    click(visitor.get_by_text("More methods and presets"))
    expect(visitor.get_by_role("button", name="Remove 8", exact=True)).to_be_visible()
    choose(visitor, "Descriptor", "RootSIFT")
    click(visitor.get_by_text("More methods and presets"))
    press(visitor, "Compare")
    wait_for_comparison(visitor, 4)
    choose(visitor, "C", "10")
    press(visitor, "Compare")
    wait_for_comparison(visitor, 8)
    spec = shown_sweep(visitor).spec
    assert (spec["protocol"], spec["seed"], spec["grid"]["step"]) == ("cv:2", 3, [8])
    assert spec["grid"]["descriptor"] == ["sift", "rootsift"]


def test_joined_channels_are_shown_and_kept_when_a_setting_changes(visitor):
    channels = [{"descriptor": "sift"}, {"descriptor": "colour"}]
    sweep = run_here(make_plan(make_spec({"level": 2, "words": 16, "c": 1, "pooling": "bow", "channels": channels})))
    visitor.goto(f"/?sweep={sweep.id}")
    expect(visitor.locator(".st-key-channels")).to_contain_text("Lab colour")
    choose(visitor, "C", "10")
    press(visitor, "Compare")
    wait_for_comparison(visitor, 2)
    assert shown_sweep(visitor).spec["channels"] == channels


def test_work_survives_widgets_and_reloads_and_only_its_requester_cancels_it(new_page, home):
    sweep = make_plan(make_spec({"level": 2, "words": 17, "c": 1})).save()
    requester, other = new_page(), new_page()
    # Holding the job's lock keeps it under way for as long as the test needs.
    with FileLock(home / "jobs" / sweep.id / "lock"):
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


def test_a_bad_link_is_explained_and_the_page_still_works(visitor):
    visitor.goto("/?sweep=../../keys/token")
    expect(visitor.get_by_role("alert")).to_have_text(re.compile("'../../keys/token' is not the id of any stored"))
    press(visitor, "Compare")
    wait_for_comparison(visitor, 6)
