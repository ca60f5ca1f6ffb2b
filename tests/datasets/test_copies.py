from pathlib import Path

import cv2
import numpy as np
import pytest
from skimage import data

from benchmarks.copies import EDITS, jpeg
from bossa_core.datasets.copies.alignment import aligned_pairs, landmarks
from bossa_core.datasets.copies.fingerprints import FINGERPRINT, fingerprint, fingerprint_of_file
from bossa_core.datasets.copies.groups import copy_groups
from bossa_core.errors import InputError

ALIGNED = [kind for kind in EDITS if kind not in ("cropped", "tilted")]


@pytest.fixture(scope="module")
def photographs():
    """Sixteen pictures with no pixel in common, of sizes that no JPEG reduction divides."""
    sources = data.astronaut(), data.coffee(), data.chelsea(), cv2.cvtColor(data.camera(), cv2.COLOR_GRAY2RGB)
    halves = [half for source in sources for half in np.array_split(source, 2)]
    return [np.ascontiguousarray(part[1:, 1:]) for half in halves for part in np.array_split(half, 2, axis=1)]


def saved(pixels):
    return fingerprint_of_file(jpeg(pixels).tobytes())


def shrunk(pixels, side):
    return cv2.resize(pixels, (side, side), interpolation=cv2.INTER_AREA)


def grey_landmarks(pixels):
    return landmarks(cv2.imdecode(jpeg(pixels), cv2.IMREAD_GRAYSCALE))


def triangle(colour):
    return cv2.fillPoly(np.full((64, 64, 3), 255, np.uint8), [np.array([(10, 50), (55, 45), (25, 12)])], colour)


def textures(count, side, random):
    """Smooth random fields of unit deviation."""
    fields = [cv2.GaussianBlur(random.standard_normal((side, side)), (0, 0), side / 40) for _ in range(count)]
    return [field / field.std() for field in fields]


@pytest.mark.parametrize("side", [None, 64, 28])
@pytest.mark.parametrize("kind", ALIGNED)
def test_a_copy_joins_its_original_and_nothing_else(photographs, kind, side):
    random = np.random.default_rng(0)
    originals = [shrunk(pixels, side) if side else pixels for pixels in photographs]
    groups = copy_groups([saved(pixels) for pixels in originals + [EDITS[kind](each, random) for each in originals]])
    assert all(group == [group[0], group[0] + 16] for group in groups)
    assert len(groups) >= (16 if side is None else 15)


def test_a_reduced_jpeg_matches_its_pixels_and_its_png(photographs):
    pixels = cv2.resize(photographs[0], (1003, 801))
    files = [cv2.imencode(suffix, pixels[..., ::-1])[1].tobytes() for suffix in (".jpg", ".png")]
    fingerprints = [fingerprint(pixels), *map(fingerprint_of_file, files)]
    assert {len(record) for record in fingerprints} == {FINGERPRINT.itemsize}
    assert copy_groups(fingerprints) == [[0, 1, 2]]


def test_many_copies_of_each_picture_form_one_group(photographs):
    random = np.random.default_rng(1)
    pictures = [shrunk(pixels, 96) for pixels in photographs[:4]]
    fingerprints = [saved(EDITS[kind](pixels, random)) for pixels in pictures for kind in ALIGNED * 5]
    assert copy_groups(fingerprints) == np.arange(160).reshape(4, 40).tolist()


def test_copies_are_found_among_more_images_than_one_leaf_holds_in_any_order():
    random = np.random.default_rng(2)
    pictures = [128 + 40 * field for field in textures(1100, 48, random)]
    pictures += [np.rot90(pixels) + random.normal(0, 8, pixels.shape) for pixels in pictures[:100]]
    fingerprints = [saved(pixels) for pixels in pictures]
    expected = [[place, 1100 + place] for place in range(100)]
    assert copy_groups(fingerprints) == expected
    order = random.permutation(len(fingerprints))
    assert sorted(sorted(order[group]) for group in copy_groups([fingerprints[place] for place in order])) == expected


def test_look_alikes_that_differ_in_faint_texture_stay_apart():
    cell = np.zeros((120, 120))
    cv2.circle(cell, (60, 60), 72, 180, -1)
    cell[[29, 30, 59, 60, 89, 90]] = 40
    cells = [cell + 2 * field for field in textures(200, 120, np.random.default_rng(3))]
    assert copy_groups([saved(pixels) for pixels in [*cells, cells[7][::-1]]]) == [[7, 200]]


def test_a_chain_of_small_steps_does_not_become_one_group():
    fields = textures(6, 64, np.random.default_rng(4))
    steps = np.linspace(0, np.pi / 2, 20, endpoint=False)
    frames = [np.cos(step) * fields[n] + np.sin(step) * fields[n + 1] for n in range(5) for step in steps]
    groups = copy_groups([saved(128 + 35 * frame) for frame in frames])
    assert groups
    # Frames that lie twenty steps apart have nothing in common.
    assert max(group[-1] - group[0] for group in groups) < 20


def test_one_shape_in_other_colours_is_no_copy():
    colours = [(220, 0, 0), (0, 160, 0), (0, 0, 220), (230, 200, 0), (0, 0, 0)]
    pictures = [*map(triangle, colours), np.rot90(triangle((220, 0, 0))).copy()]
    assert copy_groups([fingerprint(pixels) for pixels in pictures]) == [[0, 5]]


def test_a_mark_on_a_shared_ground_tells_pictures_apart(photographs):
    marked = [cv2.circle(photographs[0].copy(), (x, 90), 12, (0, 0, 0), -1) for x in (20, 190)]
    assert copy_groups([saved(pixels) for pixels in marked]) == []


def test_blank_and_tiny_images_are_nobody_s_copies():
    shapes = [(1, 1), (1, 900), (40, 40), (40, 40), (300, 200)]
    blanks = [np.full(shape, level, np.uint8) for shape in shapes for level in (0, 128, 255)]
    assert copy_groups([fingerprint(pixels) for pixels in blanks]) == copy_groups([]) == []
    assert aligned_pairs([landmarks(pixels) for pixels in blanks]) == aligned_pairs([]) == []


def test_a_file_that_is_no_image_is_refused():
    with pytest.raises(InputError, match="not an image"):
        fingerprint_of_file(b"label,path\n")


@pytest.mark.parametrize("kinds", [["cropped"], ["tilted"], ["tilted", "cropped", "mirrored", "brightened"]])
def test_the_audit_aligns_a_copy_with_its_original(photographs, kinds):
    random, copies = np.random.default_rng(5), photographs
    for kind in kinds:
        copies = [EDITS[kind](pixels, random) for pixels in copies]
    pairs = aligned_pairs([grey_landmarks(pixels) for pixels in photographs + copies])
    assert all(pair.second == pair.first + 16 for pair in pairs)
    assert len(pairs) >= 14
    assert [pair.similarity for pair in pairs] == sorted((pair.similarity for pair in pairs), reverse=True)


def test_the_audit_ignores_a_shared_label_and_the_order_of_images(photographs):
    pictures = [shrunk(pixels, 160) for pixels in photographs]
    for pixels in pictures:
        pixels[10:70, 10:70] = shrunk(data.coins(), 60)[..., None]
    images = [grey_landmarks(pixels) for pixels in [*pictures, pictures[3][8:-8, 8:-8]]]
    [pair] = aligned_pairs(images)
    assert pair[:2] == (3, 16)
    assert aligned_pairs(images[::-1]) == [(0, 13, pair.similarity)]


@pytest.mark.parametrize(("folder", "pairs"), [("flowers17", 69), ("xray", 0)])
def test_real_datasets_keep_their_distinct_images_apart(real_data, folder, pairs):
    groups = copy_groups([fingerprint_of_file(file.read_bytes()) for file in (real_data / folder).glob("*/*.jpg")])
    assert [len(group) for group in groups] == [2] * pairs


def test_solar_cells_stay_apart():
    """Needs `pip install elpv-dataset`, whose licence keeps it out of the test extra."""
    cells = sorted(Path(pytest.importorskip("elpv_dataset").__path__[0]).glob("data/images/*.png"))
    groups = copy_groups([fingerprint_of_file(file.read_bytes()) for file in cells])
    assert len(cells) == 2624
    assert sum(len(group) - 1 for group in groups) <= 0.2 * len(cells)
