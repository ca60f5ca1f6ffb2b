"""Copies that are known by their names alone."""

import pytest

from bossa_core.datasets.copies.names import named_copies

OTHERS = [f"cat/other{number}.jpg" for number in range(10)]
UUID = "1b9d6bcd-bbfd-4b2d-9b5d-ab8dfbbd4bed"


def sets(*names):
    names = [*names, *OTHERS]
    return named_copies(
        names, [next(label for label in ("dog", "black_rot", "cat") if label in name) for name in names]
    )


@pytest.mark.parametrize(
    "copy",
    [
        "cat/a7_jpg.rf.0123456789abcdef0123456789abcdef.jpg",
        "valid/cat/a7_JPG.rf.fedcba9876543210.jpg",
        f"cat/output/cat_original_a7.jpg_{UUID}.jpg",
        "cat/a7_aug3.jpg",
        "cat/a7_aug_12.png",
        "cat/augmented/a7_flip.jpg",
        "cat/a7-hflip.jpg",
        "cat/a7_rot90.jpg",
        "cat/a7_rotated_-15_flipLR.jpg",
        "cat/a7_270deg.jpg",
        "cat/aug_2_a7.jpg",
        "cat/a7 - Copy.jpg",
        "cat/a7 - Copy (2).jpg",
        "cat/a7 copy 2.jpg",
        "cat/Copy of a7.jpg",
        "cat/a7 (1).jpg",
        "cat/a7(2).jpg",
    ],
)
def test_a_marked_name_joins_its_source_in_its_own_class(copy):
    assert sets("cat/a7.jpg", copy, "dog/a7.jpg", "cat/a77.jpg") == [[0, 1]]


def test_keras_names_join_by_index_or_by_prefix():
    by_index = "cat/aug_0_8323.jpg", "cat/aug_0_112.jpg", "cat/aug_1_4410.jpg", "cat/aug_1_9021.jpg"
    assert sets(*by_index) == [[0, 1], [2, 3]]
    by_prefix = "cat/a.jpg", "cat/a_0_8323.jpg", "cat/a_0_112.jpg", "cat/b_0_4410.jpg", "cat/b_0_9021.jpg"
    assert sets(*by_prefix) == [[0, 1, 2], [3, 4]]


@pytest.mark.parametrize(
    "pattern",
    [
        "cat/holiday ({}).jpg",
        "cat/cat ({}).jpg",
        "cat/img_3_{}.jpg",
        "cat/img_3_100{}.jpg",
        "cat/img_crop_{}.jpg",
        "black_rot/leaf_rot_{}.jpg",
        "cat/carrot{}.jpg",
        "cat/aug_{}.jpg",
    ],
)
def test_running_numbers_are_no_copies(pattern):
    assert sets("cat/holiday.jpg", *map(pattern.format, range(1, 30))) == []


def test_equal_numbers_in_two_parts_are_two_pictures():
    assert sets("train/cat/1.jpg", "train/cat/1_flip.jpg", "test/cat/1.jpg") == [[0, 1]]


def test_a_few_cameras_with_random_file_numbers_are_no_keras_export():
    assert sets(*(f"cat/cam_{n % 3}_{1000 + 317 * n}.jpg" for n in range(24))) == []
