"""Near copies: recall of planted ones, other joins and time, beside CleanVision and a perceptual hash.

The peers are not dependencies: `pip install cleanvision imagehash`. Each peer is shown at the setting with the best
recall on these very images, among those that join no more originals than the default check does, plus 1% of them.
"Other joins" counts the groups lost among the originals, so it includes the true copies that a dataset already holds.
"""

import argparse
import contextlib
import io
import tempfile
import time
from pathlib import Path

import cv2
import numpy as np
from scipy.cluster.hierarchy import DisjointSet

from benchmarks.inputs import cut_dataset
from benchmarks.processes import print_machine, print_row
from bossa_core.datasets.copies.alignment import WORKING_SIDE, aligned_pairs, landmarks
from bossa_core.datasets.copies.fingerprints import fingerprint_of_file
from bossa_core.datasets.copies.groups import copy_groups
from bossa_core.datasets.decode.pixels import decode
from bossa_core.library_threads import single_threaded_libraries
from bossa_core.threads import parallel_map


def jpeg(pixels, quality=90):
    return cv2.imencode(".jpg", pixels.clip(0, 255).round().astype(np.uint8), [cv2.IMWRITE_JPEG_QUALITY, quality])[1]


def resized(pixels, across, down):
    return cv2.resize(pixels, None, fx=across, fy=down, interpolation=cv2.INTER_AREA)


def cropped(pixels, random):
    """A tenth or a fifth of the width and of the height is cut off."""
    cut = np.multiply(pixels.shape[:2], random.choice([0.1, 0.2])).round().astype(int)
    (top, left), (height, width) = random.integers(cut + 1), pixels.shape[:2] - cut
    return pixels[top : top + height, left : left + width]


def tilted(pixels, random):
    height, width = pixels.shape[:2]
    warp = cv2.getRotationMatrix2D((width / 2, height / 2), random.choice([-10, 10]), 1)
    return cv2.warpAffine(pixels, warp, (width, height))


EDITS = {
    "re-encoded": lambda pixels, random: cv2.imdecode(jpeg(pixels, int(random.integers(30, 70))), cv2.IMREAD_ANYCOLOR),
    "resized": lambda pixels, random: resized(pixels, *[random.uniform(0.5, 0.9)] * 2),
    "squeezed": lambda pixels, random: resized(pixels, random.uniform(0.6, 0.9), 1),
    "mirrored": lambda pixels, random: np.flip(pixels, random.integers(2)),
    "turned": lambda pixels, random: np.rot90(pixels, random.integers(1, 4)),
    "brightened": lambda pixels, random: pixels * random.uniform(1.1, 1.4) + random.uniform(0, 25),
    "gamma": lambda pixels, random: 255 * (pixels / 255) ** random.choice([0.6, 1.5]),
    "noisy": lambda pixels, random: pixels + random.normal(0, random.uniform(4, 12), pixels.shape),
    "cropped": cropped,
    "tilted": tilted,
}


def fingerprints(files):
    return parallel_map(lambda file: fingerprint_of_file(file.read_bytes()), files)


def default_check(files):
    return copy_groups(fingerprints(files))


def audit(files):
    def read(file):
        return landmarks(decode(file.read_bytes(), file.name, colour=False, max_side=2 * WORKING_SIDE))

    return default_check(files) + [pair[:2] for pair in aligned_pairs(parallel_map(read, files))]


def cleanvision(files, kind, size):
    from cleanvision import Imagelab

    places = {str(file): place for place, file in enumerate(files)}
    with contextlib.redirect_stdout(io.StringIO()), contextlib.redirect_stderr(io.StringIO()):
        lab = Imagelab(filepaths=list(places))
        lab.find_issues({"near_duplicates": {"hash_type": kind, "hash_size": size}}, n_jobs=1, verbose=False)
    sets = lab.info["near_duplicates"]["sets"] + lab.info["exact_duplicates"]["sets"]
    return [[places[name] for name in names] for names in sets]


def hash_distances(files, size):
    """The bits by which each pair's pHashes differ, in the best of the eight orientations."""
    import imagehash
    from PIL import Image

    def hashes(file):
        image = Image.open(file).convert("L").resize((4 * size, 4 * size), Image.Resampling.LANCZOS)
        return [imagehash.phash(view, size).hash.ravel() for view in (image, *map(image.transpose, Image.Transpose))]

    signs = 2 * np.float32([hashes(file) for file in files]) - 1
    return (size**2 - np.max([signs[:, 0] @ signs[:, view].T for view in range(8)], 0)) / 2


def timed(function, *arguments):
    start = time.process_time()
    return function(*arguments), time.process_time() - start


def cleanvision_settings(files):
    for kind, size in [("phash", 4), ("phash", 5), ("phash", 6), ("phash", 8), ("whash", 8)]:
        yield f"CleanVision, {kind} {size}", *timed(cleanvision, files, kind, size)


def hash_settings(files):
    for size in (8, 16):
        distances, seconds = timed(hash_distances, files, size)
        for limit in range(0, size**2 // 3, 2):
            if (near := distances <= limit).sum() < 50 * len(files):
                yield f"pHash, {limit} of {size**2} bits", np.argwhere(near).tolist(), seconds


def plant(originals, folder, per_kind, seed):
    """The kind, the original's place and the file of each copy. No original is used twice."""
    random = np.random.default_rng(seed)
    for kind, place in zip(list(EDITS) * per_kind, random.permutation(len(originals)), strict=False):
        file = folder / f"{place}.jpg"
        jpeg(EDITS[kind](cv2.imread(str(originals[place]), cv2.IMREAD_ANYCOLOR), random)).tofile(file)
        yield kind, int(place), file


def accuracy(source, per_kind, seed, folder):
    originals = sorted(file.resolve() for file in source.rglob("*") if file.suffix in (".jpg", ".png"))
    planted = list(plant(originals, folder, per_kind, seed))
    files, count = originals + [file for *_, file in planted], len(originals)

    def score(name, groups, seconds):
        joined = DisjointSet(range(len(files)))
        for first, *others in groups:
            for other in others:
                joined.merge(first, other)
        found = {kind: [] for kind in EDITS}
        for number, (kind, place, _) in enumerate(planted):
            found[kind].append(joined.connected(place, count + number))
        joins = count - len({joined[place] for place in range(count)})
        return name, [np.mean(hits) for hits in found.values()], joins, seconds

    rows = [score("Default check", *timed(default_check, files)), score("Audit", *timed(audit, files))]
    allowed = rows[0][2] + count // 100
    for settings in (cleanvision_settings, hash_settings):
        tried = [score(*setting) for setting in settings(files)]
        rows.append(min(tried, key=lambda row: (max(row[2], allowed), -sum(row[1]), row[2])))
    print(f"\n{source.name}: {count:,} images and {len(planted)} planted copies\n")
    print_row("Method", *EDITS, "Other joins", "Processor s", heading=True)
    for name, recalls, joins, seconds in rows:
        print_row(name, *(f"{recall:.0%}" for recall in recalls), joins, f"{seconds:.1f}")


def speed(source, counts):
    """On slightly different crops of the source's images: a hard case, in which every image has near copies."""
    print()
    print_row("Images", "Groups", "Fingerprints, processor s", "Search, processor s", "Both, elapsed s", heading=True)
    for count in counts:
        with tempfile.TemporaryDirectory() as folder:
            files = sorted(cut_dataset(source, Path(folder, "images"), count).glob("*/*.jpg"))
            start = time.perf_counter()
            records, reading = timed(fingerprints, files)
            groups, search = timed(copy_groups, records)
            seconds = reading, search, time.perf_counter() - start
            print_row(f"{count:,}", f"{len(groups):,}", *(f"{value:.1f}" for value in seconds))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folders", type=Path, nargs="+", help="Folders of JPEGs or PNGs, each a dataset.")
    parser.add_argument("--per-kind", type=int, default=50, help="Planted copies of each kind; 0 skips the accuracy.")
    parser.add_argument("--seed", type=int, default=2027)
    parser.add_argument(
        "--counts", type=int, nargs="*", default=[10_000, 100_000], help="Sizes to time, cut from the first folder."
    )
    options = parser.parse_args()
    print_machine()
    with single_threaded_libraries():
        for source in options.folders if options.per_kind else []:
            with tempfile.TemporaryDirectory() as folder:
                accuracy(source, options.per_kind, options.seed, Path(folder).resolve())
        if options.counts:
            speed(options.folders[0], options.counts)


if __name__ == "__main__":
    main()
