"""The Compare page runs what its controls say."""

import re

from tests.support.app import (
    add,
    charts,
    choose,
    errors,
    named,
    opened,
    press,
    rows_of,
    shown_sweep,
    text,
    unescaped,
    work,
)
from tests.support.classroom_pages import (
    run,
)

SMALL = {"level": 2, "words": 16, "c": 1}
METHODS = "More methods and presets"


def results_drawn(app):
    return [row for row in rows_of(app, "accuracy") if "validated choice" not in row]


def set_panel(app, label, *, is_open):
    app.session_state[label] = is_open
    return app.run()


def test_other_settings_run_and_an_impossible_one_stops_no_other(become):
    become("visitor")
    app = opened("", sweep=run(**SMALL).id)
    assert len(results_drawn(app)) == 2
    add(add(app, "Bins (B)", "3"), "Words (M)", "9000")
    assert "The settings have changed" in text(app)
    work(press(app, "Compare"))
    assert [re.match(r"BoW|BOSSA, B=\d", row)[0] for row in results_drawn(app)] == ["BoW", "BOSSA, B=6", "BOSSA, B=3"]
    assert re.search(r"M=9000.*could not run.*descriptors", errors(app))
    assert shown_sweep(app).spec["grid"]["bins"] == [6, 3]

    add(app, "Radius (λ)", "wide")
    assert "radius cannot be 'wide'" in unescaped(app.sidebar.error[0].value)
    assert len(rows_of(app, "accuracy")) == 1 + 3


def test_other_methods_and_presets_are_one_click_away():
    app = opened("", sweep=run(**SMALL).id)
    assert {"Bins (B)", "Pooling"} & {box.label for box in app.multiselect} == {"Bins (B)"}
    add(add(set_panel(app, METHODS, is_open=True), "Pooling", "vlad"), "Kernel", "chi2")
    work(press(app, "Compare"))
    assert unescaped(app.title[0].value) == "BoW against BOSSA against VLAD on tiles"
    assert "VLAD signatures have negative values" in errors(app)
    choose(app, "Preset", "wavelet-bovw")
    assert named(app.multiselect, "Descriptor").value == ["surf"]
    assert len(named(app.button_group, "Wavelet levels").value) == 6


def test_settings_in_closed_panels_are_kept():
    app = set_panel(opened("", sweep=run(**SMALL, step=8, protocol="cv:2", seed=3).id), METHODS, is_open=True)
    assert named(app.multiselect, "Step").value == ["8"]
    set_panel(add(app, "Descriptor", "rootsift"), METHODS, is_open=False)
    assert len(results_drawn(work(press(app, "Compare")))) == 4
    assert len(results_drawn(work(press(add(app, "C", "10"), "Compare")))) == 8
    spec = shown_sweep(app).spec
    assert (spec["protocol"], spec["seed"], spec["grid"]["step"]) == ("cv:2", 3, [8])
    assert spec["grid"]["descriptor"] == ["sift", "rootsift"]


def test_joined_channels_are_shown_and_kept_when_a_setting_changes():
    channels = [{"descriptor": "sift"}, {"descriptor": "colour"}]
    app = opened("", sweep=run(**SMALL, pooling="bow", channels=channels).id)
    assert "Lab colour" in str(charts(app)["channels"])
    assert len(results_drawn(work(press(add(app, "C", "10"), "Compare")))) == 2
    assert shown_sweep(app).spec["channels"] == channels


def test_a_bad_link_is_explained_and_the_page_still_works(become):
    become("visitor")
    app = opened("", sweep="../../keys/token")
    assert "'../../keys/token' is not the id of any stored" in errors(app)
    assert len(results_drawn(work(press(app, "Compare")))) == 6
