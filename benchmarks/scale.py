"""Whole cold runs on large, small and lopsided inputs, cut from the images in BOSSA_TEST_DATA."""

import argparse
import os
import sys
import tempfile
from pathlib import Path

from benchmarks.inputs import cut_dataset, cut_windows, loop_videos
from benchmarks.processes import BOSSA_LAB, compile_kernels, measure, print_machine, print_row, run_cold

SURF = "--preset wavelet-bovw --level 0"
BOSSA = "--pooling bossa"


def large(data, scratch):
    compile_kernels(SURF)
    compile_kernels(f"{BOSSA} --solver exact,map")
    for count in (900, 9000):
        report(f"{count:,} radiographs", cut_dataset(data / "xray", scratch / f"xray-{count}", count), SURF)
    flowers = cut_dataset(data / "flowers17", scratch / "flowers-13600", 13_600)
    for solver in ("exact", "map"):
        report("13,600 flowers", flowers, f"{BOSSA} --solver {solver} --group pattern:(.*)-")


def small_images(data, scratch):
    compile_kernels(f"{BOSSA} --solver exact,map")
    options = f"{BOSSA} --protocol holdout:0.8"
    few, many = (cut_windows(data / "flowers17", scratch / f"windows-{count}", count) for count in (10_000, 100_000))
    by_default = report("10,000 images of 64 px", few, options)
    mapped = report("10,000 images of 64 px", few, f"{options} --solver map")
    seconds = report("100,000 images of 64 px", many, options)
    print(f"\nTen times the images: {seconds / by_default:.1f}× the time, or {seconds / mapped:.1f}× with one solver.")


def varied(data, scratch):
    compile_kernels("--descriptor sift,huesift")
    flowers = data / "flowers17"
    sets = {
        "1,360 images of 64 px": cut_dataset(flowers, scratch / "tiny", 1360, side=64),
        "60 photographs of 12 megapixels, 2 classes": cut_dataset(flowers, scratch / "huge", 60, side=4000, classes=2),
        "1,300 images of 300 px, 100 classes": cut_dataset(flowers, scratch / "many", 1300, side=300, classes=100),
        "12 videos of a minute": loop_videos(data / "videos", scratch / "videos", 1500),
    }
    for name, folder in sets.items():
        report(name, folder, "", in_python=True)
    report("Flowers", flowers, "--words 4096")


def commands(data, scratch):
    folder, model = cut_dataset(data / "flowers17", scratch / "ten-thousand", 10_000, side=400), scratch / "model"
    queries = sorted((data / "flowers17").glob("*/*.jpg"))
    with tempfile.TemporaryDirectory() as home:
        for name, words in {
            "--help": ["--help"],
            "run --help": ["run", "--help"],
            "inspect, 10,000 JPEGs": ["inspect", folder],
            "the same again": ["inspect", folder],
            "train on Flowers": ["train", data / "flowers17", "-o", model],
            "predict one image": ["predict", model, queries[0]],
            "predict 1,360 images": ["predict", model, *queries],
            "run on Flowers": ["run", data / "flowers17"],
            "then another B": ["run", data / "flowers17", "--bins", 4],
            "the same again, stored": ["run", data / "flowers17", "--bins", 4],
            "list": ["list"],
        }.items():
            run = measure(*BOSSA_LAB, *words, home=home)
            print_row(name, "", f"{run.seconds:.2f} s", "", "", f"{run.gigabytes:.2f} GB", "")


def report(name, folder, options, *, in_python=False):
    run, python = run_cold(folder, options), ""
    if in_python:
        script = "import bossa_core, sys; bossa_core.compare(sys.argv[1])"
        python = f"{measure(sys.executable, '-c', script, folder).seconds:.1f} s"
    estimate = f"{run.output['estimate']['seconds']:.1f} s"
    print_row(name, options, f"{run.seconds:.1f} s", python, estimate, f"{run.gigabytes:.2f} GB", run.accuracies())
    return run.seconds


def main():
    parts = {"varied": varied, "commands": commands, "large": large, "small-images": small_images}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="+", choices=parts)
    parser.add_argument("--keep", type=Path, help="Keep the cut datasets in this folder, for the next time.")
    options = parser.parse_args()
    print_machine()
    print_row("Input", "Options", "Command line", "Python", "Estimate", "Memory", "Accuracy %", heading=True)
    with tempfile.TemporaryDirectory() as scratch:
        for part in options.parts:
            parts[part](Path(os.environ["BOSSA_TEST_DATA"]), options.keep or Path(scratch))


if __name__ == "__main__":
    main()
