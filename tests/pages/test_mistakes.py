"""The Mistakes page shows what the stored scores say."""

import re

from bossa_core.analysis.percentages import percent
from bossa_core.results import store
from tests.support.app import (
    address,
    charts,
    choose,
    errors,
    galleries,
    opened,
    text,
)
from tests.support.classroom_pages import (
    imported_sweep,
    outcomes,
    run,
)


def test_two_results_are_compared_by_curve_class_and_image():
    sweep = run(level=1, words=32, c=10)
    bow, bossa = store.results_of(sweep)
    app = opened("mistakes", sweep=sweep.id, view="curves")
    assert [each.value for each in app.metric] == [percent(each.mean("map")) for each in (bossa, bow)]
    assert [trace["name"] for trace in charts(app)["curves"]["data"]] == ["BOSSA", "BoW"]
    assert choose(app, "Class", 3).metric[0].label == "Average precision of BOSSA"

    (names, truth, by_bow), (_, _, by_bossa) = outcomes(bow), outcomes(bossa)
    gains = [(by_bossa[truth == name] == name).sum() - (by_bow[truth == name] == name).sum() for name in set(truth)]
    choose(app, "View", "classes")
    assert f"BOSSA is more accurate on {sum(gain > 0 for gain in gains)} of 12 classes" in text(app)
    assert sum(len(trace["y"]) for trace in charts(app)["accuracy"]["data"] if trace["type"] == "bar") == sum(
        map(bool, gains)
    )

    only_bow = set(names[(by_bow == truth) & (by_bossa != truth)])
    assert f"Only BoW is right: {len(only_bow)} times." in text(choose(app, "View", "disagreements"))
    assert len(galleries(app)[1]) == min(len(only_bow), 24)
    assert {name for name, _ in galleries(app)[1]} <= only_bow

    assert "BoW is wrong in" in text(choose(app, "Result", bow.id))
    assert re.findall(r"Only (\w+) is right", text(opened("mistakes", **address(app)))) == ["BoW", "BOSSA"]


def test_the_cell_survives_a_reload_and_its_captions_name_the_files():
    app = opened("mistakes", sweep=run(level=2, words=16, c=1).id)
    choose(choose(app, "True class", "brick"), "Predicted class", "brick")
    app = opened("mistakes", **address(app))
    assert "brick recognised" in text(app)
    [pictures] = galleries(app)
    assert pictures and all(f">{name.removeprefix('brick/')}</small>" in caption for name, caption in pictures)
    assert "asks for 'dog'" in errors(opened("mistakes", **address(app) | {"true": "dog"}))


def test_a_result_that_was_imported_without_images_opens_for_the_owner_alone(become, tmp_path, monkeypatch):
    sweep = imported_sweep(tmp_path, monkeypatch, images=False)
    app = opened("mistakes", sweep=sweep.id)
    assert "These images are not on this computer" in text(app)
    assert ": score " in app.text[0].value
    assert "Only BoW is right" in text(choose(app, "View", "disagreements"))
    become("visitor")
    app = opened("mistakes", sweep=sweep.id)
    assert "does not offer" in errors(app)
    assert not app.get("bidi_component")
