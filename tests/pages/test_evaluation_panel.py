import pytest

from bossa_core.datasets import saved
from bossa_core.datasets.spec import DatasetSpec
from bossa_core.errors import InputError
from bossa_core.experiments.spec import make_spec
from bossa_core.models import library
from bossa_core.progress import no_progress
from bossa_core.serving.allowance import evaluate_as
from bossa_core.serving.viewers import Viewer
from tests.support.app import errors, named, opened, work
from tests.support.clinic import QUICK


def test_a_kept_model_is_evaluated_on_another_dataset(two_datasets):
    home, away = (saved.add_path(folder, folder.name) for folder in two_datasets)
    library.train_and_keep("a" * 20, make_spec({"dataset": home.id, "words": 8}), no_progress)
    app = opened("search")
    named(app.selectbox, "Test dataset").set_value(away.id)
    named(app.button, "Evaluate").click().run()
    app = work(app)
    assert not errors(app)
    assert any("on away" in text.value and "16 items" in text.value for text in app.markdown)
    assert "Accuracy" in app.table[0].value["Measure"].tolist()


def test_the_panel_takes_a_target_and_subgroups(clinic):
    source = saved.add_path(clinic, "clinic").id
    library.train_and_keep("a" * 20, make_spec({"dataset": source, **QUICK}), no_progress)
    app = opened("search")
    named(app.number_input, "At specificity").set_value(0.8)
    named(app.text_input, "Subgroups by").set_value("site")
    named(app.button, "Evaluate").click().run()
    app = work(app)
    assert not errors(app)
    assert any("specificity on validation data" in text.value for text in app.caption)
    assert [table.value.shape for table in app.table] == [(10, 2), (10, 2), (10, 3)]


def test_a_visitor_evaluates_only_on_what_is_offered(photographs):
    library.train_and_keep("a" * 20, make_spec({"dataset": "tiles", "words": 8, "limit": 48}), no_progress)
    with pytest.raises(InputError, match="only the datasets that the owner offers"):
        evaluate_as(Viewer("visitor", is_owner=False), library.cards()[0], DatasetSpec(source=str(photographs)))
    with pytest.raises(InputError, match="only the owner can score a model by subgroup"):
        evaluate_as(Viewer("visitor", is_owner=False), library.cards()[0], DatasetSpec(source="tiles"), by="patient")
