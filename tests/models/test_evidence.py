"""Maps of evidence show what a model reads, for every pooling, kernel and solver."""

from dataclasses import replace

import cv2
import numpy as np
import pytest

from bossa_core import POOLINGS, InputError, LocalFeatures, Pooling, train
from bossa_core.datasets.loader import load_dataset
from bossa_core.datasets.spec import DatasetSpec
from bossa_core.features.descriptor import Descriptor
from bossa_core.features.registry import DESCRIPTORS
from bossa_core.models.evidence.effects import Decision
from tests.support.planted import HEIGHT, WIDTH, crop, planted, png


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return planted(tmp_path_factory.mktemp("planted"))


@pytest.fixture(scope="module")
def large_folder(tmp_path_factory):
    """Enough images for a Fisher model to learn the patch, and not the backgrounds."""
    return planted(tmp_path_factory.mktemp("planted"), 100)


def trained(folder, **settings):
    return train(folder, near_copies=False, **{"words": 32, "c": 10} | settings)


def new_images(count):
    rng = np.random.default_rng(1)
    return [crop(rng, marked=True) for _ in range(count)]


def scores_without(model, features, removed):
    """The decision values when the descriptors at `removed` positions were never there."""
    kept = [LocalFeatures(*(part[~removed(each.positions)] for part in each)) for each in features]
    return Decision(model.channels, model.classifier, model.config.exponential, kept).scores


@pytest.mark.parametrize("pooling", ["bossa", "fisher"])
def test_the_evidence_peaks_on_a_planted_patch_and_its_top_tenth_matters_most(large_folder, pooling):
    model, rng = trained(large_folder, pooling=pooling, words=None, c="auto"), np.random.default_rng(2)
    hits, worse = [], []
    for pixels, square in new_images(40):
        values = model.explain(png(pixels), label="marked").values
        hits.append(values[square].max() == values.max())
        # Places of 16 px are painted over, and the image is described again.
        places = values.reshape(HEIGHT // 16, 16, WIDTH // 16, 16).sum(axis=(1, 3))
        scores = []
        for order in (np.argsort(-places, axis=None), rng.permutation(places.size)):
            mask = np.isin(np.arange(places.size), order[: places.size // 10]).reshape(places.shape)
            painted = np.where(np.kron(mask, np.ones((16, 16))), cv2.blur(pixels, (33, 33)), pixels)
            scores.append(model.ask(png(painted)).scores["marked"])
        worse.append(scores[0] < scores[1])
    assert np.mean(hits) >= 0.9
    assert np.mean(worse) >= 0.9


def pool_spread(codes, region, n_regions, codebook):
    """A user's pooling that is no sum: each word's largest distance."""
    largest = np.zeros((n_regions, len(codebook.centres)))
    np.maximum.at(largest, (region, codes["word"][:, 0]), codes["distance"][:, 0])
    return [largest]


@pytest.mark.parametrize(
    "settings",
    [
        *({"pooling": name} for name in POOLINGS),
        *({"kernel": name, "pyramid": 1} for name in ("linear", "intersection", "hellinger", "rbf")),
        {"pooling": "fisher", "pyramid": 2, "words": 8},
        {"pooling": "vlad", "pyramid": 1, "kernel": "rbf"},
        {"pooling": "spread", "pyramid": 1},
        {"solver": "map", "neighbours": "all"},
        {"channels": [{"pooling": "fisher", "scales": 2}, {"descriptor": "colour", "level": 1}], "weights": "learned"},
    ],
    ids=str,
)
def test_a_groups_effect_is_what_the_score_loses_without_its_descriptors(folder, settings, monkeypatch):
    monkeypatch.setitem(POOLINGS, "spread", Pooling("Spread", "Largest distances.", pool_spread))
    monkeypatch.setattr("bossa_core.pipeline.distances.LANDMARKS", 40)
    monkeypatch.setattr("bossa_core.encoding.removal._BATCH_VALUES", 3000)
    model, content = trained(folder, **settings), png(new_images(1)[0][0])
    decision = model.decision(lambda colour: model.pixels(content, "", colour=colour))
    assert decision.scores == pytest.approx(list(model.ask(content).scores.values()), abs=1e-4)

    def strip(positions):
        return (positions[:, 1] * 16).astype(int) - 2  # The first strips always stay.

    effects = sum(
        decision.effects(number, 0)(np.maximum(strip(each.positions), -1))[:12]
        for number, each in enumerate(decision.features)
    )
    lost = [
        decision.scores[0] - scores_without(model, decision.features, lambda at, n=n: strip(at) == n)[0]
        for n in range(12)
    ]
    assert effects == pytest.approx(lost, abs=float(np.abs(lost).max()) * (0.15 if model.config.exponential else 0.005))
    evidence = model.explain(content)
    assert evidence.values.shape == (HEIGHT, WIDTH)
    assert evidence.values.min() < 0 < evidence.values.max()


def test_the_map_has_the_images_own_size_and_the_other_class_has_the_opposite_one(folder):
    model, (pixels, square) = trained(folder, pooling="fisher", max_side=WIDTH), new_images(1)[0]
    large = png(np.kron(pixels, np.ones((3, 3), np.uint8)))
    marked, plain = (model.explain(large, label=label).values for label in model.classes)
    assert marked.shape == (3 * HEIGHT, 3 * WIDTH)
    assert marked[::3, ::3][square].max() > 0.95 * marked.max()
    assert marked.sum() == pytest.approx(model.explain(png(pixels), label="marked").values.sum(), rel=0.01)
    assert np.corrcoef(marked.ravel(), plain.ravel())[0, 1] < -0.99
    with pytest.raises(InputError, match="no class 'Marked'"):
        model.explain(large, label="Marked")
    with pytest.raises(InputError, match="no map: the image is blank"):
        model.explain(png(pixels * 0))


def histogram(grey):
    counts = np.bincount(grey.ravel() // 32, minlength=8).astype(np.float32)
    return LocalFeatures(counts[None], np.full((1, 2), 0.5, np.float32))


def test_one_vector_for_the_whole_image_has_no_map_and_says_so(folder, monkeypatch):
    whole = Descriptor("Histogram", "Of the whole image.", histogram, 8)
    monkeypatch.setitem(DESCRIPTORS, "histogram", whole)
    content = png(new_images(1)[0][0])
    with pytest.raises(InputError, match="no map: one vector stands for the whole image"):
        trained(folder, descriptor="histogram", pooling="mean").explain(content)
    evidence = trained(
        folder, channels=[{"descriptor": "histogram", "pooling": "mean"}, {"descriptor": "sift"}]
    ).explain(content)
    assert evidence.values.any()
    assert "leaves out Histogram" in evidence.caveat


@pytest.mark.parametrize("settings", [{"pooling": "bossa"}, {"pooling": "fisher", "scales": 2}], ids=str)
def test_the_heaviest_words_of_the_marked_class_are_patches_of_the_mark(large_folder, settings):
    folder = large_folder
    model, images = trained(folder, **settings | {"words": 128}), load_dataset(DatasetSpec(source=str(folder))).images

    def share_of_mark(label):
        patches = [patch for word in model.words_for(label, images, top=2) for patch in word.patches]
        # A patch shows the mark, or an edge of it, if it has both of its greys.
        return np.mean([all(np.mean(abs(each - grey) < 9) > 0.1 for grey in (40.0, 210.0)) for each in patches])

    assert share_of_mark("marked") >= 0.7
    assert share_of_mark("plain") <= 0.2
    with pytest.raises(InputError, match="no image of the class 'marked'"):
        model.words_for("marked", [replace(image, label="plain") for image in images])
