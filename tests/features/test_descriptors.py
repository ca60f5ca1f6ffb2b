"""Each descriptor against a slow, literal version of its definition."""

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from skimage import color, data

from bossa_core.features import local_colour
from bossa_core.features.registry import DESCRIPTORS
from tests.support.engine import describe

RGB = np.ascontiguousarray(data.astronaut()[90:133, 180:230])
GREY = cv2.cvtColor(RGB, cv2.COLOR_RGB2GRAY)
HAND_MADE = [name for name, entry in DESCRIPTORS.items() if not entry.source]


def unit(vector):
    return vector / (np.linalg.norm(vector) + 1e-9)


def windowed_cells(planes, top, left, step):
    """Shape (4, 4, bins): triangular votes around each cell's centre, times the cell's mean Gaussian weight."""
    planes, reach = np.pad(planes, ((step, step), (step, step), (0, 0)), mode="edge"), np.arange(1 - step, step)
    triangle = 1 - np.abs(reach) / step
    window = [np.exp(-0.5 * ((reach + (cell - 1.5) * step) / (2 * step)) ** 2).mean() for cell in range(4)]
    cells = np.empty((4, 4, planes.shape[2]))
    for i, j in np.ndindex(4, 4):
        patch = planes[np.ix_(top + (i + 1) * step + reach, left + (j + 1) * step + reach)]
        cells[i, j] = window[i] * window[j] * np.einsum("y,x,yxb->b", triangle, triangle, patch)
    return cells


def corners(shape, step):
    return [(y, x) for y in range(0, shape[0] - 3 * step, step) for x in range(0, shape[1] - 3 * step, step)]


def literal_sift(image, step):
    size = 2 * -(-step // 2) + 1
    dy, dx = np.gradient(cv2.GaussianBlur(image.astype(float), (size, size), step / 6))
    gap = np.abs((np.arctan2(dy, dx)[..., None] / (np.pi / 4) - np.arange(8) + 4) % 8 - 4)
    planes = np.hypot(dx, dy)[..., None] * np.maximum(1 - gap, 0)
    cells = [windowed_cells(planes, *corner, step).ravel() for corner in corners(image.shape, step)]
    return np.array([unit(np.minimum(unit(each), 0.2)) for each in cells])


def assert_rounds_to(found, expected):
    np.testing.assert_allclose(found, np.clip(expected, 0, 127), atol=0.75)


@pytest.mark.parametrize("step", [3, 4, 6, 8])
def test_sift(step):
    assert_rounds_to(describe(GREY, "sift", step).values, 256 * literal_sift(GREY, step))


def test_sift_agrees_with_vlfeat(vlfeat):
    image = data.camera()[:301, :400].copy()
    ours, theirs = describe(image, "sift").values, vlfeat.dense_sift(image, 6)
    assert ours.shape == theirs.shape
    theirs = np.minimum(256 * theirs, 127)
    assert np.abs(ours - theirs).mean() < 0.5
    assert min(unit(a.astype(float)) @ unit(b) for a, b in zip(ours, theirs, strict=True)) > 0.995


def test_rootsift():
    sift = literal_sift(GREY, 6)
    assert_rounds_to(describe(GREY, "rootsift").values, 256 * np.sqrt(sift / sift.sum(axis=1, keepdims=True)))


def test_huesift():
    red, green, blue = RGB.astype(float).transpose(2, 0, 1)
    first, second = (red - green) / 2**0.5, (red + green - 2 * blue) / 6**0.5
    hue = (np.arctan2(first, second) % (2 * np.pi) / (2 * np.pi) * 37).astype(int)
    planes = np.hypot(first, second)[..., None] * (hue[..., None] == np.arange(37))
    hues = [0.6 * unit(windowed_cells(planes, *corner, 6).sum(axis=(0, 1))) for corner in corners(RGB.shape, 6)]
    assert_rounds_to(describe(RGB, "huesift").values, 210 * np.hstack([literal_sift(GREY, 6), hues]))


def test_a_grey_image_has_no_hue():
    assert not describe(np.dstack([GREY] * 3), "huesift").values[:, 128:].any()
    assert not describe(np.dstack([GREY] * 3), "opponentsift").values[:, :256].any()


def test_opponentsift():
    red, green, blue = RGB.astype(float).transpose(2, 0, 1)
    channels = red - green, red + green - 2 * blue, red + green + blue
    assert_rounds_to(
        describe(RGB, "opponentsift").values, 256 * np.hstack([literal_sift(each, 6) for each in channels])
    )


def test_local_colour_agrees_with_scikit_image():
    lab = color.rgb2lab(RGB[:12, 4:16]) * [2.55, 1, 1] + [0, 128, 128]
    cells = lab.reshape(3, 4, 3, 4, 3)
    means = cells.mean(axis=(1, 3)) * local_colour.MEAN_GAIN + local_colour.MEAN_OFFSET
    expected = np.dstack([means, cells.std(axis=(1, 3)) * local_colour.DEVIATION_GAIN]).ravel()
    np.testing.assert_allclose(describe(RGB, "colour").values[1], expected, atol=1.2)


def literal_surf(image, y, x, scale):
    padded, half, sums = np.pad(image.astype(float), 80, mode="edge"), round(scale), np.zeros((4, 4, 4))
    for i, j in np.ndindex(20, 20):
        row, column = 80 + y + round((i - 9.5) * scale), 80 + x + round((j - 9.5) * scale)
        box = padded[row - half : row + half, column - half : column + half]
        dx, dy = box[:, half:].sum() - box[:, :half].sum(), box[half:].sum() - box[:half].sum()
        weight = np.exp(-((i - 9.5) ** 2 + (j - 9.5) ** 2) / (2 * 3.3**2))
        sums[j // 5, i // 5] += weight * np.array([dx, dy, abs(dx), abs(dy)])
    return 127 * unit(sums.ravel()) + np.tile([64, 64, 0, 0], 16)


@pytest.mark.parametrize(("height", "width", "count"), [(15, 12, 8), (30, 41, 80)])
def test_surf_down_to_the_images_of_level_five(height, width, count):
    image = GREY[:height, :width].copy()
    points = [(y, x, s) for s in (1.6, 3.2, 4.8, 6.4) for y in range(4, height, 8) for x in range(4, width, 8)]
    assert len(points) == count
    assert_rounds_to(describe(image, "surf").values, [literal_surf(image, *point) for point in points])


def test_surf_where_the_integral_image_passes_32_bits():
    image = np.full((3100, 3100), 255, np.uint8)
    image[-43:, -50:] = GREY
    assert_rounds_to(describe(image, "surf", 62).values[-1], literal_surf(image[-200:, -200:], 169, 169, 6.4))


def test_keypoint_sift_is_opencvs():
    keypoints, values = cv2.SIFT.create().detectAndCompute(data.coins(), None)
    found = describe(data.coins(), "keypoint-sift")
    assert_rounds_to(found.values, values / 2)
    np.testing.assert_allclose(found.positions[0] * data.coins().shape - 0.5, keypoints[0].pt[::-1], atol=0.01)


def test_further_scales_add_the_descriptors_of_smaller_copies():
    image = data.camera()[:128, :128].copy()
    half = describe(cv2.resize(image, (64, 64), interpolation=cv2.INTER_AREA), "sift").values
    values = describe(image, "sift", scales=3).values
    assert len(values) == 19**2 + 13**2 + 8**2
    np.testing.assert_array_equal(values[-len(half) :], half)


@given(st.sampled_from(HAND_MADE), st.integers(1, 45), st.integers(1, 45), st.booleans())
def test_any_size_gives_well_formed_descriptors_and_blank_gives_none(name, height, width, blank):
    entry = DESCRIPTORS[name]
    image = np.random.default_rng(1).integers(
        1 if blank else 256, size=(height, width, 3)[: 2 + entry.colour], dtype=np.uint8
    )
    values, positions = describe(image, name)
    assert values.shape == (0 if blank else len(positions), entry.length)
    assert values.max(initial=0) <= 127
    assert ((positions > 0) & (positions < 1)).all()
