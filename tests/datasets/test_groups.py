"""Groups, and the warnings about whatever would make scores misleading."""

import itertools

import pytest
from hypothesis import given
from hypothesis import strategies as st

from bossa_core.datasets.grouping import number_groups
from bossa_core.datasets.summary import summarise
from bossa_core.errors import InputError
from tests.support.sample_files import dicom, images_named, load, parts, picture, warning, write_files

NAMES = ["x/ann/p1_left.png", "x/ann/p2_left.png", "x/bob/p1_right.png", "y/ann/p3_left.png", "y/other.png"]


@given(st.lists(st.sets(st.integers(0, 12), max_size=2), max_size=12))
def test_groups_are_the_connected_items(links):
    expected = list(range(len(links)))
    for _ in links:
        for first, second in itertools.permutations(range(len(links)), 2):
            if links[first] & links[second]:
                expected[first] = min(expected[first], expected[second])
    assert number_groups(links) == [sorted(set(expected)).index(group) for group in expected]


@pytest.mark.parametrize(
    ("rule", "groups"),
    [
        ("auto", (0, 1, 2, 3, 4)),
        ("folder:2", (0, 0, 1, 0, 2)),
        ("folder:-1", (0, 0, 1, 0, 2)),
        (r"pattern:^p(\d+)_\w+", (0, 1, 0, 2, 3)),
        ("pattern:left|right", (0, 0, 1, 0, 2)),
        ("pattern:/(ann|bob)/", (0, 0, 1, 0, 2)),
    ],
)
def test_group_rules(tmp_path, rule, groups):
    assert load(write_files(tmp_path, images_named(*NAMES)), group=rule).groups == groups


@pytest.mark.parametrize(
    ("rule", "message"),
    [
        ("patient", "Use auto, none"),
        ("folder:0", "folder:1"),
        ("folder:9", "fits none"),
        ("pattern:(", "not a regular expression"),
        ("pattern:zzz", "fits none"),
        ("column:site", "Only a manifest"),
    ],
)
def test_rules_that_cannot_work_are_refused(tmp_path, rule, message):
    with pytest.raises(InputError, match=message):
        load(write_files(tmp_path, images_named(*NAMES)), group=rule)


def test_doubtful_rules_are_pointed_out(tmp_path):
    write_files(tmp_path, images_named(*NAMES))
    assert "y/other.png" in warning(load(tmp_path, group="folder:2"), "No group was found for 1 file")
    assert warning(load(tmp_path, group="folder:1"), "single group").endswith("x, y.")


@pytest.mark.parametrize("rule", ["auto", "none"])
def test_duplicates_share_a_group_and_are_named(tmp_path, rule):
    files = images_named("train/x/a.png", "train/y/b.png", "test/x/c.png")
    dataset = load(write_files(tmp_path, {**files, "test/y/copy.png": files["train/x/a.png"]}), group=rule)
    assert dataset.groups == (0, 1, 1, 2)
    assert dataset.splits == (("test", "test", "train", "train"),)
    for words in ("same content", "different labels", "across the given split"):
        assert "test/y/copy.png = train/x/a.png" in warning(dataset, words)


def test_class_warnings(tmp_path):
    names = [f"train/big/{number}.png" for number in range(12)] + ["train/small/a.png", "test/ big/a.png"]
    dataset = load(write_files(tmp_path, images_named(*names)))
    assert "small (1)" in warning(dataset, "Tiny classes")
    assert "big scores 86%" in warning(dataset, "very unequal")
    assert " big / big" in warning(dataset, "letter case or spaces")
    assert warning(dataset, "no test items").endswith("big, small.")
    assert warning(load(tmp_path, classes=("big",)), "only one class")


def test_a_sound_dataset_gets_no_warning(tmp_path):
    names = [f"{label}/{number}.png" for label in "xy" for number in range(10)]
    assert load(write_files(tmp_path, images_named(*names))).cautions == ()


def test_the_dicom_patient_is_the_group_and_is_never_shown_or_stored(tmp_path, home):
    patients = {"train/x/1": "SECRET-A", "train/x/2": "SECRET-B", "train/y/3": "SECRET-A", "test/y/4": "SECRET-B"}
    files = {name: dicom(picture(int(name[-1]))[..., 0].copy(), bits=8, PatientID=id) for name, id in patients.items()}
    dataset = load(write_files(tmp_path, files))
    assert dataset.groups == (0, 1, 0, 1)
    assert warning(dataset, "cuts across 1 group")
    assert "SECRET" not in f"{dataset} {summarise(dataset, 1280)}"
    assert not any(b"SECRET" in file.read_bytes() for file in home.rglob("*") if file.is_file())
    assert warning(load(tmp_path, group="none"), "mixes patients")


def test_a_dicom_patient_id_in_a_file_name_is_masked_in_warnings(tmp_path):
    content = dicom(picture(), "RGB", 8, PatientID="AB-123")
    dataset = load(write_files(tmp_path, {"x/AB-123_left.dcm": content, "y/AB-123/copy.dcm": content}))
    assert "x/…_left.dcm = y/…/copy.dcm" in warning(dataset, "same content")


@pytest.fixture
def mura(tmp_path):
    partitions = [
        "train/XR_ELBOW/patient00001/study1_negative",
        "train/XR_ELBOW/patient00001/study2_positive",
        "train/XR_HAND/patient00001/study1_positive",
        "train/XR_HAND/patient00002/study1_negative",
        "train/XR_WRIST/patient00003/study1_negative",
        "valid/XR_ELBOW/patient11185/study1_positive",
        "valid/XR_HAND/patient11186/study1_negative",
    ]
    files = images_named(*(f"{partition}/image1.png" for partition in partitions))
    files |= {f"{partition}/._image1.png": b"\0\5\26\7" for partition in partitions}
    files["train_image_paths.csv"] = "".join(f"MURA-v1.1/{partition}/image1.png\n" for partition in partitions)
    return write_files(tmp_path / "MURA-v1.1", files)


def test_mura_is_read_in_place(mura):
    dataset = load(mura)
    assert [image.label for image in dataset.images] == ["elbow", "elbow", "hand", "hand", "wrist", "elbow", "hand"]
    assert dataset.groups == (0, 0, 0, 1, 2, 3, 4)
    assert list(parts(dataset).values()) == ["train"] * 5 + ["test"] * 2
    assert not dataset.skipped
    assert load(mura.parent).images == dataset.images
    assert load(mura / "train").groups == (0, 0, 0, 1, 2)
    assert load(mura, classes=("XR_ELBOW", "Hand")).classes == ["elbow", "hand"]


def test_mura_by_image_says_that_it_mixes_patients(mura):
    dataset = load(mura, group="none")
    assert (dataset.groups, dataset.splits) == (tuple(range(7)), ())
    assert warning(dataset, "mixes patients")


def test_warnings_do_not_reveal_a_patient_through_a_file_name(mura):
    partition = mura / "train/XR_HAND/patient00002/study1_negative"
    (partition / "image2.png").write_bytes((partition / "image1.png").read_bytes())
    assert "train/XR_HAND/…/study1_negative/image2.png" in warning(load(mura), "same content")
