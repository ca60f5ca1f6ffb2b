"""Find the image files of a stored partition on this computer."""

from collections import defaultdict
from collections.abc import Callable
from dataclasses import replace

from bossa_core.datasets.dataset import Dataset, Image
from bossa_core.datasets.loader import load_dataset
from bossa_core.datasets.outside_tests import load_for_testing
from bossa_core.datasets.spec import DatasetSpec
from bossa_core.errors import InputError
from bossa_core.experiments.folds import draw_images, partition_id
from bossa_core.results.partition import Partition
from bossa_core.results.records import Sweep


def partition_images(
    sweep: Sweep, partition: Partition, load: Callable[[DatasetSpec], Dataset] = load_dataset
) -> list[Image]:
    """The partition's images, in its order. Raises InputError unless they are here with the content that they had.

    No fold is drawn again, so this also serves partitions that were made under other rules for groups and folds.
    """
    sweep = sweep.with_partition(partition.id)
    specs = {name: DatasetSpec(**fields) for name, fields in sweep.datasets.items()}
    # Names need no search for copies. Without names the images are drawn again, and format 1 drew without that search.
    searches = (False,) if partition.names else (False, True)
    for near_copies in searches if sweep.has_sources else ():
        own = {name: spec.model_copy(update={"near_copies": near_copies}) for name, spec in specs.items()}
        dataset = load_for_testing(own["dataset"], own.get("test"), load)
        if partition.names:
            images = _by_name(dataset, partition)
        else:
            drawn = draw_images(dataset, partition.protocol, len(set(partition.items.tolist())), partition.seed)
            images = [dataset.images[index] for index in drawn]
        # A partition of format 1 has no grey scale in its id, and its results saw each image on a scale of its own.
        for candidates in (images, [replace(image, scales=None) for image in images]):
            if partition_id(partition, candidates) == partition.id:
                return candidates
    raise InputError(f"The images of {sweep.dataset} are not on this computer, or have changed since the sweep.")


def _by_name(dataset: Dataset, partition: Partition) -> list[Image]:
    of_file: dict[str, dict[int | None, Image]] = defaultdict(dict)
    for image in dataset.images:
        of_file[image.name][image.frame] = image
    items = dict.fromkeys(zip(partition.names, partition.items.tolist(), strict=True))
    return [image for name, _ in items for image in of_file[name].values()]
