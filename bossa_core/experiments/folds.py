"""Make a partition: draw a dataset's images, and divide them into folds as a protocol asks."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from bossa_core.datasets.cautions import find_leaks
from bossa_core.datasets.dataset import Caution, Dataset, Image
from bossa_core.errors import InputError
from bossa_core.evaluation import splits
from bossa_core.experiments.spec import WITH_VALIDATION, Spec
from bossa_core.results.partition import Partition, sides_of
from bossa_core.storage.files import content_id

_PARTS = {"train": splits.TRAIN, "val": splits.VALIDATION, "test": splits.TEST, "unused": splits.UNUSED}


def make_partition(
    dataset: Dataset, spec: Spec, limit: int | None, *, whole: bool = False
) -> tuple[Partition, list[Image]]:
    """The partition and its images. With `whole`, one fold trains on every image, as a saved model does."""
    protocol = "whole" if whole else spec.protocol or ("given" if dataset.splits else "cv:4")
    if trains_on_validation := protocol == WITH_VALIDATION:
        protocol = "given"
    if protocol == "given" and not dataset.splits:
        raise InputError(f"{dataset.name} has no splits of its own. Use the protocol cv:4 or holdout:0.5.")
    classes = dataset.classes
    if len(classes) < 2:
        raise InputError(f"Classification needs two classes or more, and {dataset.name} has {len(classes)}.")
    labels, groups, items = map(np.array, (dataset.labels, dataset.groups, dataset.items))
    kept = draw_images(dataset, protocol, limit, spec.seed)
    images, labels, groups, items = [dataset.images[index] for index in kept], labels[kept], groups[kept], items[kept]
    advice = f" With a limit of {limit} too few are drawn; raise it." if len(kept) < len(dataset.images) else ""
    if len(missing := np.setdiff1d(np.arange(len(classes)), labels)):
        raise InputError(f"The class {classes[missing[0]]!r} has no items.{advice}")
    repeats = 1 if whole else spec.repeat_count(len(np.unique(items)))
    if whole:
        parts = np.full((1, len(images)), splits.TRAIN)
    elif protocol == "given":
        parts = np.tile(_checked_given(_given_parts(dataset)[:, kept], labels, classes, advice), (repeats, 1))
        if trains_on_validation:
            parts[parts == splits.VALIDATION] = splits.TRAIN
    else:
        seeds = [[spec.seed, repeat] for repeat in range(repeats)]
        parts = _random_parts(protocol, labels, groups, classes, seeds, advice or _fewer_joins(dataset, spec))
    sizes = np.array([(image.width, image.height) for image in images])
    partition = Partition(
        "",
        dataset.name,
        dataset.description,
        dataset.credit,
        protocol,
        repeats,
        spec.seed,
        spec.max_side,
        classes,
        labels,
        groups,
        items,
        sizes,
        parts.astype(np.int8),
        dataset.is_video,
        [image.name for image in images],
        list(find_leaks(dataset.subset(kept.tolist()), sides_of(parts), is_outside=spec.test is not None)),
        _notes(dataset, protocol),
        dataset.grouping.rule,
    )
    return replace(partition, id=partition_id(partition, images), is_outside=spec.test is not None), images


def partition_id(partition: Partition, images: Sequence[Image]) -> str:
    """The id that follows from the images' pixels and from the partition's classes, groups, folds and size bound."""
    arrays = partition.labels, partition.groups, partition.items, partition.parts
    content = [image.pixels_id for image in images], partition.classes, *(array.tolist() for array in arrays)
    return content_id(content, partition.seed, partition.repeats, partition.max_side if partition.shrunk else None)


def draw_images(dataset: Dataset, protocol: str, limit: int | None, seed: int) -> np.ndarray:
    """The positions of the images of `limit` items, stratified. A smaller draw is part of every larger one."""
    _, first = np.unique(dataset.items, return_index=True)
    if limit is None or limit >= len(first):
        return np.arange(len(dataset.images))
    strata = np.array(dataset.labels) * 4 + _given_parts(dataset)[0] + 1 if protocol == "given" else dataset.labels
    order = splits.drawing_order(np.array(strata)[first], np.array(dataset.groups)[first], [seed, 2])
    return np.flatnonzero(np.isin(dataset.items, order[:limit]))


def _notes(dataset: Dataset, protocol: str) -> list[Caution]:
    """The cautions about the dataset's files that hold under this protocol, and one for each skipped file."""
    scopes = ("files", "split") if protocol == "given" else ("files",)
    skipped = [Caution("Skipped a file", f"{file.path} ({file.reason})") for file in dataset.skipped]
    return [caution for caution in dataset.cautions if caution.scope in scopes] + skipped


def _fewer_joins(dataset: Dataset, spec: Spec) -> str:
    """Advice on the settings that give more groups, for whoever knows that joined files are unrelated."""
    groups, copies = len(set(dataset.groups)), len(set(dataset.copy_groups))
    ways = ["the group none (--group none)"] * (groups < copies and spec.dataset.group != "none")
    ways += ["near copies off (--no-near-copies)"] * (copies < len({image.file_digest for image in dataset.images}))
    if not ways:
        return ""
    return f" The files are grouped by {dataset.grouping.rule}. If they are unrelated, set {' and '.join(ways)}."


def _given_parts(dataset: Dataset) -> np.ndarray:
    return np.array([[_PARTS[part] for part in split] for split in dataset.splits])


def _checked_given(parts: np.ndarray, labels: np.ndarray, classes: list[str], advice: str) -> np.ndarray:
    for split in parts:
        if splits.TEST not in split:
            raise InputError(f"The given split has no test images.{advice or ' Use the protocol cv:4.'}")
        if len(missing := np.setdiff1d(labels, labels[split == splits.TRAIN])):
            raise InputError(
                f"The given split has no training image of the class {classes[missing[0]]!r}."
                f"{advice or ' Leave that class out, or use the protocol cv:4.'}"
            )
    return parts


def _random_parts(
    protocol: str, labels: np.ndarray, groups: np.ndarray, classes: list[str], seeds: list[list[int]], advice: str
) -> np.ndarray:
    kind, value = protocol.split(":")
    counts, needed = splits.groups_per_class(labels, groups), int(value) if kind == "cv" else 2
    if (fewest := int(counts.min())) < needed:
        unit = "image" if len(np.unique(groups)) == len(groups) else "independent group"
        remedy = f"Use cv:{fewest}" if fewest > 1 else "Add more"
        raise InputError(
            f"The class {classes[counts.argmin()]!r} has {fewest} {unit}{'s' * (fewest > 1)}, and {protocol} needs "
            f"{needed}. {remedy}, or leave that class out.{advice}"
        )
    return np.concatenate(
        [
            splits.cross_validation(labels, groups, needed, seed)
            if kind == "cv"
            else splits.holdout(labels, groups, float(value), seed)
            for seed in seeds
        ]
    )
