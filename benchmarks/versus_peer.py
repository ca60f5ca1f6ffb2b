"""BOSSA Lab beside the peer, as whole cold processes: grey SIFT, 512 words, BoW and BOSSA, three folds, C = 10."""

import argparse
import os
import sys
import tempfile
from pathlib import Path

import pandas as pd
from sklearn.model_selection import StratifiedKFold

from benchmarks.inputs import cut_dataset
from benchmarks.processes import compile_kernels, measure, print_machine, print_row, run_cold

JOB = "--descriptor sift --words 512 --pooling bow,bossa --bins 6 --radius 2 --c 10"
GIVEN = "--split column:fold"
SWEEP = f"{JOB} --level 0,1,2,3 --words 128,256 --bins 2,4,8,10 --radius 1,3"  # A repeated option adds values.


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folders", nargs="*", type=Path, help="By default, three sets made from BOSSA_TEST_DATA.")
    parser.add_argument("--peer", type=Path, help="Another peer script, which takes a folder and prints the same JSON.")
    parser.add_argument("--sweep", action="store_true", help="Also time 192 configurations on the first set.")
    options = parser.parse_args()
    print_machine()
    compile_kernels(f"{JOB} --level 0,1")
    run_cold("tiles", JOB)  # A few images give too few descriptors for shortlists.
    print_row(
        "Set",
        "Peer",
        "BOSSA Lab",
        "Speed-up",
        "BoW / BOSSA %: peer",
        "ours",
        "Memory: peer",
        "ours",
        "Descriptors, ours ÷ peer's",
        heading=True,
    )
    with tempfile.TemporaryDirectory() as scratch:
        for number, folder in enumerate(options.folders or standard_sets(Path(scratch))):
            peer = measure(sys.executable, *([options.peer] if options.peer else ["-m", "benchmarks.peer"]), folder)
            manifest = with_the_peers_folds(folder, Path(scratch, "folds.csv"))
            ours = sorted((run_cold(manifest, f"{JOB} {GIVEN}") for _ in range(3)), key=lambda run: run.seconds)[1]
            print_row(
                folder.name,
                *(f"{run.seconds:.1f} s" for run in (peer, ours)),
                f"{peer.seconds / ours.seconds:.1f}×",
                " / ".join(f"{100 * peer.output['accuracy'][pooling]:.1f}" for pooling in ("bow", "bossa")),
                ours.accuracies(),
                *(f"{run.gigabytes:.2f} GB" for run in (peer, ours)),
                f"{ours.output['results'][0]['descriptor_count'] / peer.output['descriptor_count']:.2f}",
            )
            if options.sweep and number == 0:
                sweep = run_cold(manifest, f"{SWEEP} {GIVEN}")
                print(
                    f"{len(sweep.output['results'])} configurations: {sweep.seconds:.1f} s, which is "
                    f"{sweep.seconds / peer.seconds:.2f} of one peer run; estimated "
                    f"{sweep.output['estimate']['seconds']:.1f} s; "
                    f"{sweep.gigabytes:.2f} GB",
                    file=sys.stderr,
                )


def standard_sets(scratch):
    data = Path(os.environ["BOSSA_TEST_DATA"])
    yield from (data / "flowers17", data / "xray")
    yield cut_dataset(data / "flowers17", scratch / "800 flowers of 200 px", 800, side=200)


def with_the_peers_folds(folder, manifest):
    """Write a manifest whose given split is the peer's. Near copies are still searched for, and reported as a leak."""
    files = sorted(file for file in folder.resolve().glob("*/*") if file.suffix.lower() in {".jpg", ".png"})
    table = pd.DataFrame({"path": files, "label": [file.parent.name for file in files], "fold": ""})
    for number, (_, tested) in enumerate(StratifiedKFold(3, shuffle=True, random_state=0).split(files, table["label"])):
        table.loc[tested, "fold"] = f"fold{number}"
    table.to_csv(manifest, index=False)
    return manifest


if __name__ == "__main__":
    main()
