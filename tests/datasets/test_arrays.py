"""Images that come as arrays, or inside a table."""

import io
import json

import numpy as np
import pyarrow
import pyarrow.parquet
import pytest

from bossa_core import compare, train
from bossa_core.datasets import cached_files, saved
from bossa_core.datasets.decode.pixels import read_pixels
from bossa_core.errors import InputError
from tests.support.sample_files import encoded, labels, load, picture, reasons, write_files, zipped

IMAGES = np.stack([picture(seed, 32, 32) for seed in range(12)])
CLASSES = np.arange(12) % 2
QUICK = {"words": 4, "level": 0, "pooling": "bow"}


def npz(**arrays):
    file = io.BytesIO()
    np.savez_compressed(file, **arrays)
    return file.getvalue()


@pytest.mark.parametrize("given", ["set.npz", ".", "set.zip"])
def test_medmnists_form_keeps_its_pixels_labels_and_split_and_outlasts_the_cache(tmp_path, given):
    parts = {"test": slice(4), "train": slice(4, 10), "val": slice(10, 12)}
    arrays = {f"{part}_images": IMAGES[rows] for part, rows in parts.items()}
    content = npz(**arrays, **{f"{part}_labels": CLASSES[rows, None] for part, rows in parts.items()})
    files = {"set.zip": zipped({"set.npz": content})} if given == "set.zip" else {"set.npz": content}
    dataset = load(write_files(tmp_path, files) / given)
    assert list(labels(dataset).values()) == list(map(str, CLASSES))
    assert dataset.splits == (("test",) * 4 + ("train",) * 6 + ("val",) * 2,)
    cached_files.clear_cache()
    assert np.array_equal([read_pixels(image, colour=True, max_side=99) for image in dataset.images], IMAGES)


@pytest.mark.parametrize("dtype", ["uint16", "float64", "int64"])
@pytest.mark.parametrize("shape", [(20, 20), (20, 20, 3), (3, 20, 20)])
def test_arrays_of_more_than_eight_bits_share_one_scale(tmp_path, dtype, shape):
    ramp = np.linspace(0, 1000, np.prod(shape)).reshape(shape)
    write_files(tmp_path, {"a.npz": npz(x=np.stack([ramp, 3 * ramp]).astype(dtype), y=np.eye(2))})
    dataset = load(tmp_path / "a.npz")
    dim, bright = (read_pixels(image, colour=False, max_side=99).mean() for image in dataset.images)
    assert dataset.classes == ["0", "1"]
    assert bright / dim == pytest.approx(3, rel=0.05)


@pytest.mark.parametrize(
    ("arrays", "message"),
    [
        ({"a": IMAGES, "b": CLASSES}, "its arrays are a, b; name them"),
        ({"images": IMAGES, "labels": CLASSES[:5]}, r"labels has \(5,\)"),
        ({"images": np.zeros((2, 784)), "labels": [0, 1]}, "reshape"),
        ({"images": np.zeros((2, 8, 8, 8)), "labels": [0, 1]}, "not a grey or colour image"),
        ({"images": IMAGES[:2], "labels": np.array([{}, {}])}, "plain numbers or text"),
        ({"images": IMAGES[:4], "labels": [[1, 1], [0, 1], [0, 0], [1, 0]]}, "--label column:0"),
    ],
)
def test_arrays_that_are_no_labelled_images_are_refused(tmp_path, arrays, message):
    with pytest.raises(InputError, match=message):
        load(write_files(tmp_path, {"a.npz": npz(**arrays)}) / "a.npz")


def test_two_datasets_in_one_folder_are_not_mixed(tmp_path):
    write_files(tmp_path, dict.fromkeys(["chest.npz", "skin.npz"], npz(images=IMAGES, labels=CLASSES)))
    with pytest.raises(InputError, match=r"chest\.npz, skin\.npz"):
        load(tmp_path)


def test_hugging_faces_shards_give_images_class_names_and_the_split(tmp_path):
    features = {"info": {"features": {"label": {"names": ["ant", "bee"], "_type": "ClassLabel"}}}}
    shards = {"train-00000-of-00002-1f": [0, 1], "train-00001-of-00002-a7": [1, 0], "test-00000-of-00001-c3": [1, -1]}
    for number, (shard, classes) in enumerate(shards.items()):
        images = [{"bytes": encoded(IMAGES[2 * number + row]), "path": None} for row in (0, 1)]
        table = pyarrow.table({"image": images, "label": classes}, metadata={"huggingface": json.dumps(features)})
        pyarrow.parquet.write_table(table, tmp_path / f"{shard}.parquet")
    dataset = load(tmp_path)
    assert list(labels(dataset).values()) == ["bee", "ant", "bee", "bee", "ant"]
    assert dataset.splits == (("test", *["train"] * 4),)
    assert list(reasons(dataset)) == ["test-00000-of-00001-c3/1"]


def test_compare_and_train_take_arrays_and_keep_them_once():
    table = compare(IMAGES, CLASSES, protocol="cv:2", **QUICK)
    assert compare(list(IMAGES), labels=list(CLASSES), protocol="cv:2", **QUICK).attrs["sweep"] == table.attrs["sweep"]
    assert train(IMAGES, CLASSES, **QUICK).labels.shape == (12,)
    [record] = saved.list_saved()
    assert list(labels(load(record.id)).values()) == list(map(str, CLASSES))


def test_groups_and_a_split_may_be_arrays_too():
    train(IMAGES, CLASSES, group=np.arange(12) // 4, split=["train"] * 8 + ["test"] * 4, **QUICK)
    dataset = load(saved.list_saved()[0].id)
    assert (dataset.groups, dataset.splits) == (tuple(np.arange(12) // 4), (("train",) * 8 + ("test",) * 4,))


@pytest.mark.parametrize(
    ("arguments", "message"),
    [((IMAGES,), "with its labels"), (("tiles", CLASSES), "label=RULE"), ((IMAGES, CLASSES[:3]), "12 images")],
)
def test_arrays_without_fitting_labels_are_refused(arguments, message):
    with pytest.raises(InputError, match=message):
        compare(*arguments)
    assert not saved.list_saved()
