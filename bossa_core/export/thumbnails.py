"""Small copies of a partition's images, for exports that ask for them. Those that came in a bundle are kept."""

from collections.abc import Sequence

import numpy as np

from bossa_core.experiments.partition_images import partition_images
from bossa_core.results import store
from bossa_core.results.partition import Partition
from bossa_core.results.records import Sweep
from bossa_core.storage.files import is_whole_zip, pack_arrays, unpack_arrays
from bossa_core.threads import parallel_map
lazy from bossa_core.datasets.decode.pixels import thumbnail

SIDE = 160
_MOST_SAMPLES = 36


def thumbnails(sweep: Sweep, partition: Partition, positions: Sequence[int]) -> list[bytes]:
    """JPEGs of the partition's images at these positions. Raises InputError if the images cannot be had."""
    if stored := stored_thumbnails(partition.id):
        return [stored[position] for position in positions]
    images = partition_images(sweep, partition)
    return parallel_map(lambda position: thumbnail(images[position], SIDE), positions)


def samples(sweep: Sweep, partition: Partition) -> list[tuple[str, bytes]]:
    """The name and one thumbnail of each of the first classes."""
    labels, first = (array[:_MOST_SAMPLES].tolist() for array in np.unique(partition.labels, return_index=True))
    return list(zip((partition.classes[label] for label in labels), thumbnails(sweep, partition, first), strict=True))


def stored_thumbnails(partition: str) -> list[bytes]:
    """The JPEGs that a bundle brought, one per image. Empty if there are none, or their file is damaged."""
    path = store.path_of("thumbnails", partition, ".npz")
    return unpack_thumbnails(path.read_bytes()) if is_whole_zip(path) else []


def pack_thumbnails(pictures: Sequence[bytes]) -> bytes:
    """The JPEGs as the bytes of one .npz file."""
    ends = np.cumsum([len(picture) for picture in pictures])
    return pack_arrays({"jpegs": np.frombuffer(b"".join(pictures), np.uint8), "ends": ends})


def unpack_thumbnails(content: bytes) -> list[bytes]:
    arrays = unpack_arrays(content)
    jpegs, ends = arrays["jpegs"].tobytes(), arrays["ends"].tolist()
    return [jpegs[start:end] for start, end in zip([0, *ends], ends, strict=False)]
