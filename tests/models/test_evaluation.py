import cv2
import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import accuracy_score, f1_score, roc_auc_score

import bossa_core
from bossa_core.storage.files import unpack_arrays
from tests.support.clinic import QUICK

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")


@pytest.fixture
def model(two_datasets, tmp_path):
    bossa_core.save_model(bossa_core.train(two_datasets[0], words=16), tmp_path / "model.bossa")
    return tmp_path / "model.bossa"


def test_a_model_scores_as_its_answers_and_as_the_comparison(command, run, model, two_datasets):
    home, away = two_datasets
    status, found, _ = command("evaluate", model, away, "--json")
    answers = command("predict", model, away, "--json")[1]["predictions"]
    truth, predicted = [each["path"].split("/")[-2] for each in answers], [each["label"] for each in answers]
    assert (status, found["items"], found["copies"], found["leak_free"]) == (0, 16, [], None)
    assert found["accuracy"] == pytest.approx(accuracy_score(truth, predicted))
    assert found["f1"] == pytest.approx(f1_score(truth, predicted, average="macro"))
    [result] = run(home, test=away, pooling="bossa")
    for metric, (low, high) in found["intervals"].items():
        assert low <= found[metric] <= high
        assert found[metric] == pytest.approx(result.mean(metric), abs=1e-3)
    assert bossa_core.evaluate(model, away) == found
    assert "The model reaches" in command("evaluate", model, away)[1]


def test_classes_that_the_model_lacks_are_named_and_one_class_is_enough(command, model, two_datasets):
    (two_datasets[1] / "coffee").rename(two_datasets[1] / "tea")
    _, found, errors = command("evaluate", model, two_datasets[1], "--classes", "tea,rocket", "--json")
    assert np.sum(found["confusion"], axis=1).tolist() == [0, 0, 0, 4]
    assert "left out, with 4 items: tea" in errors
    status, _, errors = command("evaluate", model, two_datasets[1], "--classes", "tea")
    assert status == 2
    assert "none of the training classes" in errors


def test_copies_are_found_although_the_file_holds_no_names_or_pictures(model, two_datasets, tmp_path, monkeypatch):
    home, away = two_datasets
    (away / "astronaut" / "same.png").write_bytes((home / "astronaut" / "05.png").read_bytes())
    cv2.imwrite(str(away / "coffee" / "near.jpg"), cv2.imread(str(home / "coffee" / "06.png")))
    found = bossa_core.evaluate(model, away)
    assert found["copies"] == ["astronaut/same.png", "coffee/near.jpg"]
    assert found["leak_free"]["items"] == 16
    assert "copies of 2 test files" in found["undermined_by"][0]
    content, loaded = b"".join(array.tobytes() for array in unpack_arrays(model).values()), bossa_core.load_model(model)
    assert b"05.png" not in content
    assert not any(fingerprint[:64] in content for fingerprint in loaded.fingerprints)
    monkeypatch.setenv("BOSSA_HOME", str(tmp_path / "elsewhere"))
    found = bossa_core.evaluate(model, away)
    assert found["copies"] == ["astronaut/same.png"]
    assert any("Only identical files" in warning for warning in found["warnings"])


def test_a_given_split_is_evaluated_on_the_part_that_training_left_out(manifest):
    model = bossa_core.train(manifest(), words=8)
    found, whole = (bossa_core.evaluate(model, manifest(), all_images=choice) for choice in (False, True))
    assert (found["items"], found["tested_on"], found["copies"]) == (12, "the test part of the given split", [])
    assert (whole["items"], len(whole["copies"]), whole["leak_free"]["accuracy"]) == (48, 36, found["accuracy"])


def test_a_threshold_is_chosen_on_the_models_validation_data_as_in_a_comparison(run, two_datasets):
    (home, away), classes = two_datasets, ["astronaut", "coffee"]
    point, model = {"positive": "astronaut", "at_specificity": 0.9}, bossa_core.train(home, classes=classes, words=16)
    found = bossa_core.evaluate(model, away, **point)
    [result] = run({"source": str(home), "classes": classes}, test=away, pooling="bossa", **point)
    assert found["positive"] == "astronaut"
    for metric in ("sensitivity", "specificity", "brier"):
        assert found[metric] == pytest.approx(result.mean(metric), abs=1e-3)
    with pytest.raises(bossa_core.InputError, match="no class 'tea'"):
        bossa_core.evaluate(model, away, positive="tea")


def test_a_model_is_scored_by_subgroup_per_patient_and_against_the_majority(command, clinic, tmp_path):
    settings, asked = QUICK | {"pooling": "bow"}, {"by": "site", "at_sensitivity": 1}
    bossa_core.save_model(bossa_core.train(clinic, **settings), model := tmp_path / "m.bossa")
    found = bossa_core.evaluate(model, clinic, **asked)
    assert (found["metric"], found["majority"], found["majority_class"]) == ("balanced_accuracy", 0.5, "well")
    rows = pd.read_csv(clinic).query("split == 'test'")
    answers = command("predict", model, *(clinic.parent / name for name in rows.path), "--json")[1]["predictions"]
    rows = rows.assign(
        ill=rows.label == "ill",
        score=[each["scores"]["ill"] for each in answers],
        called=[each["probabilities"]["ill"] > found["threshold"] for each in answers],
    )
    for site, own in rows.groupby("site"):
        assert found["subgroups"][site]["accuracy"] == pytest.approx(accuracy_score(own.ill, own.called))
    patients = rows.groupby("patient")[["ill", "score"]].mean()
    assert found["per_group"]["auc"] == pytest.approx(roc_auc_score(patients.ill, patients.score))
    text = command("evaluate", model, clinic, "--by=site", "--at-sensitivity=1")[1]
    assert all(words in text for words in ("north (", "15 with one label", "100.0% sensitivity on validation"))
    text = command("evaluate", model, clinic, "--classes=well", "--at-sensitivity=1")[1]
    assert "It does not beat always answering well, which scores 100.0%." in text
