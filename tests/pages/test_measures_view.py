"""The Measures view of the Results page."""

import shutil
from pathlib import Path

import bossa_core
from bossa_core.analysis.percentages import percent
from bossa_core.results import store
from tests.support.app import opened
from tests.support.clinic import QUICK


def test_it_shows_the_reported_measures_and_a_threshold_moves_only_its_own_table(clinic):
    frame = bossa_core.compare(clinic, **QUICK, pooling="bow", by="site", at_specificity=0.8)
    app = opened("results", view="measures")
    overall, _, per_patient, by_site = (table.value for table in app.table)
    assert (
        overall.set_index("Measure")
        .iloc[:, 0]["Specificity"]
        .replace("\\", "")
        .startswith(percent(frame.specificity[0]))
    )
    assert (per_patient.shape, by_site.shape) == ((10, 2), (10, 3))
    app.slider[0].set_value(0.1).run()
    assert app.table[0].value.equals(overall)
    assert [text.replace("\\", "") for text in app.table[1].value["Sensitivity"]] == ["100.0%"] * 2


def test_it_opens_on_results_of_format_1(home):
    shutil.copytree(Path(__file__).parents[1] / "formats" / "format1" / "home", home, dirs_exist_ok=True)
    app = opened("results", view="measures", measured=store.results_of(store.list_sweeps()[0])[0].id)
    assert not app.exception
    assert app.table[0].value.set_index("Measure").iloc[:, 0]["Brier score"].replace("\\", "") == "n/a"
