"""Defining, running and looking after sweeps."""

import re
import tomllib

from bossa_core.datasets import saved
from bossa_core.experiments.plan import make_plan
from bossa_core.experiments.spec import load_preset, make_spec, parse_spec
from bossa_core.results import store
from bossa_core.serving.allowance import submit_as
from bossa_core.serving.viewers import Viewer
from tests.support.app import (
    add,
    address,
    buttons,
    charts,
    choose,
    errors,
    figure,
    leaders,
    named,
    opened,
    press,
    text,
    unescaped,
    work,
)
from tests.support.classroom_pages import (
    HOSTILE,
    run,
)
from tests.support.server import CHECKOUT

SMALL = {"level": 2, "words": 8, "c": 10}
SAMPLE_BUNDLE = CHECKOUT / "tests" / "formats" / "format1" / "bundle.zip"


def type_toml(app, toml):
    return app.text_area("toml").set_value(toml).run()


def started(app):
    """The Results page that Start leads to, once the work is done."""
    return work(opened("results", **address(press(app, "Start"))))


def test_the_form_and_the_toml_follow_each_other_and_the_sweep_runs():
    channels = 'channels = [{descriptor = "sift"}, {descriptor = "colour", step = 8}]'
    app = opened("sweeps", view="new")
    type_toml(app, f'name = "Typed"\nseed = 51\n{channels}\n[grid]\nlevel = [2]\nwords = [7]\nc = [10]')
    assert (named(app.text_input, "Name").value, figure(app, "Configurations")) == ("Typed", "2")
    assert figure(add(app, "Bins (B)", "2", "4"), "Configurations") == "3"
    written = tomllib.loads(app.text_area("toml").value)
    assert (written["grid"]["bins"], written["channels"][1]) == ([2, 4], {"descriptor": "colour", "step": 8})
    assert figure(app, "Already done") == "0"
    assert re.fullmatch(r"[\d.]+ s", figure(app, "Estimated time"))
    assert not choose(app, "View", "import").text_area
    assert figure(choose(app, "View", "new"), "Configurations") == "3"
    app = started(app)
    assert sum(bool(time) for *_, time in leaders(app)) == 3
    assert "2. Lab colour" in str(charts(choose(choose(app, "Question", "What matters?"), "View", "channels")))
    assert len(store.results_of(store.find_sweep("Typed"))) == 3


def test_a_preset_or_a_file_fills_the_form_and_bad_toml_is_explained():
    app = choose(opened("sweeps", view="new"), "Preset", "wavelet-bovw")
    assert figure(app, "Configurations") == "6"
    assert parse_spec(app.text_area("toml").value.encode(), "") == load_preset("wavelet-bovw")
    assert "Did you mean words?" in errors(type_toml(app, "wrods = [8]"))
    assert app.text_area("toml").value == "wrods = [8]"
    assert "Start" not in buttons(app)
    assert figure(app.file_uploader[0].upload("mine.toml", b"words = [5, 6]").run(), "Configurations") == "4"


def test_a_sweep_from_the_command_line_is_widened_renamed_and_deleted():
    sweep = run(**SMALL, name="From a terminal")
    app = named(press(opened("sweeps"), "Manage").toggle, "Add values").set_value(True).run()
    add(app, "Values to add to 8", "16")
    assert (figure(app, "Configurations"), figure(app, "Already done")) == ("4", "2")
    before = store.results_of(sweep)
    assert sum(bool(time) for *_, time in leaders(started(app))) == 4

    app = opened("sweeps", sweep=sweep.id)
    named(app.text_input, "Name").set_value(HOSTILE[0])
    named(app.text_area, "Notes").set_value("A note")
    heading = press(app, "Save").subheader[0].value
    assert unescaped(heading) == HOSTILE[0] != heading
    assert store.load_sweep(sweep.id).notes == "A note"
    assert HOSTILE[0] not in text(press(app, "Delete for good"))
    assert store.results_of(store.find_sweep("From a terminal + words 16"))[:2] == before


def test_a_stopped_sweep_is_resumed_and_its_failures_are_retried():
    sweep = make_plan(make_spec(SMALL)).save()
    app = work(press(opened("sweeps", sweep=sweep.id), "Resume"))
    assert "[Finished]" in text(app)
    store.path_of("results", sweep.entries[0].result).unlink()
    store.save_failure(sweep.entries[0].result, "The disk refused.")
    assert "BoW could not run. The disk refused." in errors(app.run())
    assert "2 of 2" in text(work(press(app, "Try again")))


def test_try_again_is_not_offered_where_it_cannot_help_and_nothing_done_is_not_finished(photographs):
    sweep = run(level=3, words=[4000, 5000], c=1)
    app = opened("sweeps", sweep=sweep.id)
    assert "There are 4000 words but only" in errors(app)
    assert "0 of 4 &ensp; :red-badge[Failed]" in text(app)
    assert "Finished" not in text(app)
    assert "Try again" not in buttons(app)

    record = saved.add_path(photographs)
    sweep = make_plan(make_spec(SMALL | {"dataset": record.id, "protocol": "cv:2", "level": 0})).save()
    saved.remove(record.id)
    app = opened("sweeps", sweep=sweep.id)
    assert f"since {record.name} has been removed" in text(app)
    assert "Resume" not in buttons(app)
    for entry in sweep.entries:
        store.save_failure(entry.result, "The disk refused.")
    assert "The disk refused." in errors(app.run())
    assert "Try again" not in buttons(app)


def test_an_invalid_protocol_is_named_and_the_form_and_its_toml_stay():
    app = add(opened("sweeps", view="new"), "Bins (B)", "5")
    toml, controls = app.text_area("toml").value, len(app.multiselect)
    box = named(app.selectbox, "Protocol")
    box.options.append(box.format_func("cv:1"))  # AppTest cannot type into a list.
    box.set_value("cv:1").run()
    assert "cv:1" in errors(app)
    assert (app.text_area("toml").value, len(app.multiselect)) == (toml, controls)
    assert "Start" not in buttons(app)
    assert "Start" in buttons(choose(app, "Protocol", "cv:4"))


def test_a_visitor_deletes_only_a_sweep_that_nobody_else_has_asked_for(become):
    def submitted(visitor, name):
        return submit_as(Viewer(visitor, is_owner=False), make_spec(SMALL | {"name": name}))

    run(**SMALL, name="The owner's")
    own, shared, repeated = (submitted("ana", name=name) for name in ("Own", "Shared", "Repeated"))
    assert submitted("ana", name="Own") == own
    assert submitted("ben", name="Shared") == shared
    assert run(**SMALL, name="Repeated") == repeated
    for name, sweep in (("ben", own), ("ana", shared), ("ben", shared), ("ana", repeated)):
        become(name)
        assert "Delete for good" not in buttons(opened("sweeps", sweep=sweep.id))
    press(opened("sweeps", sweep=own.id), "Delete for good")
    assert {each.name for each in store.list_sweeps()} == {"Shared", "Repeated", "The owner's"}
    assert len(store.results_of(shared)) == 2


def test_a_bundle_is_imported_once_and_a_damaged_one_is_refused():
    def upload(content):
        return opened("sweeps", view="import").file_uploader[0].upload("a.zip", content).run()

    assert "a.zip is cut off" in errors(upload(SAMPLE_BUNDLE.read_bytes()[:-100]))
    assert "Imported Sample. New results: 2." in text(upload(SAMPLE_BUNDLE.read_bytes()))
    app = upload(SAMPLE_BUNDLE.read_bytes())
    assert "Sample has no new results." in text(app)
    sweep = named(app.page_link, "Open results").proto.query_string.removeprefix("sweep=")
    assert sum(bool(time) for *_, time in leaders(opened("results", sweep=sweep))) == 2


def test_a_visitor_cannot_name_a_path_import_rename_or_delete_the_owners(become, tmp_path):
    sweep = run(**SMALL, name="The owner's")
    spec = sweep.spec | {"dataset": {"source": str(tmp_path)}}
    store.save_sweep(private := sweep.model_copy(update={"id": "f" * 20, "name": "Private", "spec": spec}))
    become("visitor")
    app = opened("sweeps", view="import", sweep=sweep.id)
    assert "'import' as “View”, which is not available" in errors(app)
    assert "[Finished]" in text(press(app, "Go on without it"))
    assert "Private" not in text(app)
    assert buttons(app) == {"Edit a copy", "Manage"}
    assert "Import" not in named(app.button_group, "View").options
    assert not app.file_uploader
    assert figure(press(app, "Edit a copy"), "Already done") == "2"
    assert "cannot name a path" in errors(type_toml(app, f"dataset = '{tmp_path}'"))
    assert "does not offer" in errors(opened("results", sweep=private.id))
