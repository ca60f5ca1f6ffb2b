import doctest
import re
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from skimage import data
from sklearn.base import clone
from sklearn.exceptions import ConvergenceWarning
from sklearn.pipeline import make_pipeline
from sklearn.utils.estimator_checks import parametrize_with_checks

import bossa_core
from bossa_core import (
    POOLINGS,
    InputError,
    KernelSVM,
    LocalDescriptors,
    Pooler,
    Pooling,
    WaveletReducer,
    compare,
    load_model,
    save_model,
    train,
)
from bossa_core.classify.kernels import join_blocks
from bossa_core.classify.registry import KERNELS
from bossa_core.encoding.poolings.bow import pool_bow
from bossa_core.experiments.parameters import CLASSIFIER_PARAMETERS, parameters
from bossa_core.results import store


@pytest.mark.parametrize("page", ["docs/python-api.md", "tests/formats/python-examples-0.1.0.md"])
def test_the_manuals_examples_run(photographs, monkeypatch, page):
    monkeypatch.chdir(photographs.parent)
    manual = (Path(__file__).parents[2] / page).read_text(encoding="utf-8")
    names = {"__name__": "manual"}
    try:
        for example in re.findall(r"```python\n(.*?)```", manual, re.DOTALL):
            exec(example, names)
    finally:
        POOLINGS.pop("presence", None)
    assert names["table"].shape[0] == 4
    assert names["search"].best_score_ > 0.5
    assert names["signatures"].shape == (20, 8 * 16 * 2)
    assert names["mine"]["pooling"].tolist() == ["bow", "presence"]
    assert names["answer"].label == "rocket"


@pytest.mark.parametrize("name", sorted({*bossa_core.__all__} - {"POOLINGS", "DESCRIPTORS"}))
def test_each_public_name_is_listed_and_has_an_example_that_runs(name, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("bossa_core.experiments.plugins._loaded", {})
    runner = doctest.DocTestRunner(optionflags=doctest.ELLIPSIS)
    for examples in doctest.DocTestFinder().find(getattr(bossa_core, name), globs={}):
        runner.run(examples)
    assert name in dir(bossa_core)
    assert runner.tries > runner.failures == 0


def test_an_edited_pooling_of_ones_own_is_run_again(photographs, monkeypatch):
    kept = {"words": 16}

    def pool(codes, region, n_regions, codebook):
        return [pool_bow(codes, region, n_regions, codebook)[0][:, : kept["words"]]]

    monkeypatch.setitem(POOLINGS, "mine", Pooling("Mine", "", pool))
    before = compare(photographs, pooling=["bow", "mine"], words=16)
    kept["words"] = 2
    after = compare(photographs, pooling=["bow", "mine"], words=16)
    assert (before["signature_length"].tolist(), after["signature_length"].tolist()) == ([16, 16], [16, 2])
    assert after["map"][1] < before["map"][1] == before["map"][0]
    assert after["id"][0] == before["id"][0]
    kept["words"] = 5
    assert train(photographs, pooling="mine", words=16).channels[0].blocks[0].shape[1] == 5


def test_compare_gives_the_command_lines_figures(photographs, command):
    with pytest.warns(UserWarning, match="too small for SIFT"):
        table = compare(photographs, level=[0, 5], words=np.array([16]), protocol="cv:3")
    output = command("run", photographs, "--level", "0,5", "--words", 16, "--protocol", "cv:3", "--json")[1]
    assert table.attrs["sweep"] == output["sweep"]
    assert table["accuracy"].tolist() == [result["accuracy"] for result in output["results"]]


@pytest.mark.parametrize(
    ("level", "descriptor", "pooling", "kernel"),
    [(0, "sift", "bossa", "chi2"), (1, "sift", "bow", "chi2"), (1, "huesift", "fisher", "linear")],
)
def test_estimators_a_saved_model_and_the_runner_agree(manifest, tmp_path, level, descriptor, pooling, kernel):
    listed = manifest(lambda path, label, split: (path, label, split.replace("val", "train")))
    rows = pd.read_csv(listed).assign(path=lambda rows: [listed.parent / path for path in rows.path])
    training, test = rows[rows.split == "train"], rows[rows.split == "test"]
    settings = {"level": level, "descriptor": descriptor, "pooling": pooling, "words": 8, "seed": 3}
    pipeline = make_pipeline(
        WaveletReducer(level),
        LocalDescriptors(descriptor),
        Pooler(pooling, words=8, random_state=3),
        KernelSVM(kernel, random_state=3),
    )
    pipeline = clone(pipeline).fit(training.path, training.label)
    save_model(train(listed, **settings), tmp_path / "model.bossa")
    model = load_model(tmp_path / "model.bossa")
    of_runner = store.load_scores(compare(listed, **settings)["id"][0])
    of_model = [list(model.ask(path.read_bytes()).scores.values()) for path in test.path]
    np.testing.assert_array_equal(
        pipeline[:-1].transform(training.path),
        join_blocks(model.channels[0].blocks, pipeline[2].weights_, KERNELS[kernel]),
    )
    for scores in (pipeline.decision_function(test.path), np.array(of_model)):
        np.testing.assert_allclose(scores, of_runner, atol=5e-3)  # The solver's tolerance.
        np.testing.assert_array_equal(scores.argmax(axis=1), of_runner.argmax(axis=1))


def test_a_reduced_image_that_is_changed_is_described_as_changed(photographs):
    [image] = WaveletReducer(1).transform([photographs / "rocket" / "01.png"])
    image[:] = 0
    assert len(LocalDescriptors().transform([image])[0].values) == 0


def test_the_estimators_offer_every_setting_of_a_channel():
    offered = {name for each in (WaveletReducer(), LocalDescriptors(), Pooler()) for name in each.get_params()}
    assert offered - {"random_state"} == parameters().keys() - {*CLASSIFIER_PARAMETERS}


@pytest.mark.parametrize("random_state", [None, np.random.RandomState(1), np.int64(2)])
def test_estimators_take_scikit_learns_seeds_and_argument_names(random_state):
    images = LocalDescriptors().fit(X=[]).transform(X=WaveletReducer().fit_transform(X=[data.coins(), data.moon()]))
    signatures = Pooler(words=4, random_state=random_state).fit(X=images).transform(X=images)
    assert KernelSVM(random_state=random_state).fit(X=signatures, y=[0, 1]).predict(X=signatures).tolist() == [0, 1]


@pytest.mark.parametrize("estimator", [WaveletReducer(), LocalDescriptors(), Pooler()], ids=repr)
@pytest.mark.parametrize("given", [None, 3, "a.png", ["gone.png"], [np.array([["a"]])]], ids=str)
def test_a_transformer_refuses_what_is_no_list_of_images(estimator, given):
    with pytest.raises(InputError):
        estimator.fit_transform(given)


def test_a_poolings_own_setting_can_be_swept(photographs, monkeypatch):
    def pool(codes, region, n_regions, codebook, *, alpha):
        return [np.tile(pool_bow(codes, region, n_regions, codebook)[0], alpha)]

    monkeypatch.setitem(POOLINGS, "mine", Pooling("Mine", "", pool, settings={"alpha": 2}))
    table = compare(photographs, pooling=["bow", "mine"], words=8, alpha=[2, 3])
    assert table[["alpha", "signature_length"]].fillna(0).values.tolist() == [[0, 8], [2, 16], [3, 24]]
    assert compare(photographs, pooling="mine", words=8)["signature_length"].tolist() == [16]


def test_a_solver_at_its_limit_warns_everywhere(photographs, monkeypatch):
    monkeypatch.setattr("bossa_core.classify.svm.STEPS", -(10**9))
    with pytest.warns(ConvergenceWarning):
        KernelSVM(c=1).fit(np.eye(4), [0, 0, 1, 1])
    with pytest.warns(UserWarning, match="limit of steps"):
        train(photographs, words=8, c=1)
    assert "limit of steps" in " ".join(compare(photographs, words=8, c=1).attrs["cautions"])


@pytest.mark.parametrize("pooling", POOLINGS)
@pytest.mark.parametrize("kind", [np.float64, np.uint8, np.int32])
def test_users_own_descriptors_of_any_type(pooling, kind):
    rng = np.random.default_rng(0)
    # Two blobs. The classes differ in how they share descriptors between them, and slightly in where they lie.
    centres = np.stack([np.full((40, 5), 60.0), np.full((40, 5), 75.0)])
    centres[0, :10, :2] = centres[1, :30, :2] = 200
    images = [rng.normal(centres[n % 2], 6).astype(kind) for n in range(12)]
    pooler = Pooler(pooling, words=8 if pooling == "soft-max" else 2)  # Both of two words would always occur.
    pipeline = make_pipeline(pooler, KernelSVM("linear")).fit([*images[:8], None], [0, 1] * 4 + [0])
    assert pipeline.predict(images[8:]).tolist() == [0, 1] * 2


def test_float_images_are_read_as_scikit_image_means_them():
    as_bytes, as_floats = LocalDescriptors().transform([data.coins(), data.coins() / 255])
    np.testing.assert_array_equal(as_bytes.values, as_floats.values)
    with pytest.raises(InputError, match="rescale"):
        LocalDescriptors().transform([data.coins() * 1.0])


ROUNDING = {"check_methods_subset_invariance": "float32 products differ by batch size in the fifth decimal"}
SIGNED = {"check_class_weight_classifiers": "it gives negative values to χ², despite the tag; rbf passes it"}


@parametrize_with_checks(
    [KernelSVM(), KernelSVM("rbf")],
    expected_failed_checks=lambda svm: ROUNDING | (SIGNED if svm.kernel == "chi2" else {}),
)
def test_the_classifier_keeps_scikit_learns_conventions(estimator, check):
    check(estimator)


def test_dinov2_as_an_embedding_and_as_local_descriptors(photographs):
    pytest.importorskip("transformers", reason="The dinov2 extra is not installed")
    import torch

    threads = torch.get_num_threads()
    table = compare(
        photographs, descriptor=["dinov2-embedding", "dinov2"], pooling=["bossa", "vlad"], words=8, limit=32
    )
    assert table["pooling"].tolist() == ["mean", "bossa", "vlad"]
    assert (table["accuracy"] > 0.6).all()
    assert [torch.get_num_threads(), ThreadPoolExecutor(1).submit(torch.get_num_threads).result()] == [threads] * 2


@pytest.mark.parametrize(
    ("call", "argument"),
    [
        (compare, "dataset"),
        (train, "dataset"),
        (lambda value: compare(preset=value), "preset"),
        (lambda value: compare(spec=value), "spec"),
        (lambda value: compare(scheduler=value), "scheduler"),
        (load_model, "path"),
        (lambda value: save_model(value, "never.bossa"), "model"),
    ],
)
def test_an_argument_of_the_wrong_type_is_refused_by_name(call, argument):
    for value in (np.zeros((2, 8, 8)), {"a.png"}, 0, b"tiles"):
        with pytest.raises(InputError, match=f"{argument} must be .* type {type(value).__name__}"):
            call(value)


def test_a_sweep_file_that_names_no_source_is_refused(tmp_path):
    (tmp_path / "tiles").mkdir()
    (file := tmp_path / "sweep.toml").write_text('[dataset]\ngroup = "none"\n')
    for function in (compare, train):
        with pytest.raises(InputError, match="Name a dataset"):
            function(spec=file)
