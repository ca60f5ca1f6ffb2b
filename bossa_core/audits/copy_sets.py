"""The sets of files that show one picture: the default check's copies, and those that match once they are aligned."""

from collections import defaultdict

from bossa_core.datasets.copies.alignment import WORKING_SIDE, Landmarks, aligned_pairs, landmarks
from bossa_core.datasets.dataset import Dataset, Image
from bossa_core.datasets.decode.pixels import read_pixels
from bossa_core.datasets.grouping import number_groups
from bossa_core.library_threads import single_threaded_libraries
from bossa_core.progress import Progress, no_progress
from bossa_core.threads import tracked_map

# What the search needs for each file, on the reference machine of docs/speed.md.
SECONDS_PER_FILE, BYTES_PER_FILE = 0.012, 100_000


def file_positions(dataset: Dataset) -> dict[str, int]:
    """By file name, the position of the image that stands for it: for a video, its middle key frame."""
    of_file = defaultdict(list)
    for position, image in enumerate(dataset.images):
        of_file[image.name].append(position)
    return {name: own[len(own) // 2] for name, own in of_file.items()}


def find_copies(dataset: Dataset, progress: Progress = no_progress) -> list[list[str]]:
    """The names in each set of copies, its largest picture first.

    Sets that span several groups come first, since only they leak in cross-validation; then those with several labels.
    """
    positions, images = list(file_positions(dataset).values()), dataset.images
    with single_threaded_libraries():
        found = tracked_map(_landmarks, [images[each] for each in positions], "Finding keypoints", progress)
        pairs = aligned_pairs(found, progress)
    links: list[list[object]] = [[dataset.copy_groups[each]] for each in positions]
    for pair in pairs:
        links[pair.first].append(pair)
        links[pair.second].append(pair)
    sets = defaultdict(list)
    for position, number in zip(positions, number_groups(links), strict=True):
        sets[number].append(position)

    def urgency(own: list[int]) -> tuple[bool, bool]:
        return len({dataset.groups[each] for each in own}) == 1, len({images[each].label for each in own}) == 1

    return [
        [image.name for image in sorted((images[each] for each in own), key=lambda image: -image.width * image.height)]
        for own in sorted((own for own in sets.values() if len(own) > 1), key=urgency)
    ]


def _landmarks(image: Image) -> Landmarks:
    return landmarks(read_pixels(image, colour=False, max_side=2 * WORKING_SIDE))
