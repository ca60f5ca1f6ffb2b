"""Understanding and sharing a sweep, in a real browser."""

import shutil
import zipfile
from xml.etree import ElementTree

import pandas as pd
import pytest
from playwright.sync_api import expect

from bossa_core.analysis.choices import validated_choices
from bossa_core.analysis.comparisons import compare
from bossa_core.analysis.conclusions import conclusion
from bossa_core.analysis.percentages import percent, points
from bossa_core.analysis.selection import select
from bossa_core.analysis.text_tables import interval_text
from bossa_core.experiments.plan import make_plan
from bossa_core.experiments.spec import make_spec
from bossa_core.export.bundles import import_bundle
from bossa_core.jobs.foreground import run_here
from bossa_core.results import store
from tests.support.browser import VIEWS, choose, click
from tests.support.server import running_server

HOSTILE = "![x](http://127.0.0.1:9/x) </script><b>x</b>"
BOW_BLUE, BOSSA_ORANGE = "rgb(43, 140, 214)", "rgb(224, 123, 0)"


@pytest.fixture
def sweep():
    grid = {"level": [1, 2], "words": [8, 32], "bins": [3, 5], "c": 10}
    return run_here(make_plan(make_spec({"name": HOSTILE, "notes": HOSTILE, "seed": 61, **grid})))


def download(page, button):
    with page.expect_download() as started:
        button.click()
    return started.value.path()


def test_every_view_draws_and_a_filter_survives_a_reload(visitor, sweep):
    results = store.results_of(sweep)
    visitor.goto(f"/results?sweep={sweep.id}")
    expect(visitor.get_by_role("heading", name=conclusion(results))).to_be_visible()
    expect(visitor.get_by_text("The best test score of 12 configurations is optimistic")).to_be_visible()
    expect(visitor.get_by_test_id("stText")).to_have_text(HOSTILE)
    expect(visitor.get_by_text("Throughout: SIFT, λ=2, χ² kernel, C=10.")).to_be_visible()
    for view, drawn in VIEWS.items():
        for name in view:
            click(visitor.get_by_role("radio", name=name, exact=True))
        expect(visitor.locator(drawn).first).to_be_attached()
    click(visitor.get_by_role("radio", name="How sure?"))
    expect(visitor.get_by_role("row", name="All (12)")).to_contain_text(percent(select(results)[0].mean("accuracy")))
    choose(visitor, "Score", "MAP")
    expect(visitor.get_by_role("heading", name=conclusion(results, "map"))).to_be_visible()
    click(visitor.get_by_role("button", name="Filter"))
    choose(visitor, "Bins (B)", "5")
    expect(visitor.locator(".st-key-scores .ytick")).to_have_count(2 + 8)
    visitor.reload()
    expect(visitor.locator(".st-key-scores .ytick")).to_have_count(2 + 8)
    expect(visitor.locator(".st-key-scores .xtitle")).to_contain_text("MAP")


def test_a_row_leads_to_its_comparison_and_its_mistakes(visitor, sweep):
    def act(action):
        click(visitor.get_by_role("button", name=f"Actions for {label}"))
        click(visitor.get_by_role("menuitem", name=action))

    label = "BOSSA, level 1, M=32, B=3"
    visitor.goto(f"/results?sweep={sweep.id}")
    act("Compare with another")
    expect(visitor.get_by_role("combobox", name="Result A")).to_have_value(label)
    click(visitor.get_by_role("radio", name="Answer"))
    act("See its mistakes")
    expect(visitor.get_by_text(f"{label} is wrong in")).to_be_visible()


def test_a_link_to_two_results_works_as_a_new_servers_first_request(new_page, sweep, home, tmp_path):
    first, second = store.results_of(sweep)[3], store.results_of(sweep)[0]
    difference = compare(first, second, "accuracy").difference
    for kind in ("sweeps", "results", "studies"):
        shutil.copytree(home / kind, tmp_path / "home" / kind)
    with running_server(tmp_path) as restarted:
        page = new_page(restarted)
        page.goto(f"/results?sweep={sweep.id}&view=pair&a={first.id}&b={second.id}")
        expect(page.get_by_test_id("stMetricValue")).to_contain_text(
            [points(difference.value), interval_text(difference)]
        )
        page.close()


def test_the_downloads_open_and_the_report_draws_offline_in_its_own_colours(owner, browser, sweep, tmp_path):
    def button(name):
        return owner.get_by_role("button", name=name)

    owner.goto(f"/results?sweep={sweep.id}")
    owner.locator(".st-key-effect .point").first.wait_for()
    owner.locator(".st-key-effect").hover()
    assert ElementTree.parse(download(owner, button("Download plot"))).getroot().tag.endswith("svg")
    click(owner.get_by_role("radio", name="Share"))
    assert len(pd.read_csv(download(owner, button("Folds CSV")))) == 12 * 4
    assert len(pd.read_csv(download(owner, button("Predictions CSV")))) == 12 * 384
    assert download(owner, button("LaTeX table")).read_text(encoding="utf-8").count("\nBOSSA, level") == 8
    assert import_bundle(download(owner, button("Bundle")).read_bytes()) == (sweep, 0)
    with zipfile.ZipFile(download(owner, button("Paper kit"))) as kit:
        assert {"main.tex", "methods.tex", "references.bib", "scores.pdf", "scores.svg"} <= set(kit.namelist())
    report = shutil.copyfile(download(owner, button("HTML report")), tmp_path / "report.html")

    with browser.new_context(offline=True) as context:
        page, trouble = context.new_page(), []
        page.on("pageerror", trouble.append)
        page.on("request", lambda sent: sent.url.startswith(("file:", "data:", "blob:")) or trouble.append(sent.url))
        page.goto(report.as_uri())
        expect(page.get_by_role("heading", level=1)).to_have_text(HOSTILE)
        expect(page.locator(".chart:has(.main-svg)")).to_have_count(12)
        fills = page.locator(".chart").first.locator(".point").evaluate_all("all => all.map(each => each.style.fill)")
        assert set(fills) == {BOW_BLUE, BOSSA_ORANGE}
        page.locator("#results").get_by_text("Accuracy", exact=True).click()
        results = store.results_of(sweep)
        choices = validated_choices(results) + validated_choices(results, "map")
        best = max(row.mean("accuracy") for row in [*results, *(choice.selection for choice in choices)])
        expect(page.locator("#results tbody tr").first).to_contain_text(percent(best))
        page.get_by_role("searchbox").fill("bow")
        expect(page.locator("#results tbody tr:visible")).to_have_count(2 + 4)
        drawing = download(page, page.get_by_role("button", name="Save as SVG").first).read_text(encoding="utf-8")
        assert BOSSA_ORANGE in drawing
        assert not trouble
