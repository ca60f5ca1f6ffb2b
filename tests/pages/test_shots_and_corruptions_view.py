import pytest

from bossa_core.analysis.comparisons import compare
from bossa_core.analysis.conclusions import findings
from bossa_core.analysis.resistance import Resistance, resistances
from bossa_core.evaluation.statistics import Difference
from bossa_core.export.html import html_report
from bossa_core.plots.condition_figures import condition_figures
from bossa_core.results import store
from tests.support.app import errors, opened


def test_resistance_is_the_paired_difference_of_two_levels_losses(run):
    results = run("tiles", pooling="bow", level=[0, 1], corrupt="none,noise:10,noise:20", protocol="cv:2", limit=240)
    score = {(each.config["level"], each.config["corrupt"]): each.mean("accuracy") for each in results}
    change = [(score[level, "noise:10"] + score[level, "noise:20"]) / 2 - score[level, "none"] for level in (0, 1)]
    [found] = resistances(results, "accuracy")
    assert (found.change.second, found.change.first) == pytest.approx(change)
    assert found.change.interval[0] < change[1] - change[0] < found.change.interval[1]
    assert "resistance to noise: averaged over noise:10, noise:20" in findings(results)[-1]
    harsh = [each for each in results if each.config["corrupt"] == "noise:20"]
    [alone] = resistances(harsh, "accuracy")
    assert alone.score == compare(harsh[1], harsh[0], "accuracy").difference
    assert alone.verdict.startswith("Without clean test images")


@pytest.mark.parametrize(
    ("score", "interval", "verdict"),
    [
        (0.7, (0.02, 0.2), "Level 1 buys resistance"),
        (0.3, (0.02, 0.2), "Level 1 loses less to noise than level 0, but scores no higher"),
        (0.7, (-0.02, 0.2), "We cannot tell"),
        (0.3, (-0.02, 0.2), "Level 1 buys no resistance to noise, and scores lower"),
        (0.7, (-0.2, -0.02), "Level 1 buys no resistance"),
    ],
)
def test_a_level_buys_resistance_only_if_it_loses_less_and_scores_higher(score, interval, verdict):
    under, change = (
        Difference(score, 0.5, (score - 0.6, score - 0.4), 50),
        Difference(sum(interval) / 2 - 0.3, -0.3, interval, 50),
    )
    assert Resistance("noise", ["noise:10"], "bow", 1, 0, "accuracy", under, change).sentence().startswith(verdict)


def test_each_condition_is_a_line_with_a_band_in_results_and_the_report(run, photographs):
    results = run(photographs, pooling="bow", shots="all,1,3", corrupt="jpeg:5,none,jpeg:50", protocol="cv:2")
    score = {(each.config["shots"], each.config["corrupt"]): each.mean("accuracy") for each in results}
    expected = {
        "Learning curve": {str(shots or "all"): score[shots, "none"] for shots in (1, 3, None)},
        "Robustness to JPEG compression": {"clean": score[None, "none"]}
        | {str(quality): score[None, f"jpeg:{quality}"] for quality in (50, 5)},
    }
    drawn = {title: figure for title, figure, _ in condition_figures(results, "accuracy")}
    assert list(drawn) == list(expected)
    for title, figure in drawn.items():
        (band, line), ticks = figure.data, figure.layout.xaxis.ticktext
        assert list(ticks) == list(expected[title])
        assert {ticks[x]: y for x, y in zip(line.x, line.y, strict=True)} == pytest.approx(expected[title])
        assert all(low <= y <= high > low for low, y, high in zip(band.y, line.y, band.y[::-1], strict=False))
    [sweep] = store.list_sweeps()
    assert "Learning curve" in html_report(sweep)
    for view in ("curves", "overview"):
        app = opened("results", sweep=sweep.id, view=view)
        assert not errors(app)
        assert view != "curves" or len(app.get("plotly_chart")) == 2
