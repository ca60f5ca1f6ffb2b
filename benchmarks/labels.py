"""Wrong labels: how many planted ones the audit ranks within twice their number.

A share of the files get another class at random. The audit's classifier is shown beside the preset `fast`, which is
ranked in the same way. Labels that were wrong to begin with count against both.
"""

import argparse
import csv
import tempfile
import time
from pathlib import Path

import numpy as np

from benchmarks.processes import print_machine, print_row
from bossa_core.audits.suspects import find_suspects, label_plan
from bossa_core.datasets.loader import load_dataset
from bossa_core.datasets.spec import DatasetSpec
from bossa_core.experiments.plan import make_plan
from bossa_core.experiments.spec import assemble_spec

PLANS = {
    "audit": lambda spec: label_plan(load_dataset(spec.dataset), spec),
    "fast": lambda spec: make_plan(assemble_spec("fast", source=spec.dataset.source, seed=spec.seed, protocol="cv:5")),
}


def plant(dataset, share, seed, manifest):
    """Write a manifest with some labels changed, and return the paths of those files."""
    random = np.random.default_rng(seed)
    labels, classes = np.array(dataset.labels), dataset.classes
    wrong = random.choice(len(labels), round(share * len(labels)), replace=False)
    labels[wrong] = (labels[wrong] + random.integers(1, len(classes), len(wrong))) % len(classes)
    rows = zip((image.path for image in dataset.images), np.array(classes)[labels], dataset.groups, strict=True)
    with manifest.open("w", newline="", encoding="utf-8") as file:
        csv.writer(file).writerows([("path", "label", "group"), *rows])
    return {dataset.images[index].path for index in wrong}


def measure(dataset, method, share, seed):
    """The planted labels that were found, their number, the number of suspects, and the processor time."""
    with tempfile.TemporaryDirectory() as folder:
        wrong = plant(dataset, share, seed, manifest := Path(folder, "planted.csv"))
        plan = PLANS[method](assemble_spec(source=str(manifest), seed=seed))
        start = time.process_time()
        suspects = find_suspects(plan)
    paths = {image.name: image.path for images in plan.images.values() for image in images}
    found = sum(paths[suspect.path] in wrong for suspect in suspects[: 2 * len(wrong)])
    return found, len(wrong), len(suspects), time.process_time() - start


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("datasets", nargs="+")
    parser.add_argument("--seeds", type=int, nargs="+", default=[1, 2, 3])
    parser.add_argument("--share", type=float, default=0.02)
    parser.add_argument("--methods", nargs="+", choices=PLANS, default=list(PLANS))
    options = parser.parse_args()
    print_machine()
    print_row("Dataset", "Classifier", "Seed", "Found", "Planted", "Suspects", "Processor s", heading=True)
    for source in options.datasets:
        dataset = load_dataset(DatasetSpec(source=source))
        for method in options.methods:
            for seed in options.seeds:
                *counts, seconds = measure(dataset, method, options.share, seed)
                print_row(dataset.name, method, seed, *counts, f"{seconds:.0f}")


if __name__ == "__main__":
    main()
