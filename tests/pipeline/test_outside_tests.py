import shutil
import zipfile

import cv2
import numpy as np
import pytest

import bossa_core
from bossa_core.datasets.loader import load_dataset
from bossa_core.datasets.spec import DatasetSpec
from bossa_core.errors import InputError
from bossa_core.experiments.partition_images import partition_images
from bossa_core.experiments.plan import make_plan, plan_again
from bossa_core.experiments.spec import assemble_spec, make_spec, parse_spec
from bossa_core.export.bundles import export_bundle, import_bundle
from bossa_core.export.html import html_report
from bossa_core.export.rerun import rerun_command, shared_spec
from bossa_core.results import store
from bossa_core.serving.allowance import allowed_plan
from bossa_core.serving.viewers import Viewer


def test_a_test_dataset_scores_as_the_same_split_of_one_dataset(run, two_datasets, tmp_path):
    home, away = two_datasets
    [outside] = run(home, test=away, pooling="bossa")
    for folder, part in ((home, "train"), (away, "test")):
        shutil.copytree(folder, tmp_path / "both" / part)
    [inside] = run(tmp_path / "both", pooling="bossa")
    assert outside.mean("accuracy") > 0.5
    np.testing.assert_allclose(store.load_scores(outside.id), store.load_scores(inside.id), atol=1e-4)


def test_classes_are_matched_by_name_and_the_others_are_named(command, two_datasets):
    home, away = two_datasets
    (away / "astronaut").rename(away / "zebra")
    (away / "coffee").rename(away / "Coffee")
    status, output, _ = command("run", home, "--test", away, "--words", 16, "--pooling", "bow", "--json")
    warnings = " ".join(output["warnings"])
    assert status == 0
    assert "training lacks are left out, with 4 items: zebra" in warnings
    assert "can still be given as answers: astronaut" in warnings
    assert "Coffee = coffee" in warnings
    [result] = output["results"]
    assert result["classes"] == ["astronaut", "chelsea", "coffee", "rocket"]
    assert np.sum(result["folds"][0]["confusion"], axis=1).tolist() == [0, 4, 4, 4]


def test_datasets_without_a_common_class_are_refused(two_datasets):
    with pytest.raises(InputError, match="none of the training classes"):
        make_plan(make_spec({"dataset": {"source": "tiles", "classes": ["brick", "cat"]}, "test": two_datasets[1]}))


@pytest.mark.parametrize("ending", ["png", "jpg"])
def test_copies_across_the_datasets_undermine_the_conclusion(command, two_datasets, ending):
    home, away = two_datasets
    words = "run", home, "--test", away, "--words", 16, "--pooling", "bow", "--json"
    assert not command(*words)[1]["undermined_by"]
    cv2.imwrite(str(away / "astronaut" / f"again.{ending}"), cv2.imread(str(home / "astronaut" / "03.png")))
    output = command(*words)[1]
    assert output["undermined_by"] == ["The test dataset holds copies of 1 training file, which flatters the scores."]
    assert "The two datasets overlap" in output["conclusion"]
    assert "Cross-validation" not in str(output)
    assert f"astronaut/again.{ending}" in output["warnings"][0]


def test_a_test_dataset_replaces_a_presets_protocol_and_refuses_an_asked_one(two_datasets):
    home, away = map(str, two_datasets)
    assert assemble_spec("wavelet-bovw", source=home, test=away).protocol is None
    with pytest.raises(InputError, match="takes the place of the protocol cv:3"):
        assemble_spec(source=home, test=away, protocol="cv:3")
    with pytest.raises(InputError, match="needs a source"):
        parse_spec(b'[test]\ngroup = "none"', "sweep.toml")


def test_a_sweep_file_names_its_test_dataset_relative_to_itself(two_datasets, tmp_path):
    (tmp_path / "sweep.toml").write_text('dataset = "home"\ntest = "away"')
    spec = assemble_spec(file=tmp_path / "sweep.toml")
    assert spec.test.source == str(two_datasets[1])
    on_tiles = spec.override(test="tiles")
    assert parse_spec(on_tiles.to_toml().encode(), "again") == on_tiles


def test_exports_hold_neither_path_and_open_elsewhere(run, two_datasets, tmp_path, monkeypatch):
    run(two_datasets[0], test=two_datasets[1], pooling="bow")
    [sweep] = store.list_sweeps()
    assert plan_again(sweep).sweep.work == sweep.work
    images = partition_images(sweep, store.load_partition(sweep.entries[0].partition))
    assert images[-1] == load_dataset(DatasetSpec(source=str(two_datasets[1]))).images[-1]
    assert rerun_command(shared_spec(sweep)).startswith("bossa-lab run DATASET --test TEST_DATASET")
    assert str(tmp_path) not in html_report(sweep, names=True, images=True)
    (file := tmp_path / "bundle.zip").write_bytes(export_bundle(sweep, names=True, images=True))
    assert str(tmp_path).encode() not in zipfile.ZipFile(file).read("bundle.json")
    monkeypatch.setenv("BOSSA_HOME", str(tmp_path / "elsewhere"))
    imported = import_bundle(file).sweep
    assert len(store.results_of(imported)) == 1
    with pytest.raises(InputError, match="was imported"):
        plan_again(imported)


def test_a_visitor_can_neither_test_on_a_path_nor_see_such_a_sweep(two_datasets):
    visitor, spec = Viewer("visitor", is_owner=False), make_spec({"dataset": "tiles", "test": two_datasets[1]})
    with pytest.raises(InputError, match="only the datasets that the owner offers"):
        allowed_plan(visitor, spec)
    assert visitor.may_see(make_plan(spec.override(test="tiles")).sweep)
    assert not visitor.may_see(make_plan(spec).sweep)


@pytest.mark.filterwarnings("ignore::UserWarning")
def test_dask_runs_a_test_dataset_with_shots_and_corruptions(two_datasets, tmp_path, monkeypatch):
    distributed = pytest.importorskip("distributed")
    settings = {"test": two_datasets[1], "words": 8, "pooling": "bow", "shots": 4, "corrupt": ["none", "noise:30"]}
    local = bossa_core.compare(two_datasets[0], **settings)
    monkeypatch.setenv("BOSSA_HOME", str(tmp_path / "elsewhere"))
    options = {"n_workers": 1, "host": "127.0.0.1", "protocol": "tcp", "dashboard_address": "127.0.0.1:0"}
    with distributed.LocalCluster(processes=False, **options) as cluster:
        remote = bossa_core.compare(two_datasets[0], scheduler=cluster.scheduler_address, **settings)
    assert remote[["id", "map"]].equals(local[["id", "map"]])
