"""Sentences, charts, tables and downloads show the same numbers, in a real browser."""

import re

import pandas as pd
import pytest
from playwright.sync_api import expect

from bossa_core.experiments.plan import make_plan
from bossa_core.experiments.spec import make_spec
from bossa_core.jobs.foreground import run_here
from bossa_core.results import store
from tests.support.browser import press


@pytest.fixture
def sweep():
    """Level 0 is given 56.25% in every fold, which Python and the browser round differently."""
    grid = {"level": [0, 1], "wavelet": ["bior2.2", "haar", "resize"], "words": 8, "c": 10}
    sweep = run_here(make_plan(make_spec({"seed": 63, "limit": 192, **grid})))
    for result in store.results_of(sweep):
        if result.config["level"] == 0:
            folds = [fold.model_copy(update={"map": 0.5625}) for fold in result.folds]
            store.save_result(result.model_copy(update={"folds": folds}), store.load_values(result.id))
    return sweep


def downloaded(page, button):
    with page.expect_download() as started:
        press(page, button)
    return started.value.path()


def test_compares_sentence_quotes_rows_of_its_chart_table_and_csv(visitor, sweep):
    visitor.goto(f"/?sweep={sweep.id}")
    conclusion, rows = visitor.locator(".st-key-conclusion"), visitor.locator(".st-key-accuracy .ytick")
    expect(rows.first).to_be_visible()
    expect(rows).to_have_count(2 + 8)
    quoted = set(re.findall(r"\d+\.\d%", conclusion.get_by_role("heading").inner_text()))
    assert quoted == {text.split()[-1] for text in rows.all_text_contents() if "validated choice" in text}
    table = pd.read_csv(downloaded(visitor, "CSV"))
    assert sorted(100 * table["Accuracy"][:2]) == pytest.approx(sorted(float(q[:-1]) for q in quoted), abs=0.051)
    for chosen in table["Chosen on validation data"][:2]:
        expect(conclusion).to_contain_text(chosen)
    expect(visitor.get_by_test_id("glide-cell-1-1")).to_have_text("BOSSA, validated choice")


def test_the_heat_map_shows_level_0_once_and_rounded_as_the_table(visitor, sweep):
    visitor.goto(f"/results?sweep={sweep.id}&metric=map&view=heat-map&x=wavelet&y=pooling")
    cells = visitor.locator(".st-key-heat-map .heatmap-label")
    expect(cells.first).to_be_visible()
    assert visitor.locator(".st-key-heat-map .xtick text").all_text_contents() == ["n/a", "bior2.2", "haar", "resize"]
    assert cells.all_text_contents()[::4] == ["56.3%"] * 2
    visitor.goto(f"/results?sweep={sweep.id}&metric=map&view=table&only_level=0")
    row = visitor.locator("canvas tbody tr").first.locator("td")
    expect(row.first).to_be_attached()
    titles = visitor.locator("canvas th").all_text_contents()
    assert row.all_text_contents()[titles.index("MAP")].removesuffix("%") == "56.3"


def test_filtered_downloads_keep_the_parameter_and_state_the_filter(visitor, sweep):
    visitor.goto(f"/results?sweep={sweep.id}&view=share&only_level=1&only_wavelet=haar")
    table = pd.read_csv(downloaded(visitor, "Results CSV"))
    assert (
        table[["Wavelet level", "Wavelet", "Filter"]].to_numpy().tolist()
        == [[1, "haar", "Wavelet level: 1; Wavelet: haar"]] * 2
    )
    latex = downloaded(visitor, "LaTeX table").read_text(encoding="utf-8")
    assert ("BoW, level 1, haar &" in latex, "Filtered to Wavelet level: 1; Wavelet: haar." in latex) == (True, True)
