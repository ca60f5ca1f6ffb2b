"""Measures, probabilities, thresholds and subgroups, from the command line and Python to the exported files."""

import io
import shutil
import zipfile
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn import metrics

import bossa_core
from bossa_core.errors import InputError
from bossa_core.export.bundles import export_bundle, import_bundle
from bossa_core.export.html import html_report
from bossa_core.export.rerun import rerun_command, shared_spec
from bossa_core.export.tables import predictions_table
from bossa_core.results import store
from bossa_core.results.summaries import summarise_result
from tests.support.clinic import QUICK

pytestmark = pytest.mark.filterwarnings("ignore:.*unequal.*")
OPTIONS = [f"--{name}={value}" for name, value in QUICK.items()] + ["--pooling=bow"]


def by_scikit_learn(rows, classes, positive):
    """Each measure's mean over the folds in which it is defined."""

    def of_fold(fold):
        truth, called, p = fold.label, fold.predicted, fold[[f"p_{name}" for name in classes]].to_numpy()
        found = {
            "accuracy": metrics.accuracy_score(truth, called),
            "balanced_accuracy": metrics.recall_score(truth, called, labels=truth.unique(), average="macro"),
            "map": np.mean([metrics.average_precision_score(truth == k, fold[f"score_{k}"]) for k in truth.unique()]),
        }
        if truth.nunique() == 1:
            found |= {"balanced_accuracy": np.nan, "map": np.nan}
        if not positive:
            return found | {
                "auc": metrics.roc_auc_score(truth, p, multi_class="ovr"),
                "f1": metrics.f1_score(truth, called, average="macro"),
                "brier": metrics.brier_score_loss(truth, p, labels=classes),
            }
        truth, called, p = truth == positive, called == positive, fold[f"p_{positive}"]
        return found | {
            "auc": metrics.roc_auc_score(truth, p) if truth.nunique() == 2 else np.nan,
            "f1": metrics.f1_score(truth, called, zero_division=np.nan),
            "brier": metrics.brier_score_loss(truth, p, pos_label=True),
            "sensitivity": metrics.recall_score(truth, called, zero_division=np.nan),
            "specificity": metrics.recall_score(~truth, ~called, zero_division=np.nan),
            "ppv": metrics.precision_score(truth, called, zero_division=np.nan),
            "npv": metrics.precision_score(~truth, ~called, zero_division=np.nan),
        }

    return pd.DataFrame([of_fold(fold) for _, fold in rows.groupby("fold")]).mean().to_dict()


def check(found, expected):
    assert {name: np.nan if found[name] is None else found[name] for name in expected} == pytest.approx(
        expected, nan_ok=True
    )
    assert found["intervals"].keys() == expected.keys()
    assert all(ends[0] <= found[name] <= ends[1] for name, ends in found["intervals"].items() if ends)


@pytest.mark.parametrize(
    ("options", "positive"),
    [([], "ill"), (["--at-specificity=0.7"], "ill"), (["--positive=well", "--at-sensitivity=0.8"], "well")],
)
def test_every_measure_of_two_classes_is_scikit_learns_on_the_predictions(command, clinic, tmp_path, options, positive):
    words = *OPTIONS, "--protocol=cv:3", "--by=Site", *options, "--predictions", tmp_path / "p.csv", "--json"
    (result,), rows = command("run", clinic, *words)[1]["results"], pd.read_csv(tmp_path / "p.csv")
    assert result["positive"] == positive
    assert 0.55 < result["auc"] < 0.99
    check(result, by_scikit_learn(rows, result["classes"], positive))
    for value, own in rows.groupby("subgroup"):
        assert result["subgroups"][value]["items"] == len(own)
        assert result["subgroups"][value]["positives"] == sum(own.label == positive)
        check(result["subgroups"][value], by_scikit_learn(own, result["classes"], positive))
    assert (
        (rows[f"p_{positive}"] > np.take(result["thresholds"], rows.fold - 1)) == (rows.predicted == positive)
    ).all()
    assert rows.p_ill.mean() == pytest.approx(0.2, abs=0.06)
    patients = rows.groupby(["fold", "group"]).agg(label=("label", "first"), score=("score_ill", "mean"))
    areas = [metrics.roc_auc_score(own.label == "ill", own.score) for _, own in patients.groupby("fold")]
    assert (result["per_group"]["items"], result["per_group"]["auc"]) == (60, pytest.approx(np.mean(areas)))


def test_folds_without_a_positive_do_not_flatter_a_subgroup(clinic, tmp_path):
    table = pd.read_csv(clinic).assign(path=lambda rows: f"{clinic.parent}/" + rows.path)
    table["ward"] = np.where(table.index < 2, "B", np.where(table.label == "ill", "A", ["B", "B", "C", "C"] * 30))
    table.to_csv(tmp_path / "wards.csv", index=False)
    frame = bossa_core.compare(tmp_path / "wards.csv", **QUICK, pooling="bow", protocol="cv:3", by="ward")
    sweep, wards = store.load_sweep(frame.attrs["sweep"]), frame.subgroups[0]
    rows = predictions_table(store.results_of(sweep), sweep=sweep).astype({"label": str, "predicted": str})
    check(wards["B"], by_scikit_learn(rows[rows.subgroup == "B"], ["ill", "well"], "ill"))
    assert (wards["B"]["positives"], wards["C"]["positives"]) == (2, 0)
    assert wards["C"]["map"] is wards["C"]["balanced_accuracy"] is None


def test_the_terminal_names_each_subgroup_and_the_prevalence(command, clinic):
    words = "run", clinic, *OPTIONS, "--protocol=cv:3"
    assert "<b>south</b> (40 items, 8 positive)" in command(*words, "--by=site")[1]
    text = command(*words, "--by=patient")[1]
    cells = "".join(line for line in text.splitlines() if line.startswith("MRN0005"))
    assert "2 items, 2 positive" in cells
    assert (cells.count("%") + cells.count("n/a"), cells.count("…")) == (9, 0)
    assert "The positive class is ill: 24 of 120 test items" in text


def test_a_group_that_swallows_much_of_the_data_is_named(command, clinic, tmp_path):
    table = pd.read_csv(clinic).assign(path=lambda rows: f"{clinic.parent}/" + rows.path)
    table.loc[:39, "patient"] = "MRN9999"
    table.to_csv(tmp_path / "joined.csv", index=False)
    assert "One group holds 40 of 120 items" in str(command("inspect", tmp_path / "joined.csv", "--json")[1])
    assert "One group" not in str(command("inspect", clinic, "--json")[1])


def test_every_measure_of_many_classes_is_scikit_learns_on_the_predictions(command, photographs, tmp_path):
    (result,) = command("run", photographs, *OPTIONS, "--predictions", tmp_path / "p.csv", "--json")[1]["results"]
    check(result, by_scikit_learn(pd.read_csv(tmp_path / "p.csv"), result["classes"], None))
    assert not {"sensitivity", "positive", "subgroups"} & result.keys()


def test_test_labels_change_no_threshold_probability_or_choice(clinic, tmp_path):
    table = pd.read_csv(shutil.copytree(clinic.parent, tmp_path / "copy") / "list.csv")
    table.loc[table.split == "test", "label"] = np.where(table[table.split == "test"].label == "ill", "well", "ill")
    table.to_csv(tmp_path / "copy" / "list.csv", index=False)
    seen = []
    for source in (clinic, tmp_path / "copy" / "list.csv"):
        frame = bossa_core.compare(source, **QUICK | {"words": [4, 8]}, pooling="bow", at_specificity=0.8, metric="f1")
        rows = predictions_table(store.results_of(store.load_sweep(frame.attrs["sweep"])))
        chosen = [choice["chosen"] for choice in frame.attrs["choices"]], [folds[0]["c"] for folds in frame.folds]
        seen.append((frame.auc[0], chosen, [*frame.positive], [*frame.thresholds], [*rows.p_ill], [*rows.predicted]))
    assert seen[0][1:] == seen[1][1:]
    assert seen[0][0] == pytest.approx(1 - seen[1][0])


def test_a_threshold_makes_its_own_sweep_reruns_nothing_and_travels(command, clinic, tmp_path, monkeypatch):
    plain = command("run", clinic, *OPTIONS, "--json")[1]
    moved = command("run", clinic, *OPTIONS, "--at-sensitivity=1", "--by=site", "--json")[1]
    assert moved["estimate"]["done"] == 1
    assert moved["results"][0]["thresholds"] != plain["results"][0]["thresholds"]
    assert command("run", clinic, *OPTIONS, "--json")[1]["results"] == plain["results"]
    sweep = store.load_sweep(moved["sweep"])
    assert "--at-sensitivity 1.0 --by site" in rerun_command(shared_spec(sweep))
    bundle = export_bundle(sweep)
    monkeypatch.setenv("BOSSA_HOME", str(tmp_path / "elsewhere"))
    sweep = import_bundle(bundle).sweep
    assert [summarise_result(result, sweep) for result in store.results_of(sweep)] == moved["results"]
    assert store.load_result(plain["results"][0]["id"]).mean("specificity") == plain["results"][0]["specificity"]
    report = html_report(sweep)
    assert all(text in report for text in ("ROC curve", "100.0% sensitivity on validation", "&lt;b&gt;south"))


def test_a_channels_score_alone_is_about_the_positive_class(clinic):
    settings = QUICK | {"pooling": "bow", "metric": "f1", "c": 10}
    alone = bossa_core.compare(clinic, **settings)
    joined = bossa_core.compare(clinic, **settings, channels=[{}, {"words": 4}])
    assert joined.folds[0][0]["channels"][0]["alone"] == pytest.approx(alone.f1[0])


def test_subgroups_that_name_patients_travel_only_on_request(clinic):
    sweep = store.load_sweep(bossa_core.compare(clinic, **QUICK, pooling="bow", by="patient").attrs["sweep"])
    for names in (False, True):
        index = zipfile.ZipFile(io.BytesIO(export_bundle(sweep, names=names))).read("bundle.json").decode()
        rows = predictions_table(store.results_of(sweep), names=names, sweep=sweep).to_csv()
        assert ["MRN0003" in text for text in (index, rows, html_report(sweep, names=names))] == [names] * 3


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"positive": "sick"}, "no class 'sick'. Its classes are: ill, well"),
        ({"at_specificity": 90}, "at_specificity cannot be '90'"),
        ({"at_specificity": 0.9, "at_sensitivity": 0.9}, "not both"),
        ({"by": "sex"}, "no column 'sex'"),
        ({"dataset": "tiles", "at_sensitivity": 0.9}, "two classes"),
        ({"dataset": "tiles", "by": "site"}, "has no table"),
    ],
)
def test_a_request_that_cannot_be_met_is_refused_before_anything_runs(clinic, settings, cause):
    with pytest.raises(InputError, match=cause):
        bossa_core.compare(**{"dataset": clinic} | settings)
    assert not store.list_sweeps()


def test_a_saved_model_gives_probabilities_that_keep_the_prevalence(command, clinic, tmp_path):
    command("train", clinic, *OPTIONS, "-o", tmp_path / "m.bossa")
    tested = pd.read_csv(clinic).query("split == 'test'").path
    answers = command("predict", tmp_path / "m.bossa", *(clinic.parent / name for name in tested), "--json")[1]
    found = pd.DataFrame([row["probabilities"] for row in answers["predictions"]])
    assert found.sum(axis=1).tolist() == pytest.approx([1] * 30)
    assert found.ill.mean() == pytest.approx(0.2, abs=0.08)
    assert found.ill.corr(pd.Series([row["scores"]["ill"] for row in answers["predictions"]]), "spearman") > 0.999


def test_results_of_format_1_have_the_measures_that_need_no_calibration(home):
    shutil.copytree(Path(__file__).parents[1] / "formats" / "format1" / "home", home, dirs_exist_ok=True)
    (sweep,) = store.list_sweeps()
    result = store.results_of(sweep)[0]
    found, rows = summarise_result(result), predictions_table([result])
    folds = [fold for _, fold in rows.groupby("fold")]
    areas = [metrics.roc_auc_score(fold.label == k, fold[f"score_{k}"]) for fold in folds for k in found["classes"]]
    f1 = [metrics.f1_score(fold.label, fold.predicted, average="macro") for fold in folds]
    assert (found["auc"], found["f1"]) == pytest.approx((np.mean(areas), np.mean(f1)))
    assert found["brier"] is found["intervals"]["brier"] is None
    assert rows.p_cat.isna().all()
    assert "no validation scores were stored" in html_report(sweep)
