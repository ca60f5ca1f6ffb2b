import numpy as np
import pytest
import pywt

from bossa_core.datasets.loader import load_dataset
from bossa_core.datasets.spec import DatasetSpec
from bossa_core.errors import InputError
from bossa_core.features.wavelet import reduce
from bossa_core.teaching import pictures, walkthrough


@pytest.fixture
def sample():
    images = walkthrough.choose_sample(load_dataset(DatasetSpec(classes=("brick", "cat", "coins"))))
    return [walkthrough.read_grey(image) for image in images], [image.label for image in images]


def vocabulary_of(sample, level=0, words=16):
    greys, labels = sample
    return walkthrough.learn_vocabulary(walkthrough.describe_sample(greys, level), labels, words)


def noise(height, width):
    return np.random.default_rng(0).integers(256, size=(height, width), dtype=np.uint8)


def test_the_mosaic_holds_the_engines_approximation_and_pywavelets_details():
    grey = noise(64, 96) // 8
    mosaic = pictures.sub_bands(grey, 2)
    assert np.array_equal(mosaic[:16, :24], reduce(grey, 2))
    diagonal = pywt.dwt2(grey, "bior2.2", mode="reflect")[1][2][1:33, 1:49]
    assert np.abs(mosaic[33:, 49:] - (128 + 2 * diagonal[1:, 1:])).max() <= 1


@pytest.mark.parametrize("shape", [(1, 1), (1, 384), (7, 5), (101, 383)])
def test_any_image_has_a_mosaic_at_every_level(shape):
    for level in range(6):
        kept = reduce(noise(*shape), level)
        assert np.array_equal(pictures.sub_bands(noise(*shape), level)[: len(kept), : kept.shape[1]], kept)


def test_the_rays_of_a_drawn_descriptor_point_from_dark_to_light():
    brighter_below = np.repeat(np.arange(0, 240, 4, dtype=np.uint8)[:, None], 60, axis=1)
    image = walkthrough.describe_at(brighter_below, 0)
    picture = pictures.descriptor_stars(image, len(image.centres) // 2).astype(int)
    rows, columns = np.nonzero((picture[..., 0] - picture[..., 2])[128:256, 128:256] > 150)
    assert rows.min() >= 60 and rows.max() > 110
    assert np.abs(columns - 64).max() <= 4


def test_a_patch_is_the_pixels_around_its_descriptor():
    image = walkthrough.describe_at(noise(60, 90), 0)
    assert image.grid_shape == (7, 12)
    assert np.array_equal(image.patch(12 * 2 + 3), image.pixels[9:33, 15:39])


def test_the_word_map_lights_the_chosen_words_own_place():
    image = walkthrough.describe_at(noise(64, 128), 0)
    words = np.zeros(len(image.centres), int)
    words[30] = 1
    picture = pictures.word_map(image, words, only=1).astype(int)
    lit = np.argwhere(picture[..., 0] - picture[..., 2] > 50)
    assert lit.mean(axis=0) / 4 == pytest.approx(image.centres[30] + 0.5, abs=1)
    assert len(lit) == (4 * walkthrough.STEP) ** 2


def test_patches_run_from_a_words_nearest_member_to_its_farthest(sample):
    vocabulary = vocabulary_of(sample)
    own = np.concatenate([image.features.values for image in vocabulary.images]).astype(float)
    gaps = np.linalg.norm(own[:, None] - vocabulary.codebook.centres, axis=2)
    members = gaps[gaps.argmin(axis=1) == 3, 3] / vocabulary.codebook.sigma[3]
    distances = [patch.distance for patch in vocabulary.patches(3, 10)]
    assert distances == sorted(distances)
    assert [distances[0], distances[-1]] == pytest.approx([members.min(), members.max()], rel=1e-4)


def test_signatures_follow_equations_4_to_6(sample):
    vocabulary = vocabulary_of(sample)
    signatures = walkthrough.pool(vocabulary.codes, vocabulary.codebook, bins=4, radius=1.5)
    word, distance = (vocabulary.codes[7][name][:, 0] for name in ("word", "distance"))
    assert signatures.bow[7] == pytest.approx(np.bincount(word, minlength=16) / len(word))
    m = signatures.bow[7].argmax()
    counted = np.histogram(distance[word == m], 4, (0, 1.5 * vocabulary.codebook.sigma[m]))[0]
    assert signatures.bossa[7, m] == pytest.approx([*counted / counted.sum(), signatures.bow[7, m]])


def test_a_level_that_leaves_no_descriptors_is_explained(sample):
    with pytest.raises(InputError, match="only 0 descriptors at this level, too few for 16 words"):
        vocabulary_of(sample, level=5)
