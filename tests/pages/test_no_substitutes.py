"""A page runs and shows what was asked for, or says why it cannot."""

import shutil
import tomllib

import pytest

from bossa_core.cli import main
from bossa_core.datasets import saved
from bossa_core.datasets.loader import load_dataset
from bossa_core.datasets.spec import DatasetSpec
from bossa_core.experiments.plan import make_plan, plan_again
from bossa_core.experiments.spec import load_preset, make_spec
from bossa_core.export.privacy import without_source
from bossa_core.jobs.foreground import run_here
from bossa_core.models import library
from bossa_core.progress import no_progress
from bossa_core.results import store
from bossa_core.results.migrations import upgraded
from bossa_core.serving.viewers import Viewer
from tests.support.app import buttons, errors, named, opened

SMALL = {"level": 1, "words": 8, "c": 1, "protocol": "cv:2"}
TWO = ["coffee", "rocket"]


@pytest.fixture
def record(photographs):
    return saved.add_path(photographs, "Mine")


def dataset_in_form(app):
    return tomllib.loads(app.text_area("toml").value)["dataset"]


def stored(**fields):
    return make_plan(make_spec(SMALL | fields)).save()


def imported(sweep):
    store.save_sweep(sweep := without_source(sweep))
    return sweep


@pytest.mark.parametrize("source", ["tils", "saved-0123456789ab", "/no/such/folder", ""])
def test_a_toml_with_a_missing_dataset_cannot_start(source):
    app = opened("sweeps", view="new").text_area("toml").set_value(f"dataset = '{source}'").run()
    assert "dataset" in errors(app)
    assert "Start" not in buttons(app)
    assert dataset_in_form(app)["source"] == source


def test_a_toml_may_name_a_saved_dataset_or_only_its_classes(record):
    app = opened("sweeps", view="new").text_area("toml").set_value("dataset = 'mine'").run()
    assert dataset_in_form(app)["source"] == record.id
    app.text_area("toml").set_value(f"dataset.classes = {TWO}").run()
    assert (dataset_in_form(app)["source"], dataset_in_form(app)["classes"]) == (record.id, TWO)
    assert "Start" in buttons(app)


@pytest.mark.parametrize(("page", "button"), [("search", "Train and keep"), ("datasets", "Compare on it")])
def test_a_dataset_that_is_removed_meanwhile_is_not_replaced(record, page, button):
    app = named(opened(page).selectbox, "Dataset").set_value(record.id).run()
    saved.remove(record.id)
    named(app.button, button).click().run()
    assert "may have been removed" in errors(app)
    assert button not in buttons(app)
    assert not store.list_sweeps()


@pytest.mark.parametrize(("page", "button"), [("", "Compare"), ("papers", "Reproduce")])
def test_an_imported_sweep_is_not_run_again_on_other_images(record, page, button):
    sweep = imported(stored(dataset=record.id, name=load_preset("wavelet-bovw").name))
    app = opened(page, sweep=sweep.id)
    assert "No dataset is chosen" in errors(app)
    assert button not in buttons(app)
    assert button in buttons(named(app.selectbox, "Dataset").set_value(record.id).run())


@pytest.mark.parametrize("address", [{"metric": "kappa"}, {"view": "pie"}, {"only_words": "9"}, {"only_wrods": "8"}])
def test_a_link_that_asks_for_what_is_not_there_says_so(record, address):
    sweep = run_here(make_plan(make_spec(SMALL | {"dataset": record.id, "words": [4, 8]})))
    app = opened("results", sweep=sweep.id, **address)
    assert f"asks for {next(iter(address.values()))!r}" in errors(app)
    assert not errors(named(app.button, "Go on without it").click().run())


def test_a_link_to_an_unknown_paper_offers_no_other():
    app = opened("papers", paper="bosa")
    assert "'bosa'" in errors(app)
    assert "Reproduce" not in buttons(app)


def test_a_sweep_keeps_its_images_when_the_saved_choices_change(record):
    sweep = run_here(make_plan(make_spec(SMALL | {"dataset": record.id})))
    saved.update(record.id, classes=TWO, group=r"pattern:(\d)\.png", offered=True)
    assert not plan_again(sweep).missing()
    assert not Viewer("visitor", is_owner=False).may_use(make_spec(sweep.spec).dataset)

    app = named(opened("sweeps", sweep=sweep.id).toggle, "Add values").set_value(True).run()
    named(app.multiselect, "Values to add").set_value(["16"]).run()
    assert named(app.metric, "Already done").value == "2"
    assert named(named(app.button, "Edit a copy").click().run().metric, "Already done").value == "2"

    app = opened("", sweep=sweep.id)
    assert {"Mine (all classes; group auto)", "Mine"} <= set(named(app.selectbox, "Dataset").options)
    assert not any("settings have changed" in caption.value for caption in app.caption)


def test_a_sweep_of_format_1_keeps_its_images_too(record):
    fields = stored(dataset=record.id).model_dump(mode="json") | {"format": 1}
    fields["spec"]["dataset"] = {"source": record.id, "classes": [], "group": "auto"}
    saved.update(record.id, classes=TWO)
    assert len(load_dataset(DatasetSpec(**upgraded("sweep", fields, "It")["spec"]["dataset"])).classes) == 4


def test_values_are_not_added_once_the_files_have_changed(record, photographs):
    sweep = stored(dataset=record.id)
    shutil.rmtree(photographs / "coffee")
    app = named(opened("sweeps", sweep=sweep.id).toggle, "Add values").set_value(True).run()
    named(app.multiselect, "Values to add").set_value(["16"]).run()
    assert "have changed since this sweep ran" in errors(app)
    assert "Start" not in buttons(app)


def test_a_copy_of_an_imported_sweep_keeps_its_classes_and_group(record, photographs):
    choices = {"classes": TWO, "group": r"pattern:(\d)\.png"}
    sweep = imported(stored(dataset={"source": str(photographs)} | choices))
    app = named(opened("sweeps", sweep=sweep.id).button, "Edit a copy").click().run()
    assert "Start" not in buttons(app)
    named(app.selectbox, "Dataset").set_value(record.id).run()
    assert dataset_in_form(app) == {"source": record.id, "saved_choices": False} | choices
    assert "Start" in buttons(app)


def test_deleting_a_model_that_is_gone_deletes_no_other(record):
    for letter, pooling in (("a", "bow"), ("b", "bossa")):
        spec = make_spec(SMALL | {"dataset": record.id, "pooling": pooling})
        library.train_and_keep(letter * 20, spec, no_progress)
    app = opened("search")
    library.delete_model(named(app.selectbox, "Model").value)
    named(app.button, "Delete this model").click().run()
    assert len(library.cards()) == 1
    assert "no longer available" in app.warning[0].value


def test_the_command_line_takes_no_dataset_that_was_not_named(tmp_path, capsys):
    (tmp_path / "sweep.toml").write_text('[dataset]\ngroup = "none"', encoding="utf-8")
    assert main(["run", "--spec", str(tmp_path / "sweep.toml"), "--dry-run"]) != 0
    assert "Name a dataset" in capsys.readouterr().err
