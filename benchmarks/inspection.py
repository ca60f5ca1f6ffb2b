"""A first `inspect` of many JPEGs, with the search for near copies, as a whole process from an empty cache.

The files are slightly different crops of a dataset's images: a hard case, in which every image has near copies.
"""

import argparse
import resource
import tempfile
from pathlib import Path

from benchmarks.inputs import cut_dataset
from benchmarks.processes import BOSSA_LAB, measure, print_machine, print_row


def processor_seconds():
    return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("source", type=Path, help="A folder per class, such as Flowers 17.")
    parser.add_argument("--counts", type=int, nargs="+", default=[10_000, 100_000])
    parser.add_argument("--side", type=int, default=500, help="The images' longest side.")
    parser.add_argument("--keep", type=Path, help="Keep the cut datasets in this folder, for the next time.")
    options = parser.parse_args()
    print_machine()
    print_row("JPEGs", "Groups", "First s", "Times the smallest", "Processor s", "GB", "Again s", heading=True)
    smallest = None
    for count in sorted(options.counts):
        with tempfile.TemporaryDirectory() as scratch, tempfile.TemporaryDirectory() as home:
            target = (options.keep or Path(scratch)) / f"inspect-{count}-{options.side}"
            command = *BOSSA_LAB, "inspect", cut_dataset(options.source, target, count, side=options.side), "--json"
            before, first = processor_seconds(), measure(*command, home=home)
            used, again = processor_seconds() - before, measure(*command, home=home)
        smallest = smallest or first.seconds
        figures = first.seconds, first.seconds / smallest, used, first.gigabytes, again.seconds
        print_row(f"{count:,}", f"{first.output['groups']:,}", *(f"{figure:.1f}" for figure in figures))


if __name__ == "__main__":
    main()
