"""A sweep of several datasets on the Sweeps, Results, Mistakes and Compare pages."""

from bossa_core.experiments.spec import make_spec
from bossa_core.results import store
from pages.parts.results.questions import VIEWS
from tests.support.app import add, choose, errors, named, opened, press, text, work
from tests.support.three_datasets import GRID, run_on


def test_the_form_starts_a_sweep_of_several_datasets(three_datasets):
    app = opened("sweeps", view="new")
    spec = make_spec({"dataset": three_datasets, "baseline": "pooling=bow"} | GRID)
    named(app.text_area, "The same sweep").set_value(spec.to_toml()).run()
    box = named(app.multiselect, "More datasets")
    box.set_value(box.value[:1]).run()
    assert named(app.metric, "Configurations").value == "6"
    work(press(app, "Start"))
    (sweep,) = store.list_sweeps()
    assert (sweep.dataset, sweep.spec["baseline"], len(store.results_of(sweep))) == ("plain, small", "pooling=bow", 6)


def test_results_show_all_datasets_and_then_one_at_a_time(three_datasets, tmp_path):
    sweep = run_on([*three_datasets, tmp_path / "gone"], baseline="pooling=bow")
    app = opened("results", sweep=sweep.id)
    for words in (
        "best mean rank in balanced accuracy",
        "Critical difference",
        "On unequal, against",
        "gone could not",
    ):
        assert words in text(app)
    assert "DATASET1 DATASET2" in opened("results", sweep=sweep.id, view="share").code[0].value
    assert "Data: small," in text(choose(app, "Dataset", "2"))
    for view in VIEWS.keys() - {"channels", "curves", "effects", "heat-map", "parallel", "length"}:
        app = opened("results", sweep=sweep.id, dataset="3", view=view)
        assert errors(app).startswith("gone could not")
        assert len(app.error) == 1
    assert "tests on unequal" in text(opened("mistakes", sweep=sweep.id, dataset="3"))
    assert "best mean rank" in text(opened("", sweep=sweep.id))


def test_adding_values_keeps_the_datasets_and_the_baseline(three_datasets):
    sweep = run_on(three_datasets, baseline="pooling=bow")
    app = opened("sweeps", view="all", sweep=sweep.id)
    add(named(app.toggle, "Add values").set_value(True).run(), "Values to add", "16")
    assert named(app.metric, "Already done").value == "9"
    press(app, "Start")
    assert store.list_sweeps()[0].spec["baseline"] == "words=8,pooling=bow"
