"""One grey scale for a dataset's deep images, from the loader to results, models and estimators."""

import io
import json
import shutil
from dataclasses import replace
from pathlib import Path

import cv2
import numpy as np
import pytest
from PIL import Image
from sklearn.pipeline import make_pipeline

from bossa_core import LocalDescriptors, WaveletReducer, compare, load_model, save_model, train
from bossa_core.cli import main
from bossa_core.datasets.decode.pixels import decode, read_pixels, thumbnail
from bossa_core.datasets.summary import summarise
from bossa_core.experiments.folds import partition_id
from bossa_core.experiments.partition_images import partition_images
from bossa_core.experiments.plan import make_plan
from bossa_core.experiments.spec import make_spec
from bossa_core.pipeline.descriptors import DescriptorStage
from bossa_core.teaching.walkthrough import read_grey
from tests.support.sample_files import dicom, encoded, load, tiff, warning, write_files

RAMP = np.tile(np.arange(256, dtype=np.uint16), (16, 1))
FORMS = {
    "8-bit": lambda grey: encoded(grey),
    "12 bits in 16": lambda grey: encoded((grey * (4095 / 255)).round().astype(np.uint16)),
    "float": lambda grey: tiff(grey * np.float32(4)),
    "dicom": lambda grey: dicom((grey * (4095 / 255)).round().astype(np.uint16), bits=12),
}
SETTINGS = {"descriptor": "colour", "level": 0, "words": 8, "pooling": "bow"}


def texture(seed, peak):
    noise = cv2.GaussianBlur(np.random.default_rng(seed).random((48, 48)), (0, 0), 1)
    return cv2.normalize(noise, None, 0, peak, cv2.NORM_MINMAX).round().astype(np.uint8)


def dim_and_bright(root, form):
    """Two classes of one texture, of which one is four times as bright."""
    peaks = {"dim": 63, "bright": 252}
    return write_files(
        root, {f"{name}/{n}": FORMS[form](texture([n, peak], peak)) for name, peak in peaks.items() for n in range(12)}
    )


def pixels(dataset):
    return {image.name: read_pixels(image, colour=False, max_side=1280) for image in dataset.images}


def scales(dataset):
    return {scale.kind: (scale.black, scale.white) for scale in dataset.scales}


@pytest.mark.parametrize("form", ["12 bits in 16", "dicom"])
def test_deep_images_have_the_pixels_of_their_8_bit_copies(tmp_path, form):
    expected = pixels(load(dim_and_bright(tmp_path / "plain", "8-bit")))
    folder = dim_and_bright(tmp_path / "deep", form)
    for _ in ("scanned", "from the cache"):
        np.testing.assert_equal(pixels(load(folder)), expected)


def test_a_class_four_times_as_bright_scores_as_its_8_bit_copy_does(tmp_path):
    scores = {
        form: compare(dim_and_bright(tmp_path / form, form), protocol="cv:2", **SETTINGS)["accuracy"][0]
        for form in ("8-bit", "12 bits in 16")
    }
    assert scores["12 bits in 16"] == scores["8-bit"] > 0.9


@pytest.mark.parametrize(
    ("dim", "bright", "expected"),
    [
        (RAMP * 3, RAMP * 12, (0, 4095)),
        (RAMP * np.float32(2), RAMP * np.float32(4), (0, 1023)),
        (RAMP + 29_000, RAMP + 29_500, (29_001, 29_754)),
        (RAMP * 20 + 20_000, RAMP * 40 + 20_000, (20_020, 30_160)),
        (RAMP * np.float32(1e-6), RAMP * np.float32(4e-6), (1e-6, 1016e-6)),
        (RAMP.astype(np.int16) - 1000, RAMP.astype(np.int16) * 8, (-1000, 2040)),
    ],
    ids=["12 bits in 16", "float", "thermal", "offset", "tiny", "signed"],
)
def test_the_scale_fits_the_values_of_all_classes(tmp_path, dim, bright, expected):
    dataset = load(write_files(tmp_path, {"dim/a": tiff(dim), "bright/b": tiff(bright)}))
    assert [*scales(dataset).values()] == [pytest.approx(expected)]


def test_the_scale_does_not_depend_on_labels(tmp_path):
    contents = [tiff(RAMP * n + 30_000) for n in range(1, 5)]
    first, second = (
        load(write_files(tmp_path / labels, {f"{label}/{n}": contents[n] for n, label in enumerate(labels)}))
        for labels in ("xxyy", "yxxy")
    )
    assert first.scales == second.scales != ()


def test_each_kind_has_its_own_scale_and_8_bits_have_none(tmp_path):
    files = {
        "x/a": tiff(RAMP * 200),
        "x/b": tiff(RAMP / 255),
        "y/c": dicom(RAMP * 2, bits=10),
        "y/d": encoded(RAMP > 9),
    }
    dataset = load(write_files(tmp_path, files))
    assert scales(dataset) == {"16-bit": (0, 65535), "float": (0, 1), "10-bit": (0, 1023)}
    assert dataset.images[-1].pixels_id == dataset.images[-1].digest
    assert {"kind": "float", "black": 0, "white": 1} in summarise(dataset, 1280)["grey_scales"]


def test_equal_hounsfield_values_are_equal_however_they_are_stored(tmp_path):
    files = {
        "x/a": dicom(RAMP * 4 + 24, bits=12, Modality="CT", RescaleSlope=1, RescaleIntercept=-1024),
        "y/b": dicom((RAMP * 4).astype(np.int16) - 1000, Modality="CT", RescaleSlope=1, RescaleIntercept=0),
    }
    np.testing.assert_equal(pixels(load(write_files(tmp_path, files))), {"x/a": RAMP, "y/b": RAMP})


def test_one_stray_image_does_not_darken_the_rest_and_is_named(tmp_path):
    files = {f"{'xy'[n % 2]}/{n}": tiff(RAMP * 16 + n % 16) for n in range(20)} | {"x/stray": tiff(RAMP * 99 + 40_000)}
    dataset = load(write_files(tmp_path, files))
    assert scales(dataset) == {"16-bit": (0, 4095)}
    assert warning(dataset, "grey levels").endswith(": x/stray.")


def test_under_a_given_split_only_the_training_part_chooses(tmp_path):
    files = {"train/x/a": RAMP * 3, "train/y/b": RAMP * 4, "val/x/c": RAMP * 9, "test/x/d": RAMP * 50, "test/y/e": RAMP}
    dataset = load(write_files(tmp_path, {name: tiff(values) for name, values in files.items()}))
    assert {image.scales for image in dataset.images} == {(("16-bit", 0, 1023),)}


def test_another_scale_gives_other_cache_keys_and_another_partition(tmp_path):
    plan = make_plan(make_spec({"dataset": str(dim_and_bright(tmp_path, "float")), **SETTINGS}))
    [(partition, images)] = [(plan.partitions[key], images) for key, images in plan.images.items()]
    other = [replace(image, scales=(image.scales[0]._replace(white=9.0),)) for image in images]
    assert partition.id == partition_id(partition, images) != partition_id(partition, other)
    extractor = next(iter(plan.configs.values())).channels[0].extractor
    assert DescriptorStage(images, extractor, 99, None).key([0]) != DescriptorStage(other, extractor, 99, None).key([0])

    # Format 1 had no scale in its ids, and its results were computed from images that were scaled one by one.
    earlier = [replace(image, scales=None) for image in images]
    assert partition_images(plan.sweep, replace(partition, id=partition_id(partition, earlier))) == earlier


def test_thumbnails_and_lessons_show_the_pixels_that_are_classified(tmp_path):
    dim = load(dim_and_bright(tmp_path, "12 bits in 16")).images[-1]
    assert read_grey(dim).max() == 63
    assert 58 < np.asarray(Image.open(io.BytesIO(thumbnail(dim, 48)))).max() < 68


def test_a_model_keeps_its_scale(tmp_path, capsys):
    folder = dim_and_bright(tmp_path / "deep", "12 bits in 16")
    save_model(train(folder, **SETTINGS), path := tmp_path / "model.bossa")
    model, query = load_model(path), shutil.copy(folder / "dim/3", tmp_path / "query")
    assert model.scales == (("16-bit", 0, 4095),)
    for content in (Path(query).read_bytes(), encoded(texture([3, 63], 63))):
        answer = model.ask(content)
        assert (answer.label, answer.matches[0].path) == ("dim", "dim/3")
        assert answer.matches[0].distance == pytest.approx(0, abs=1e-6)
    capsys.readouterr()
    main(["predict", str(path), str(query), "--json"])
    assert json.loads(capsys.readouterr().out)["predictions"][0]["scores"] == pytest.approx(answer.scores)


@pytest.mark.parametrize("form", ["12 bits in 16", "float"])
def test_a_model_of_format_1_scales_each_query_by_itself_also_when_saved_again(tmp_path, form):
    save_model(load_model(Path(__file__).parents[1] / "formats/format1/model.bossa"), tmp_path / "again.bossa")
    model, query = load_model(tmp_path / "again.bossa"), FORMS[form](texture(0, 50))
    assert model.scales is None
    as_it_was = decode(query, "query", colour=False, max_side=99, scales=None)
    assert as_it_was.max() == 200
    assert model.ask(query).scores == model.ask(encoded(as_it_was)).scores


def test_estimators_learn_the_scale_in_fit_or_else_share_one_among_their_files(tmp_path):
    deep, plain = (sorted(dim_and_bright(tmp_path / form, form).glob("*/*")) for form in ("12 bits in 16", "8-bit"))
    expected = WaveletReducer(1).transform(plain)
    np.testing.assert_equal(WaveletReducer(1).transform(deep), expected)
    np.testing.assert_equal(WaveletReducer(1).fit_transform(iter(deep)), expected)
    np.testing.assert_equal(WaveletReducer(1).fit(deep).transform(deep[-1:]), expected[-1:])
    [found] = make_pipeline(LocalDescriptors("colour")).fit(deep).transform(deep[-1:])
    np.testing.assert_equal(found.values, LocalDescriptors("colour").transform(plain[-1:])[0].values)
