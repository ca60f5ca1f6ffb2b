"""How many of 60 defective solar cells among 780 are found, by default and without the care for unequal classes.

    python -m benchmarks.rare_classes ELPV [--draws 3]

ELPV is the folder with `labels.csv` in the PyPI package elpv-dataset (Buerhop-Lutz et al. 2018, CC BY-NC-SA 4.0).
Each draw takes its own 60 cells that are certainly defective, and 720 that are certainly sound.
"""

import argparse
import tempfile
import warnings
from pathlib import Path

import pandas as pd

from bossa_core import compare

SIZES = {"defective": 60, "sound": 720}
SETTINGS = {"defaults": {}, "unweighted": {"class_weight": "none", "metric": "accuracy"}}
METRICS = ["sensitivity", "specificity", "balanced_accuracy", "auc"]


def draw(folder: Path, seed: int) -> pd.DataFrame:
    """A manifest of one draw."""
    cells = pd.read_csv(folder / "labels.csv", sep=r"\s+", names=["path", "defect", "kind"])
    cells = cells.assign(path=f"{folder.resolve()}/" + cells.path, label=cells.defect.map({1: "defective", 0: "sound"}))
    drawn = [cells[cells.label == label].sample(size, random_state=seed) for label, size in SIZES.items()]
    return pd.concat(drawn)[["path", "label", "kind"]]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("cells", type=Path, metavar="ELPV")
    parser.add_argument("--draws", type=int, default=3)
    options, rows = parser.parse_args(), {}
    warnings.simplefilter("ignore", UserWarning)  # That the classes are unequal.
    with tempfile.TemporaryDirectory() as folder:
        for seed in range(options.draws):
            draw(options.cells, seed).to_csv(manifest := Path(folder, f"cells{seed}.csv"), index=False)
            for name, settings in SETTINGS.items():
                rows[name, seed] = compare(manifest, pooling="bow", level=1, words=64, **settings)[METRICS].iloc[0]
    table = 100 * pd.DataFrame(rows).T.rename_axis(["settings", "draw"]).sort_index()
    print(table.round(1), table.groupby("settings").agg(["mean", "std"]).round(1).to_string(), sep="\n\n")


if __name__ == "__main__":
    main()
