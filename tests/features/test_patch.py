"""Pixel patches, and the number of descriptors that planning expects."""

import numpy as np
import pytest
from skimage import data

from bossa_core.features.extractor import Extractor
from bossa_core.features.patch import pixel_patches
from bossa_core.features.registry import DESCRIPTORS


@pytest.mark.parametrize("side", [3, 5, 8])
def test_a_patch_holds_its_pattern_colour_mean_and_contrast(side):
    rgb = data.astronaut()[100:130, 200:240]
    values, positions = pixel_patches(rgb, 3, side)
    number = 2 * len(range(0, 40 - side + 1, 3)) + 4
    red, green, blue = rgb[6 : 6 + side, 12 : 12 + side].astype(float).transpose(2, 0, 1)

    def cells(plane, n):
        return np.kron(plane, np.ones((n, n))).reshape(n, side, n, side).mean(axis=(1, 3)).ravel()

    grey = cells((red + green + blue) / 3, 5)
    colour = np.r_[cells(red - green, 2), cells((red + green) / 2 - blue, 2)]
    pattern = (grey - grey.mean()) / (grey.std() + 8)
    expected = np.r_[64 + 20 * pattern, 64 + 0.3 * colour, grey.mean() / 2, 14 * grey.std() ** 0.5]
    np.testing.assert_allclose(values[number], expected.clip(0, 127), atol=0.51)
    np.testing.assert_allclose(positions[number], [(6 + side / 2) / 30, (12 + side / 2) / 40], rtol=1e-6)


@pytest.mark.parametrize("descriptor", [name for name, each in DESCRIPTORS.items() if each.extent])
def test_planning_counts_the_descriptors_that_an_image_gives(descriptor):
    rng = np.random.default_rng(0)
    for _ in range(40):
        size, level, step, scales = rng.integers(1, 70, 2), *map(int, rng.integers([0, 1, 1], [3, 8, 4]))
        extractor = Extractor.of(descriptor=descriptor, level=level, step=step, scales=scales)
        pixels = extractor.reduce(rng.integers(256, size=(*size + 4, *[3] * extractor.method.colour), dtype=np.uint8))
        assert extractor.counts(size[None] + 4) == [len(extractor.describe(pixels).values)]
