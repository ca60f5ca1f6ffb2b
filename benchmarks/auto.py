"""`bossa-lab auto` from a cold start: its score, and its time against its budget, on the data in BOSSA_TEST_DATA."""

import argparse
import os
import tempfile
from pathlib import Path

import numpy as np

from benchmarks.inputs import cut_dataset
from benchmarks.processes import BOSSA_LAB, measure, print_machine, print_row


def with_random_labels(source: Path, target: Path) -> Path:
    """A copy of an .npz dataset with each part's labels shuffled."""
    rng = np.random.default_rng(0)
    with np.load(source) as arrays:
        np.savez(target, **{name: rng.permutation(each) if "labels" in name else each for name, each in arrays.items()})
    return target


def report(title: str, dataset: Path, budget: int, *options: object) -> None:
    run = measure(*BOSSA_LAB, "auto", dataset, "--budget", budget, *options, "--json")
    metric, chosen = run.output["metric"], run.output["chosen"]
    low, high = chosen["intervals"][metric]
    tried = f"{len(run.output['results'])} of {run.output['estimate']['configurations']}"
    score = f"{metric} {chosen[metric]:.3f} ({low:.3f} to {high:.3f})"
    print_row(title, budget, f"{run.seconds:.0f}", score, tried, chosen["config"]["limit"] or "all")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, default=3, help="How many seeds to run BreastMNIST with.")
    seeds, data = parser.parse_args().seeds, Path(os.environ["BOSSA_TEST_DATA"])
    breast, flowers = data / "medmnist" / "breastmnist.npz", data / "flowers17_split1.csv"
    print_machine()
    measure(*BOSSA_LAB, "auto", "tiles", "--budget", 600, "--limit", 96, "--protocol", "cv:2")  # Compiles the kernels.
    print_row("Data", "Budget, s", "Took, s", "Test score of the choice", "Configurations", "Items", heading=True)
    with tempfile.TemporaryDirectory() as folder:
        scratch = Path(folder)
        for seed in range(seeds):
            report(f"BreastMNIST, seed {seed}", breast, 60, "--seed", seed)
        report("BreastMNIST, random labels", with_random_labels(breast, scratch / "random.npz"), 60)
        for budget in (15, 60, 300):
            report("Flowers, split 1", flowers, budget)
        report("Radiographs, with a model", data / "xray", 60, "-o", scratch / "xray.bossa")
        large = cut_dataset(data / "flowers17", scratch / "small-flowers", 20_000, side=32)
        report("20,000 small flowers", large, 60, "--group", "pattern:(.*)-")


if __name__ == "__main__":
    main()
