"""Running an audit on the Datasets page, and deciding on its findings."""

from bossa_core.audits.findings import run_audit
from bossa_core.audits.manifests import Decisions, cleaned_manifest
from bossa_core.datasets import saved
from bossa_core.experiments.spec import Spec
from tests.support.app import buttons, errors, galleries, named, opened, press, text, work
from tests.support.messy_dataset import COPIES, MISFILED, messy_dataset


def test_a_visitor_audits_within_the_limits_and_learns_no_path(tmp_path, become, monkeypatch):
    record = saved.update(saved.add_path(str(messy_dataset(tmp_path / "data"))).id, offered=True)
    become("visitor")
    app = opened("datasets")
    app.session_state["inspected"] = app.session_state["datasets-dataset"] = record.id
    with monkeypatch.context() as patch:
        patch.setattr("bossa_core.serving.allowance.MAX_SECONDS", 0)
        assert "Ask the owner" in errors(press(app.run(), "Run the audit"))
    assert "Cancel" in buttons(press(app, "Run the audit"))
    shown = [[name for name, _ in gallery] for gallery in galleries(work(app))]
    assert all(names in shown for names in [*COPIES, [MISFILED]])
    assert "0 files relabelled and 0 dropped" in text(app)
    named(app.radio, "Suspect 1").set_value("Take the suggestion").run()
    named(app.radio, "Set 1").set_value("Keep only the first").run()
    assert "1 file relabelled and 1 dropped" in text(app)
    manifest = cleaned_manifest(run_audit(Spec(dataset=record.spec)), Decisions(), private=True).decode()
    assert MISFILED in manifest
    assert tmp_path.name not in manifest
