"""The time of a map of evidence: `python -m benchmarks.evidence FLOWERS_SPLIT.csv [SETTING ...]`.

It trains on the split's training part, and explains test images from their files' bytes.
"""

import sys
import time

import numpy as np

from bossa_core import train
from bossa_core.datasets.loader import load_dataset
from bossa_core.datasets.spec import DatasetSpec
from bossa_core.library_threads import single_threaded_libraries

SETTINGS = {
    "bossa": {"pooling": "bossa"},
    "fisher": {"pooling": "fisher"},
    "best": {"preset": "best"},
    "pyramid": {"pooling": "bossa", "pyramid": 1},
    **{name: {"pooling": name} for name in ("bow", "soft", "llc", "vlad")},
}
QUERIES = 12


def main(source: str, *names: str) -> None:
    dataset = load_dataset(DatasetSpec(source=source))
    tested = [image for image, part in zip(dataset.images, dataset.splits[0], strict=True) if part == "test"]
    contents = [image.path.read_bytes() for image in tested[:: len(tested) // QUERIES]]
    print("Processor seconds per image, over all threads: the median, and for a map also the longest")
    for name in names or SETTINGS:
        model = train(source, **SETTINGS[name])
        seconds = np.empty((len(contents), 2))
        with single_threaded_libraries():
            model.explain(contents[0])  # Loads the compiled kernels.
            for row, content in zip(seconds, contents, strict=True):
                start = time.process_time()
                model.ask(content)
                asked = time.process_time()
                assert model.explain(content).values.any()
                row[:] = asked - start, time.process_time() - asked
        asking, mapping = np.median(seconds, axis=0)
        print(f"{name:8} class {asking:.3f}   class and map {mapping:.3f}, {seconds[:, 1].max():.3f}", flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
