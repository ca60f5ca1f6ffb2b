"""Patients, found by default in folders, names and DICOM headers."""

import pytest

from bossa_core.datasets.patients import patients_in_paths
from bossa_core.datasets.summary import summarise
from tests.support.sample_files import dicom, images_named, load, picture, warning, write_files


def group_count(pattern, groups, files=3):
    """The patients found. `g` counts them through both classes `c`, `r` within each, and `n` counts the files."""
    rows = [(c, k * groups + r, r + 1, f) for k, c in enumerate("ab") for r in range(groups) for f in range(files)]
    names = [pattern.format(c=c, g=g, r=r, f=f, n=n, w="uvwxyz"[r % 6]) for n, (c, g, r, f) in enumerate(rows)]
    found = patients_in_paths(names, [row[0] for row in rows])
    return len(set(found[0].keys)) if found else 0


@pytest.mark.parametrize(
    ("pattern", "groups", "expected"),
    [
        ("{c}/SOB_14-{g}/{f}0X/{n}.png", 8, 16),
        ("{c}/SOB/type{w}/{n}.png", 2, 0),
        ("{c}/SOB/adenosis/14-{g}/40X/{n}.png", 8, 16),
        ("train/{c}/{c}{w}/{f}.png", 6, 12),
        ("{c}/A{g}/{f}.png", 3, 6),
        ("{c}/{r}/{f}.png", 6, 12),
        ("{c}/S00{r}/{f}.png", 6, 6),
        ("88{g}/{c}/{f}.png", 10, 20),
        ("{c}/patient{g}_slice{f}.png", 2, 4),
        ("{c}/IMG_Subject-0{g}_{f}.png", 4, 8),
        ("{c}/leftPatientID{g}_{f}.png", 4, 8),
        ("{c}/sub-{g}_T{f}.png", 4, 8),
        ("{c}/case_{g}_{f}.png", 4, 8),
        ("{c}/P_000{g}_{f}.png", 6, 12),
        ("{c}/person{r}_{f}.png", 4, 4),
        ("train/patient{g}/study{f}/view1.jpg", 4, 8),
        ("{c}/site{w}/patient{g}_{f}.png", 6, 12),
        ("{c}/Patient ({g}) {f}.png", 4, 8),
        ("{c}/ID0{g}_{f}.png", 6, 12),
        ("{c}/S0{g}_001_{f}.png", 6, 12),
        ("{c}/UID_H{g}_{f}_1.bmp", 4, 8),
        ("{c}/blk-{n}-TCGA-AA-35{g:02}-01Z-00-DX1.png", 4, 8),
        ("{c}/OAS1_00{g:02}_MR1_mpr-1_10{f}.jpg", 4, 8),
        ("{c}/ADNI_002_S_00{g:02}_MR_{f}.png", 4, 8),
        ("{c}/LIDC-IDRI-00{g:02}_{f}.png", 4, 8),
        ("{c}/SOB_B_A-14-225{g}AB-40-00{f}.png", 4, 8),
        ("{c}/88{g}_idx5_x{f}1_y{n}_class0.png", 4, 8),
        ("{c}/CNV-700{g}-{f}.jpeg", 4, 8),
        ("{c}/{f}/{g}_left.jpeg", 4, 8),
    ],
)
def test_patients_are_found_in_paths(pattern, groups, expected):
    assert group_count(pattern, groups) == expected


@pytest.mark.parametrize(
    ("pattern", "groups"),
    [
        ("{c}/{w}/{n}.png", 4),
        ("{c}/201{r}/{n}.png", 8),
        ("{c}/batch_{g}/{n}.png", 8),
        ("{c}/{r}00X/{n}.png", 5),
        ("{c}/{n}/image.png", 8),
        ("images_{g}/images/{n}.png", 6),
        ("{c}/img_{g}_{f}.png", 8),
        ("{c}/case{r}{f}.png", 8),
        ("{c}/patient{n}.png", 8),
        ("{c}/P101{n}.JPG", 8),
        ("{c}/suitcase{g}_{f}.png", 8),
        ("{c}/patch{g}_{f}.png", 8),
        ("{c}/crop{g}_{f}.png", 8),
        ("{c}/report{f}_p{r}.png", 8),
        ("{c}/scan{f}_s{r}.png", 8),
        ("{c}/scene{n}_sub{f}.png", 8),
        ("{c}/font{n}_pt1{f}.png", 8),
        ("{c}/id{n}.png", 8),
        ("{c}/S2A_{n}.png", 8),
        ("{c}/1{g:02}CANON/IMG_{n}.JPG", 6),
    ],
)
def test_a_few_folders_and_running_numbers_are_no_patients(pattern, groups):
    assert group_count(pattern, groups) == 0


def test_a_camera_s_counter_that_repeats_once_is_no_patient():
    names = [f"{c}/trip/P101{n:04}.JPG" for c in "ab" for n in range(20)] + ["a/home/P1010001.JPG"]
    assert patients_in_paths(names, [name[0] for name in names]) == []


@pytest.mark.parametrize("folders", ["front back left right top", "Jan Feb March April May"])
def test_many_views_or_months_are_no_patients(folders):
    names = [f"{c}/{folder}/{n}.png" for c in "ab" for folder in folders.split() for n in "12"]
    assert patients_in_paths(names, [name[0] for name in names]) == []


def test_a_class_that_is_a_subject_is_not_its_own_group():
    labels = ["subject01", "subject02"] * 5
    assert patients_in_paths([f"{label}/{n}.png" for n, label in enumerate(labels)], labels) == []


def test_the_guess_is_stated_with_an_example_and_can_be_overruled(tmp_path):
    names = [f"{'xy'[patient % 2]}/Z{patient}7/{n}.png" for patient in range(10) for n in range(2)]
    dataset = load(write_files(tmp_path, images_named(*names)))
    assert summarise(dataset, 1280)["grouping"] == {
        "rule": "the folders below each class and by near copies",
        "example": "x/Z07/0.png goes with x/Z07/1.png",
    }
    assert warning(dataset, "Patients or cases").endswith("x/…/0.png goes with x/…/1.png.")
    assert [len(set(load(tmp_path, group=rule).groups)) for rule in ("auto", "none")] == [10, 20]


def scans(root, patients, studies):
    headers = enumerate(zip(patients, studies, strict=True))
    files = {
        f"x/site{n // 2}_{n}.dcm": dicom(picture(n), "RGB", 8, PatientID=patient, StudyInstanceUID=f"1.2.{study}")
        for n, (patient, study) in headers
    }
    return write_files(root, files)


@pytest.mark.parametrize(
    ("patients", "studies", "groups"),
    [
        ("AABB", "1234", (0, 0, 1, 1)),
        ([""] * 4, "1212", (0, 1, 0, 1)),
        ("KKKK", "1212", (0, 1, 0, 1)),
        (["A", "A", "ANONYMOUS", "ANONYMOUS"], "1234", (0, 0, 1, 2)),
        (["ANONYMOUS"] * 4, "1111", (0, 1, 2, 3)),
    ],
)
def test_the_study_stands_in_for_an_empty_or_constant_patient(tmp_path, patients, studies, groups):
    assert load(scans(tmp_path, patients, studies)).groups == groups


def test_a_chosen_rule_adds_to_the_dicom_patient_and_none_drops_it(tmp_path):
    scans(tmp_path, "ABBCDE", "123456")
    assert load(tmp_path, group=r"pattern:site\d").groups == (0, 0, 0, 0, 1, 1)
    assert load(tmp_path, group="none").groups == tuple(range(6))
