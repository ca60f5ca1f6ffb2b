"""The Results page opens on an answer, offers the views that apply, and pairs results across sweeps."""

import pytest

from bossa_core.analysis.comparisons import compare, majority_score
from bossa_core.analysis.labels import entry_labels
from bossa_core.analysis.percentages import percent, points
from bossa_core.analysis.selection import choose as choose_on_validation
from bossa_core.analysis.text_tables import interval_text
from bossa_core.models import library
from bossa_core.results import store
from bossa_core.results.assessment import Assessment
from tests.support.app import address, buttons, charts, choose, errors, leaders, named, opened, text, unescaped, work
from tests.support.classroom_pages import imported_sweep, run

SMALL = {"level": 2, "words": 8, "c": 10, "protocol": "cv:2"}


def act(app, label, action):
    return next(menu for menu in app.menu_button if unescaped(menu.label).endswith(label)).click(action).run()


def test_the_leaderboard_holds_the_stored_scores_with_their_intervals_and_the_baseline(sweep, results):
    app, labels = opened("results", sweep=sweep.id), entry_labels(sweep)
    *rows, floor = leaders(app)
    assert floor[:2] == ["Always answering <b>x</b> majority", percent(majority_score(results, "accuracy"))]
    listed = [row for row in rows if row[3]]
    assert 8 <= len(listed) < len(results)
    assert listed == sorted(listed, key=lambda row: -float(row[1][:-1]))
    for name, score, interval, _ in listed:
        [result] = (each for each in results if f"{name} ".startswith(f"{labels[each.id]} "))
        low, high = Assessment.of(result).overall.intervals["accuracy"]
        assert (score, interval) == (percent(result.mean("accuracy")), f"{percent(low, '')} to {percent(high, '')}")
    winner = percent(choose_on_validation(results).mean("accuracy"))
    assert f"**{winner}** accuracy" in text(app)
    assert winner in [score for _, score, *_ in rows]


def test_the_winner_and_the_cheapest_good_choice_ignore_test_scores():
    sweep = run(**SMALL | {"words": [4, 8, 16], "pooling": "bow"})
    figures = [(0.99, 0.50, 1), (0.60, 0.795, 2), (0.70, 0.80, 9)]  # In testing, in validation, and in seconds.
    for result, (test, validation, seconds) in zip(store.results_of(sweep), figures, strict=True):
        folds = [fold.model_copy(update={"accuracy": test, "validation_accuracy": validation}) for fold in result.folds]
        changed = {"folds": folds, "seconds": dict.fromkeys(result.seconds, seconds / len(result.seconds))}
        store.save_result(result.model_copy(update=changed), store.load_values(result.id))
    app = opened("results", sweep=sweep.id)
    assert [row[0] for row in leaders(app) if row[3]] == ["M=4", "M=16 winner", "M=8 cheapest good"]
    assert "### M=16\n:small[**70.0%**" in text(app)
    assert "### M=8\n:small[**60.0%**" in text(app)


@pytest.mark.parametrize(
    ("fields", "chart", "views"),
    [
        ({}, "scores", None),
        ({"pooling": "bow,bossa,vlad"}, "trade-off", None),
        ({"baseline": "pooling=bow"}, "forest", None),
        ({"words": [4, 8]}, "effect", ["Effects", "Heat map"]),
        ({"shots": "2,all"}, "curve", ["Shots and corruptions", "Effects", "Heat map"]),
    ],
)
def test_the_chart_and_the_views_suit_what_varied(fields, chart, views):
    app = opened("results", sweep=run(**SMALL | fields).id)
    assert list(charts(app)) == [chart]
    assert ("What matters?" in named(app.button_group, "Question").options) == bool(views)
    if views:
        assert named(choose(app, "Question", "What matters?").button_group, "View").options == views


def test_a_heat_map_never_sets_a_parameter_against_itself(sweep):
    def axes():
        layout = charts(app)["heat-map"]["layout"]
        return [layout[axis]["title"]["text"] for axis in ("xaxis", "yaxis")]

    app = opened("results", sweep=sweep.id, view="heat-map")
    assert axes() == ["Wavelet level", "Words (M)"]
    named(app.multiselect, "Wavelet level").set_value(["1"]).run()
    assert axes() == ["Words (M)", "Bins (B)"]
    choose(choose(app, "Down", "pooling"), "Across", "pooling")
    assert axes() == ["Pooling", "Bins (B)"]
    named(app.multiselect, "Words").set_value(["8"]).run()
    named(app.multiselect, "Bins").set_value(["3"]).run()
    assert (address(app)["view"], errors(app).count("not available")) == ("overview", 0)


def test_a_row_is_kept_as_a_model_and_an_imported_one_asks_for_its_images(tmp_path, monkeypatch):
    work(act(opened("results", sweep=run(**SMALL).id), "BoW", "Keep as model"))
    [card] = library.cards()
    assert card.config["pooling"] == "bow"
    app = act(opened("results", sweep=imported_sweep(tmp_path, monkeypatch, images=False).id), "BoW", "Keep as model")
    assert "Choose your copy of" in text(app)
    assert "Keep as model" in buttons(app)


def test_two_sweeps_results_are_paired_and_the_link_shows_the_same():
    sweep = run(seed=61, level=[1, 2], words=[8, 32], pooling="bow", c=10)
    other = run(name="Two words", seed=61, level=2, words=2, pooling="bow")
    first = next(each for each in store.results_of(sweep) if (each.config["level"], each.config["words"]) == (1, 32))
    difference = compare(first, store.results_of(other)[0], "accuracy").difference
    app = choose(opened("results", sweep=sweep.id, view="pair"), "B's sweep", other.id)
    assert named(app.selectbox, "Result B").options == ["BoW"]
    choose(app, "Result A", first.id)
    assert "A has level 1, M=32, C=10, where B has level 2, M=2, C=auto." in text(app)
    for page in (app, opened("results", **address(app))):
        assert [each.value for each in page.metric] == [
            "A is better than B",
            points(difference.value),
            interval_text(difference),
        ]


def test_a_link_to_nothing_says_so():
    assert "import its bundle" in errors(opened("results", sweep="0" * 20))
