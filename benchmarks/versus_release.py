"""This checkout beside another, as whole cold processes on the same folds: 4,096 words, and the preset `best`."""

import argparse
import contextlib
import tempfile
from pathlib import Path

from benchmarks.inputs import cut_dataset
from benchmarks.processes import print_machine, print_row, run_cold

JOBS = ("--words 4096", "--preset best")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("checkout", type=Path, help="The other release, as from `git worktree add`.")
    parser.add_argument("images", type=Path, help="A folder per class.")
    parser.add_argument("manifest", type=Path, help="Those images with a given split, which both then use.")
    parser.add_argument("--jobs", nargs="+", default=JOBS)
    options = parser.parse_args()
    manifest = options.manifest.resolve()
    print_machine()
    print_row("Options", "The other", "This", "Speed-up", "Accuracy %: the other", "this", heading=True)
    with tempfile.TemporaryDirectory() as scratch:
        few = cut_dataset(options.images, Path(scratch, "few"), 136, side=400)
        for job in options.jobs:
            runs = []
            for checkout in (options.checkout, Path.cwd()):
                with contextlib.chdir(checkout):  # `python -m` takes the package from there.
                    run_cold(few, f"{job} --protocol cv:2")  # Compiles the kernels.
                    runs.append(run_cold(manifest, job))
            times, speed_up = (f"{run.seconds:.1f} s" for run in runs), runs[0].seconds / runs[1].seconds
            print_row(job, *times, f"{speed_up:.1f}×", *(run.accuracies() for run in runs))


if __name__ == "__main__":
    main()
