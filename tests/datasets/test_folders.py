import json
import os
import shutil
import sys
import time

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

from bossa_core.datasets import limits
from bossa_core.datasets.loader import load_dataset
from bossa_core.datasets.spec import DatasetSpec
from bossa_core.datasets.summary import summarise
from bossa_core.errors import Cancelled, InputError
from tests.support.sample_files import (
    encoded,
    images_named,
    labels,
    load,
    parts,
    picture,
    reasons,
    warning,
    write_files,
    zipped,
)

CLASS_NAMES = ["cat", "01", "NA", "猫", "café", "Ünï code", "=1+1", "a,b", "x.y", "train"]
SPELLINGS = {
    "train": ["train", "Training", "TRAIN_SET", "seg_train", "train2017", "Training Data"],
    "val": ["val", "Valid", "validation", "dev"],
    "test": ["test", "Testing", "test-images", "TEST"],
}
CLUTTER = {".DS_Store": b"\0", "Thumbs.db": b"\xd0\xcf", "notes.txt": b"hello", "README": b"hello", "._a.png": b"\0\5"}


@given(
    classes=st.lists(st.sampled_from(CLASS_NAMES), min_size=2, max_size=3, unique=True),
    spelling=st.none() | st.fixed_dictionaries({part: st.sampled_from(names) for part, names in SPELLINGS.items()}),
    wrapper=st.sampled_from(["", "data/", "My Photos/v2/"]),
    nesting=st.sampled_from(["", "2024/", "a/b/"]),
    as_zip=st.booleans(),
)
def test_any_layout_gives_the_classes_and_parts_that_it_was_built_from(
    tmp_path_factory, classes, spelling, wrapper, nesting, as_zip
):
    tops = {f"{name}/": part for part, name in spelling.items()} if spelling else {"": None}
    truth = {
        f"{top}{label}/{inner}": (label, part)
        for top, part in tops.items()
        for label in classes
        for inner in ("a.png", f"{nesting}b.PNG")
    }
    files = images_named(*(wrapper + name for name in truth))
    for folder in ("", wrapper, wrapper + next(iter(tops)) + classes[0] + "/", "__MACOSX/data/"):
        files |= {folder + name: content for name, content in CLUTTER.items()}
    root = tmp_path_factory.mktemp("layout")
    dataset = load(write_files(root, {"set.zip": zipped(files)}) / "set.zip" if as_zip else write_files(root, files))
    assert list(labels(dataset).items()) == [(name, truth[name][0]) for name in sorted(truth)]
    assert dataset.splits == ((tuple(truth[name][1] for name in sorted(truth)),) if spelling else ())
    assert not dataset.skipped


@pytest.mark.parametrize(
    "pattern",
    [
        "{label}/{part}/a.png",
        "{part}/{part}/{label}/a.png",
        "{part}/images/{label}/a.png",
        "cars_{part}/{label}/a.png",
        "{part} signs/{part} signs/{label}/a.png",
    ],
)
def test_other_places_for_the_parts(tmp_path, pattern):
    truth = {pattern.format(label=label, part=part): (label, part) for label in "xy" for part in ("train", "test")}
    dataset = load(write_files(tmp_path, images_named(*truth)))
    assert {name: (label, parts(dataset)[name]) for name, label in labels(dataset).items()} == truth


def test_classes_that_merely_mention_a_part_stay_classes(tmp_path):
    dataset = load(write_files(tmp_path, images_named("freight_train/2024/a.png", "test_tube/2024/a.png")))
    assert (dataset.classes, dataset.splits) == (["freight_train", "test_tube"], ())


@pytest.mark.parametrize(
    ("used", "skipped"),
    [
        (["data/x/a.png", "data/y/a.png"], ["misc/figure.png"]),
        (["x/a.png", "y/a.png"], ["again/x/a.png", "again/y/a.png"]),
        (["fold1/x/a.png", "fold1/y/a.png", "fold2/x/a.png", "fold2/y/a.png"], []),
        (["train/Fruit/x/a.png", "train/Fruit/y/a.png", "test/Fruit/x/a.png"], []),
        (["Leaves/x/a.png", "Leaves/y/a.png"], ["leaves/Leaves/x/a.png", "leaves/Leaves/y/a.png"]),
        (["Waste/Waste/x/a.png", "Waste/Waste/y/a.png"], ["waste/Waste/x/a.png", "waste/Waste/y/a.png"]),
        (["part_1/x/a.png", "part_2/y/a.png"], []),
        (["patient01/x/a.png", "patient01/y/a.png", "patient02/x/a.png"], []),
        (["x/2023/a.png", "x/2024/a.png", "y/2023/a.png", "y/2024/a.png"], []),
        (["x/40X/a.png", "x/100X/a.png", "y/40X/a.png", "y/100X/a.png"], []),
        (["x/front/a.png", "x/side/a.png", "y/front/a.png", "y/side/a.png"], []),
        (["x/day/a.png", "x/night/a.png", "y/day/a.png", "y/night/a.png"], []),
        (["x/clip1/a.png", "x/clip2/a.png", "y/clip1/a.png", "y/clip2/a.png"], []),
        (["images/x/a.png", "images/y/a.png"], ["segmentations/x/a.png", "segmentations/y/a.png"]),
        (["x/images/a.png", "y/images/a.png"], ["x/masks/a.png", "y/masks/a.png"]),
        (["x/x/a.png", "y/y/a.png"], ["x/x GT/a.png", "y/y GT/a.png"]),
        (["x/x (1).png", "y/a.jpg", "y/b_mask.png"], ["x/x (1)_mask.png", "x/x (1)_mask_1.png", "y/a_gt.png"]),
        (["x/a.png", "y/a.png"], ["unlabeled/a.png", "test/1.png", "images/a.png"]),
        (["train/x/a.png", "train/y/a.png"], ["test/unknown/a.png"]),
    ],
)
def test_folders_that_are_plainly_no_classes_never_become_classes(tmp_path, used, skipped):
    dataset = load(write_files(tmp_path, images_named(*used, *skipped)))
    assert labels(dataset) == {name: "x" if "x" in name.split("/") else "y" for name in used}
    assert set(reasons(dataset)) == set(skipped)


@pytest.mark.parametrize(
    "classes",
    [
        ["mask", "no_mask", "unknown"],
        ["control", "test"],
        ["Fan", "Folder", "Fork"],
        ["cat_images", "dog_images"],
        ["s1", "s2"],
        ["hat", "mask", "train"],
        ["cap", "frame", "label"],
        ["annotation", "figure", "table"],
    ],
)
def test_classes_that_only_sound_like_other_folders_stay_classes(tmp_path, classes):
    assert load(write_files(tmp_path, images_named(*(f"{name}/1.png" for name in classes)))).classes == classes


def test_folders_that_recur_with_other_files_are_nesting_and_the_other_reading_is_offered(tmp_path):
    write_files(tmp_path, images_named("x/web/a.png", "x/own/b.png", "y/web/c.png", "y/own/d.png"))
    dataset, other = load(tmp_path), load(tmp_path, label="folder:2")
    assert (dataset.classes, other.classes) == (["x", "y"], ["own", "web"])
    assert warning(dataset, "recur").endswith("folder:2: own, web.")
    assert not any("recur" in caution.fact for caution in other.cautions)


@pytest.mark.parametrize(
    ("classes", "inner"),
    [
        (["cat", "dog"], ["bing", "flickr", "google"]),
        (["cork", "wool"], [f"sample_{letter}" for letter in "abcdefgh"]),
        (["0", "1", "2"], ["own", "web"]),
        (["class1", "class2"], ["own", "web"]),
    ],
)
def test_a_few_folders_within_every_class_are_nesting(tmp_path, classes, inner):
    names = [f"{top}/{folder}/{top}{folder}.png" for top in classes for folder in inner]
    assert load(write_files(tmp_path, images_named(*names))).classes == classes


def test_a_folder_rule_takes_back_a_class_that_was_skipped_for_its_name(tmp_path):
    names = [f"{part}/{label}/a.png" for part in ("test", "train") for label in ("drawn", "ground_truth")]
    write_files(tmp_path, images_named(*names, "train/drawn/trimaps/a.png"))
    assert load(tmp_path).classes == ["drawn"]
    dataset = load(tmp_path, label="folder:2")
    assert parts(dataset) == {name: name.split("/")[0] for name in names}
    assert (dataset.classes, list(reasons(dataset))) == (["drawn", "ground_truth"], ["train/drawn/trimaps/a.png"])


def test_a_test_folder_that_repeats_the_classes_beside_it_is_the_test_part(tmp_path):
    dataset = load(write_files(tmp_path, images_named("x/a.png", "y/a.png", "test/x/a.png", "test/y/a.png")))
    assert (dataset.classes, dataset.splits) == (["x", "y"], (("test", "test", "train", "train"),))


def test_segmentation_masks_are_pointed_out_and_face_masks_are_not(tmp_path):
    names = ["x/a.png", "x/masks/a.png", "y/c.png", "y/b_mask.png", "with_mask/1_mask.png"]
    assert ": x/masks/a.png, y/b_mask.png." in warning(load(write_files(tmp_path, images_named(*names))), "masks")


def test_validation_stands_in_for_a_test_part_without_labels(tmp_path):
    names = ["train/x/a.png", "train/y/a.png", "val/x/a.png", "val/y/a.png", "test/1.png", "extra/x/a.png"]
    dataset = load(write_files(tmp_path, images_named(*names)))
    assert dataset.splits == (("train", "train", "test", "test"),)
    assert set(reasons(dataset)) == {"test/1.png", "extra/x/a.png"}
    assert warning(dataset, "validation part is the test part")


def test_a_training_part_alone_is_no_split(tmp_path):
    dataset = load(write_files(tmp_path, images_named("train/x/a.png", "train/y/a.png", "test/1.png")))
    assert (dataset.classes, dataset.splits) == (["x", "y"], ())
    assert warning(dataset, "no labelled test part")


@pytest.mark.parametrize(
    ("names", "message"),
    [(["a.png", "b.png"], "no class folders"), (["train/a.png", "test/b.png"], "no class folders"), ([], "no images")],
)
def test_folders_without_classes_are_refused(tmp_path, names, message):
    with pytest.raises(InputError, match=message):
        load(write_files(tmp_path, images_named(*names)))


def test_every_unusable_file_is_named_and_the_rest_load(tmp_path):
    files = images_named("x/good.png", "y/no_extension", "y/image.txt", "loose.png")
    files |= {"x/empty.jpg": b"", "x/cut.png": files["x/good.png"][:90], "x/paper.pdf": b"%PDF", "z/fake.jpg": b"text"}
    dataset = load(write_files(tmp_path, files))
    assert list(labels(dataset)) == ["x/good.png", "y/image.txt", "y/no_extension"]
    assert reasons(dataset) == {
        "loose.png": "it lies outside the class folders",
        "x/cut.png": "the PNG file is cut off or damaged",
        "x/empty.jpg": "the file is empty",
        "x/paper.pdf": "it is not an image or a video in a known format",
        "z/fake.jpg": "it is not an image or a video in a known format",
    }
    assert warning(dataset, "no readable file").endswith("z.")


def test_only_the_first_page_is_used_and_the_user_is_told(tmp_path):
    stack = encoded(picture(), "TIFF", save_all=True, append_images=[Image.fromarray(picture(1))])
    assert "x/stack.tif" in warning(load(write_files(tmp_path, {"x/stack.tif": stack})), "first page")


@pytest.mark.skipif(sys.platform != "linux", reason="needs links, pipes and names that are not Unicode")
def test_links_pipes_and_odd_names(tmp_path):
    root = write_files(tmp_path / "set", images_named("x/a.png", "cafe\u0301/a.png"))
    (root / "y").symlink_to(write_files(tmp_path / "elsewhere", images_named("b.png")))
    (root / "x/loop").symlink_to(root)
    (root / "x/broken.png").symlink_to("nowhere")
    os.mkfifo(root / "x/pipe.png")
    (root / os.fsdecode(b"x/\xe9.png")).write_bytes(encoded(picture()))
    dataset = load(root)
    assert dataset.classes == ["café", "x", "y"]
    assert set(reasons(dataset)) == {"x/broken.png", "x/loop/", "x/pipe.png"}
    assert json.loads(json.dumps(list(labels(dataset)), ensure_ascii=False).encode())[1] == "x/\\udce9.png"


def test_classes_can_be_chosen(tmp_path):
    write_files(tmp_path, images_named("Cat/a.png", "dog/a.png", "fox/a.png"))
    dataset = load(tmp_path, classes=("cat", "fox"))
    assert (dataset.classes, dataset.all_classes) == (["Cat", "fox"], ("Cat", "dog", "fox"))
    with pytest.raises(InputError, match=r"no class 'owl'.*Cat, dog, fox"):
        load(tmp_path, classes=("owl",))


def test_a_pasted_path_works_and_a_wrong_one_is_named(tmp_path):
    write_files(tmp_path / "my set", {**images_named("x/a.png"), "book.xlsx": b"PK", "set.tar": b""})
    assert load(f' "{tmp_path / "my set"}/" ').name == "my set"
    for source, message in [
        ("typo", "no dataset, folder or file"),
        ("book.xlsx", "as a workbook"),
        ("set.tar", "unpack"),
    ]:
        with pytest.raises(InputError, match=message):
            load(tmp_path / "my set" / source)


def test_too_many_files_are_refused(tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "MAX_FILES", 3)
    with pytest.raises(InputError, match="more than 3 files"):
        load(write_files(tmp_path, images_named("x/a.png", "x/b.png", "y/a.png", "y/b.png")))


def files_read(source):
    totals = [0]
    load_dataset(DatasetSpec(source=str(source)), lambda stage, done, total: totals.append(total))
    return totals[-1]


def test_only_edited_files_are_read_again(tmp_path, home):
    write_files(tmp_path, images_named("x/a.png", "x/b.png", "y/a.png"))
    time.sleep(0.05)  # Until the scan trusts the files' times.
    assert [files_read(tmp_path), files_read(tmp_path)] == [3, 0]
    before = load(tmp_path)
    write_files(tmp_path, {"x/b.png": encoded(picture())})
    assert files_read(tmp_path) == 1
    after = load(tmp_path)
    assert [old == new for old, new in zip(before.images, after.images, strict=True)] == [True, False, True]
    for entry in home.rglob("*.val"):
        entry.write_bytes(b"damaged")
    assert load(tmp_path) == after


def test_loading_can_be_cancelled(tmp_path):
    def cancel(stage, done, total):
        raise Cancelled

    with pytest.raises(Cancelled):
        load_dataset(DatasetSpec(source=str(write_files(tmp_path, images_named("x/a.png")))), cancel)


def test_a_copy_elsewhere_has_the_same_names_and_digests(tmp_path):
    first = write_files(tmp_path / "first", images_named("x/a.png", "y/a.png"))
    copies = [load(first), load(shutil.copytree(first, tmp_path / "second"))]
    assert len({tuple((image.name, image.digest) for image in copy.images) for copy in copies}) == 1


def test_the_summary(tmp_path):
    files = images_named("train/x/a.png", "train/x/b.png", "train/y/a.png", "test/x/a.png")
    files |= {"test/y/large.png": encoded(np.zeros((30, 2000), np.uint8)), "test/y/empty.png": b""}
    summary = json.loads(json.dumps(summarise(load(write_files(tmp_path, files)), 1280)))
    assert (summary["items"], summary["groups"], summary["classes"]) == (5, 5, {"x": 3, "y": 2})
    assert summary["splits"] == [{"train": 3, "val": 0, "test": 2, "unused": 0}]
    assert summary["sizes"]["width"] == {"min": 16, "median": 16, "max": 2000}
    assert summary["majority"] == {"label": "x", "accuracy": 0.6}
    assert summary["skipped"] == [{"path": "test/y/empty.png", "reason": "the file is empty"}]
    assert summary["shrunk"] == 1
    assert "1 image to a longest side of 1280 px" in summary["warnings"][-1]


def test_real_folders(real_data):
    assert summarise(load(real_data / "xray"), 1280)["classes"] == {"hand": 400, "hip": 173, "leg": 400, "shoulder": 87}
    flowers = summarise(load(real_data / "flowers17_split1.csv"), 1280)
    assert flowers["splits"] == [{"train": 680, "val": 340, "test": 340, "unused": 0}]
    assert (flowers["shrunk"], flowers["skipped"]) == (0, [])
