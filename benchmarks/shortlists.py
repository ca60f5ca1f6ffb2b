"""Does the shortlist tilt BoW against BOSSA? Both searches, on the same halves of three datasets, with C = 10.

The runner would cache gigabytes of codes, so this takes its steps in memory, through the same classes.
"""

import argparse
import os
from pathlib import Path

import cv2
import numpy as np
from sklearn.metrics import average_precision_score
from sklearn.model_selection import StratifiedShuffleSplit

from benchmarks.processes import print_row
from bossa_core.channel import Channel, joined
from bossa_core.classify.classifier import Problem, Trainer
from bossa_core.classify.kernels import balanced_distances
from bossa_core.encoding.vocabulary.codebook import Codebook
from bossa_core.encoding.vocabulary.nearest import assign
from bossa_core.library_threads import single_threaded_libraries
from bossa_core.threads import parallel_map

# The noisier a set's scores, the more folds it takes to see a fifth of a point.
FOLDS = {"flowers17": 40, "xray": 20, "breastmnist": 200}
SEARCHES, POOLINGS = ("exact", "shortlist"), ("bow", "bossa")


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("sets", nargs="*", default=list(FOLDS))
    parser.add_argument("--folds", type=int)
    parser.add_argument("--seed", type=int, default=0, help="Of the splits.")
    parser.add_argument("--words", type=int, default=512)
    options = parser.parse_args()
    print("Changes are the shortlist's scores less the exact search's, in points, with their standard errors.\n")
    print_row("Set", "Same word", "Pooling", "Exact accuracy", "Change", "Change in MAP", heading=True)
    for name in options.sets:
        with single_threaded_libraries():
            images, labels = described(name)
            count = options.folds or FOLDS[name]
            splits = StratifiedShuffleSplit(count, test_size=0.5, random_state=options.seed).split(images, labels)
            # Half of BreastMNIST has too few descriptors for the shortlists of 512 words.
            words = options.words if len(images[0].values) > 1000 else 256
            scores, agreement = zip(*(fold(images, labels, words, *each) for each in enumerate(splits)), strict=True)
        for pooling, (exact, listed) in zip(POOLINGS, 100 * np.transpose(scores, (2, 1, 3, 0)), strict=True):
            changes = (f"{each.mean():+.2f} ± {each.std(ddof=1) / len(each) ** 0.5:.2f}" for each in listed - exact)
            print_row(name, f"{np.mean(agreement):.1%}", pooling, f"{exact[0].mean():.2f}%", *changes)


def described(name):
    """Each image's SIFT descriptors, at the default step for its size, and the labels."""
    data = Path(os.environ["BOSSA_TEST_DATA"])
    if name == "breastmnist":
        arrays, parts = np.load(data / "medmnist" / "breastmnist.npz"), ("train", "val", "test")
        images, classes = (
            np.concatenate([arrays[f"{part}_{kind}"] for part in parts]) for kind in ("images", "labels")
        )
    else:
        files = sorted((data / name).glob("*/*.jpg"))
        images = parallel_map(lambda file: cv2.imread(str(file), cv2.IMREAD_GRAYSCALE), files)
        classes = [file.parent.name for file in files]
    extractor = Channel.of().extractor.for_sizes(np.array([image.shape for image in images]))
    return parallel_map(extractor.describe, images), np.unique(np.ravel(classes), return_inverse=True)[1]


def fold(images, labels, words, seed, split):
    """Accuracy and MAP by search and pooling, and the share of test descriptors whose shortlist holds their nearest."""
    (train, test), scores = split, []
    for search in SEARCHES:
        fitted = Channel.of(search=search, words=words).fit([images[at] for at in train], seed)
        codes = joined(parallel_map(fitted.code, [images[at] for at in (*train, *test)]))
        scores.append([score(pooling, fitted.codebook, codes, labels[train], labels[test]) for pooling in POOLINGS])
    assert "shortlists" in fitted.codebook.arrays
    unseen = np.concatenate([images[at].values[::50] for at in test])
    listed, exact = (assign(unseen, each) for each in (fitted.codebook, Codebook({"centres": fitted.codebook.centres})))
    return scores, np.mean(listed["word"] == exact["word"])


def score(pooling, codebook, codes, known, unknown):
    channel, n_classes = Channel.of(pooling=pooling), known.max() + 1
    blocks = channel.encoder.pool(codes, codes["cell"], codes["count"], codebook)
    matrix, _ = balanced_distances(blocks, len(known), channel.kernel)
    problem = Problem([matrix], known, np.arange(len(known)), np.full(len(known), -1), n_classes, exponential=True)
    trainer = Trainer(problem)
    values = trainer.fit(10).scores(problem.kernel(trainer.factors, range(len(known), len(matrix))))
    return np.mean(values.argmax(axis=1) == unknown), average_precision_score(np.eye(n_classes)[unknown], values)


if __name__ == "__main__":
    main()
