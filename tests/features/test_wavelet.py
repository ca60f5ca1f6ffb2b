import numpy as np
import pytest
import pywt
from hypothesis import given
from hypothesis import strategies as st
from skimage import data

from bossa_core.features.wavelet import approximation, reduce, reduced_side


@given(st.integers(2, 40), st.integers(2, 40), st.booleans())
def test_le_gall_is_pywavelets_approximation_without_its_border(height, width, colour):
    image = np.random.default_rng(0).integers(256, size=(height, width, 3)[: 2 + colour], dtype=np.uint8)
    expected = pywt.dwt2(image, "bior2.2", mode="reflect", axes=(0, 1))[0][1:-1, 1:-1] / 2
    np.testing.assert_allclose(approximation(image, "bior2.2"), expected, atol=1e-3)


@pytest.mark.parametrize("name", pywt.wavelist(kind="discrete"))
def test_every_wavelet_gives_a_square_part_of_pywavelets_band(name):
    image = data.camera()[100:161, 200:261]
    ours, theirs = approximation(image, name), pywt.dwt2(image, name, mode="reflect")[0] / 2
    assert ours.shape == (31, 31)
    assert min(np.abs(theirs[k : k + 31, k : k + 31] - ours).max() for k in range(len(theirs) - 30)) < 0.01


@given(st.integers(1, 70), st.integers(1, 70), st.integers(0, 5), st.sampled_from(["bior2.2", "db4", "resize"]))
def test_a_flat_image_stays_flat_and_halves(height, width, level, wavelet):
    reduced = reduce(np.full((height, width, 3), 200, np.uint8), level, wavelet)
    assert reduced.shape == (reduced_side(height, level), reduced_side(width, level), 3)
    assert (reduced == 200).all()


def test_overshoot_is_clipped_and_does_not_wrap():
    edge = np.repeat([[0] * 8 + [255] * 8], 4, axis=0).astype(np.uint8)
    assert approximation(edge, "bior2.2").min() < 0
    assert (np.diff(reduce(edge, 1)[0].astype(int)) >= 0).all()


def test_the_control_averages_blocks():
    image = data.camera()[:64, :64]
    np.testing.assert_allclose(reduce(image, 2, "resize"), image.reshape(16, 4, 16, 4).mean(axis=(1, 3)), atol=0.51)
