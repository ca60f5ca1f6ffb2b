"""How often the verdict calls one method different from itself, and whether it still finds BOSSA's lead.

    python -m benchmarks.verdicts FLOWERS [--pairs 1200] [--seed 0] [--lead]

FLOWERS is a folder per class. Each pair draws its own images, folds and two vocabulary seeds, and runs BoW or BOSSA
under both. Small images and vocabularies keep it quick, and make the seed matter more than it usually does.
"""

import argparse
import itertools
import time
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np

from bossa_core import compare
from bossa_core.channel import Channel
from bossa_core.classify.classifier import USUAL_C, Problem, train
from bossa_core.classify.kernels import balanced_distances
from bossa_core.datasets.decode.pixels import read_pixels
from bossa_core.datasets.loader import load_dataset
from bossa_core.datasets.spec import DatasetSpec
from bossa_core.evaluation import splits
from bossa_core.evaluation.predictions import Predictions
from bossa_core.evaluation.statistics import Difference, paired_difference
from bossa_core.library_threads import single_threaded_libraries

SIDE, WORDS, SAMPLE, MOST_CLASSES, SHARE = 72, 16, 1500, 6, 0.85
METRICS = ("accuracy", "balanced_accuracy", "map")
PROTOCOLS = {
    "one split": lambda *data, seed: splits.holdout(*data, 0.5, [seed]),
    "4 folds": lambda *data, seed: splits.cross_validation(*data, 4, [seed]),
    "5 repeats": lambda *data, seed: np.concatenate([splits.holdout(*data, 0.5, [seed, n]) for n in range(5)]),
}


class Described(NamedTuple):
    descriptors: list[np.ndarray]  # Per image.
    labels: np.ndarray
    groups: np.ndarray


def describe(source: Path) -> Described:
    dataset, extractor = load_dataset(DatasetSpec(source=str(source))), Channel.of().extractor
    greys = (read_pixels(image, colour=False, max_side=SIDE) for image in dataset.images)
    labels = np.array([dataset.classes.index(image.label) for image in dataset.images])
    return Described([extractor.describe(grey).values for grey in greys], labels, np.array(dataset.groups))


def draw(data: Described, random: np.random.Generator) -> Described:
    """Most of the images of a few classes."""
    classes = random.permutation(data.labels.max() + 1)[:MOST_CLASSES]
    kept = np.flatnonzero(np.isin(data.labels, classes) & (random.random(len(data.labels)) < SHARE))
    labels = np.unique(data.labels[kept], return_inverse=True)[1]
    return Described([data.descriptors[at] for at in kept], labels, data.groups[kept])


def run(data: Described, channel: Channel, part: np.ndarray, random: np.random.Generator) -> Predictions:
    """One training run with a seed of its own: a sample, a vocabulary, an SVM, and its test predictions."""
    training, test = (np.flatnonzero(part == which) for which in (splits.TRAIN, splits.TEST))
    own = [data.descriptors[at] for at in (*training, *test)]
    values, counts = np.concatenate(own), np.array([len(each) for each in own])
    sample = values[random.choice(counts[: len(training)].sum(), SAMPLE, replace=False)]
    fitted = channel.learn([sample], int(random.integers(2**32)))
    layout = {"cell": np.zeros(len(values), np.uint8), "count": counts}
    blocks = fitted.pool(channel.encoder.code(values, fitted.codebook) | layout)
    matrix, n = balanced_distances(blocks, len(training), channel.kernel)[0], len(training)
    problem = Problem([matrix], data.labels[training], training, np.full(n, -1), data.labels.max() + 1, True)
    classifier, trainer = train(problem, USUAL_C)
    return Predictions(
        classifier.scores(trainer.problem.kernel(trainer.factors, range(n, len(matrix)))), data.labels[test], test
    )


def equal_pairs(data: Described, count: int, seed: int) -> Iterator[tuple[str, dict[str, Difference]]]:
    """Each pair's protocol, and the difference between its two sides in each metric."""
    channels = [Channel.of(pooling=name, words=WORDS) for name in ("bow", "bossa")]
    kinds = itertools.cycle(itertools.product(channels, PROTOCOLS))
    for number, (channel, protocol) in zip(range(count), kinds, strict=False):
        random = np.random.default_rng([seed, number])
        own = draw(data, random)
        parts = PROTOCOLS[protocol](own.labels, own.groups, seed=int(random.integers(2**32)))
        sides = [[run(own, channel, part, random) for part in parts] for _ in range(2)]
        yield protocol, {metric: paired_difference(*sides, parts, own.groups, metric) for metric in METRICS}


def false_verdicts(data: Described, count: int, seed: int) -> None:
    pairs, called = Counter[str](), Counter[tuple[str, str, bool]]()
    for protocol, differences in equal_pairs(data, count, seed):
        pairs.update([protocol, "all"])
        for metric, found in differences.items():
            for whole, (low, high) in ((True, found.interval), (False, found.test_interval)):
                called.update((name, metric, whole) for name in (protocol, "all") if not low <= 0 <= high)
    print("Called different, with the training's randomness (and from the test items alone):")
    for name in (*PROTOCOLS, "all"):
        rates = [[called[name, metric, whole] / pairs[name] for whole in (True, False)] for metric in METRICS]
        cells = (f"{metric} {new:.1%} ({old:.1%})" for metric, (new, old) in zip(METRICS, rates, strict=True))
        print(f"  {name:10}{pairs[name]:5} pairs   {'   '.join(cells)}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("images", type=Path, metavar="FLOWERS")
    parser.add_argument("--pairs", type=int, default=1200)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--lead", action="store_true", help="Also compare BOSSA and BoW with HueSIFT, as in the paper.")
    options = parser.parse_args()
    start = time.process_time()
    with single_threaded_libraries():
        false_verdicts(describe(options.images), options.pairs, options.seed)
    print(f"That took {time.process_time() - start:.0f} processor seconds.")
    if options.lead:
        settings = {"descriptor": "huesift", "words": 512, "bins": 6, "radius": 2, "protocol": "holdout:0.5"}
        print(compare(options.images, **settings).attrs["conclusion"])


if __name__ == "__main__":
    main()
