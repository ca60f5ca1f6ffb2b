"""Small copies of a partition's images, for exports that ask for them. Those that came in a bundle are kept."""

from collections.abc import Sequence

import numpy as np

from bossa_core.errors import InputError
from bossa_core.experiments.spec import make_spec
from bossa_core.results import store
from bossa_core.results.partition import Partition
from bossa_core.results.records import Sweep
from bossa_core.storage.files import is_whole_zip, pack_arrays, unpack_arrays
from bossa_core.threads import parallel_map

SIDE = 160
_MOST_SAMPLES = 36


def thumbnails(sweep: Sweep, partition: Partition, positions: Sequence[int]) -> list[bytes]:
    """JPEGs of the partition's images at these positions. Raises InputError if the images cannot be had."""
    if stored := stored_thumbnails(partition.id):
        return [stored[position] for position in positions]
    from bossa_core.datasets.decode.pixels import thumbnail
    from bossa_core.experiments.plan import make_plan

    # Only the partition has to be the same, so results of an earlier release still find their images.
    fields = sweep.spec | {"protocol": partition.protocol}
    if not (images := sweep.spec["dataset"]["source"] and make_plan(make_spec(fields)).images.get(partition.id)):
        raise InputError(f"The images of {sweep.dataset} are not on this computer, or have changed since the sweep.")
    return parallel_map(lambda position: thumbnail(images[position], SIDE), positions)


def samples(sweep: Sweep, partition: Partition) -> list[tuple[str, bytes]]:
    """One image of each of the first classes, with its class."""
    labels, first = (array[:_MOST_SAMPLES].tolist() for array in np.unique(partition.labels, return_index=True))
    return list(zip((partition.classes[label] for label in labels), thumbnails(sweep, partition, first), strict=True))


def stored_thumbnails(partition: str) -> list[bytes]:
    """One per image if a bundle brought them, and they are whole, and otherwise none."""
    path = store.path_of("thumbnails", partition, ".npz")
    return unpack_thumbnails(path.read_bytes()) if is_whole_zip(path) else []


def pack_thumbnails(pictures: Sequence[bytes]) -> bytes:
    ends = np.cumsum([len(picture) for picture in pictures])
    return pack_arrays({"jpegs": np.frombuffer(b"".join(pictures), np.uint8), "ends": ends})


def unpack_thumbnails(content: bytes) -> list[bytes]:
    arrays = unpack_arrays(content)
    jpegs, ends = arrays["jpegs"].tobytes(), arrays["ends"].tolist()
    return [jpegs[start:end] for start, end in zip([0, *ends], ends, strict=False)]
