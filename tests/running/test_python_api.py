import re
from pathlib import Path

import numpy as np
import pytest
from skimage import data
from sklearn.base import clone
from sklearn.model_selection import cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.utils.estimator_checks import parametrize_with_checks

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
from bossa_core.encoding.poolings.bow import pool_bow
from bossa_core.experiments.settings import Channel


def test_the_manuals_examples_run(photographs, monkeypatch):
    monkeypatch.chdir(photographs.parent)
    manual = (Path(__file__).parents[2] / "docs" / "python-api.md").read_text(encoding="utf-8")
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


def test_a_pipeline_scores_like_the_runner(photographs):
    files = sorted(photographs.glob("*/*"))
    pipeline = make_pipeline(WaveletReducer(0), LocalDescriptors("huesift"), Pooler(words=32), KernelSVM())
    ours = cross_val_score(clone(pipeline), files, [file.parent.name for file in files], cv=4).mean()
    assert ours == pytest.approx(
        compare(photographs, descriptor="huesift", words=32, pooling="bossa")["accuracy"][0], abs=0.12
    )
    assert ours > 0.6


def test_the_estimators_offer_every_setting_of_a_channel():
    offered = {
        name for estimator in (WaveletReducer(), LocalDescriptors(), Pooler()) for name in estimator.get_params()
    }
    assert offered - {"random_state"} == set(Channel.model_fields)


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


@parametrize_with_checks([KernelSVM("rbf")], expected_failed_checks=lambda estimator: ROUNDING)
def test_the_classifier_keeps_scikit_learns_conventions(estimator, check):
    check(estimator)


def test_dinov2_as_an_embedding_and_as_local_descriptors(photographs):
    pytest.importorskip("transformers", reason="The dinov2 extra is not installed")
    table = compare(
        photographs, descriptor=["dinov2-embedding", "dinov2"], pooling=["bossa", "vlad"], words=8, limit=32
    )
    assert table["pooling"].tolist() == ["mean", "bossa", "vlad"]
    assert (table["accuracy"] > 0.6).all()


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
    for value in (np.zeros((2, 8, 8)), ["a.png"], 0, b"tiles"):
        with pytest.raises(InputError, match=f"{argument} must be .* type {type(value).__name__}"):
            call(value)
