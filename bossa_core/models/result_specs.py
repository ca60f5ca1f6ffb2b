"""The spec that trains a stored result's configuration as a model, on the same images, classes and groups."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from bossa_core.datasets.dataset import Dataset, numbered
from bossa_core.datasets.loader import load_dataset
from bossa_core.datasets.outside_tests import load_for_testing
from bossa_core.datasets.spec import DatasetSpec
from bossa_core.errors import InputError
from bossa_core.experiments.config import Config
from bossa_core.experiments.folds import draw_images, partition_id
from bossa_core.experiments.parameters import CLASSIFIER_PARAMETERS
from bossa_core.experiments.plugins import require_plugins
from bossa_core.experiments.spec import Spec, make_spec
from bossa_core.features.places import public_name
from bossa_core.progress import Progress, no_progress
from bossa_core.results import store
from bossa_core.results.partition import Partition
from bossa_core.results.records import Result, Sweep

_KEPT_FIELDS = ("seed", "max_side", "positive", "at_specificity", "at_sensitivity")
# Format 1 looked for no near copies, and took no patients from folders or names.
_EARLIER_GROUPS: tuple[dict[str, Any], ...] = ({"near_copies": False}, {"near_copies": False, "group": "none"})


def spec_of_id(identifier: str, settings: Mapping[str, Any], progress: Progress = no_progress) -> Spec:
    """The spec for the result whose id begins so. `settings` may say only where its images are and how to read them."""
    given = {name: value for name, value in settings.items() if value is not None}
    if others := sorted(given.keys() - DatasetSpec.model_fields.keys()):
        raise InputError(f"A result has its own settings, so {others[0]} cannot be given with it.")
    listed = [(entry.result, sweep) for sweep in store.list_sweeps() for entry in sweep.entries]
    found = store.finished({result for result, _ in listed if identifier and result.startswith(identifier)})
    if len(found) > 1:
        raise InputError(f"{identifier!r} begins {len(found)} results' ids. Give one: {', '.join(sorted(found)[:8])}.")
    if not found:
        raise InputError(
            f"There is no finished result {identifier!r}. Its id is in the last column of the table of "
            "`run`, and of the dashboard's."
        )
    [result], errors = found.values(), []
    for sweep in (sweep for each, sweep in listed if each == result.id):  # They may have read different copies.
        try:
            return checked_spec(sweep, result, given, progress)
        except InputError as error:
            errors.append(error)
    raise errors[0]


def checked_spec(sweep: Sweep, result: Result, reading: Mapping[str, Any], progress: Progress = no_progress) -> Spec:
    """`result_spec`, once its dataset proves to be the result's. `reading` replaces fields of that dataset."""
    spec, partition = result_spec(sweep, result), store.load_partition(result.partition)
    source = make_spec({"dataset": spec.dataset.model_dump() | dict(reading)}).dataset
    if not source.source:
        raise InputError(f"This result was imported, so name your copy of {partition.dataset} as the dataset.")
    test = DatasetSpec(**fields) if (fields := sweep.spec.get("test")) else None
    if test and not test.source:
        raise InputError("This result was imported without its test dataset. Run it again on your copies.")
    for changes in _EARLIER_GROUPS if sweep.engine == 1 else ({},):
        tried = source.model_copy(update=changes)
        dataset = load_for_testing(tried, test, lambda each: load_dataset(each, progress))
        if not (difference := _difference(dataset, partition, result.config["limit"])):
            return spec.model_copy(update={"dataset": tried})
    raise InputError(
        f"The dataset has other {difference} than {partition.dataset} had for this result, so the model would not be "
        "that result's. Give the dataset as it was then, or run the comparison again."
    )


def result_spec(sweep: Sweep, result: Result) -> Spec:
    """The spec of one of the sweep's results, with every default as it was settled then."""
    require_plugins(result.plugins, "This result")
    try:
        config = result_config(sweep, result).uncorrupted
    except KeyError as error:
        raise InputError(f"This result needs a method with the setting {error}, which is not installed.") from error
    fields = {name: sweep.with_partition(result.partition).spec.get(name) for name in ("dataset", *_KEPT_FIELDS)}
    grid = {name: [value] for name in CLASSIFIER_PARAMETERS if (value := getattr(config, name)) is not None}
    return make_spec(fields | {"grid": grid, "channels": [channel.values() for channel in config.channels]})


def result_config(sweep: Sweep, result: Result) -> Config:
    """A result's configuration, with the folders of its networks, which only its sweep's spec holds."""
    spec = sweep.spec
    asked = [*spec["grid"].get("descriptor", []), *(each.get("descriptor", "") for each in spec["channels"])]
    paths = {public_name(name): name for name in asked}
    first, *others = (
        {**each, "descriptor": paths.get(each["descriptor"], each["descriptor"])}
        for each in (result.config, *result.config["channels"])
    )
    return Config.from_record(first | {"channels": others})


def _difference(dataset: Dataset, partition: Partition, limit: int | None) -> str | None:
    """What the dataset would give the partition's protocol that the partition did not have, if anything."""
    if partition.protocol == "given" and not dataset.splits:
        return "splits"
    drawn = draw_images(dataset, partition.protocol, limit, partition.seed)
    images = [dataset.images[index] for index in drawn]
    # A partition of format 1 has no grey scale in its id.
    versions = (images, [replace(image, scales=None) for image in images])
    if partition.id not in (partition_id(partition, each) for each in versions):
        return "images"
    if [image.label for image in images] != [partition.classes[label] for label in partition.labels]:
        return "classes"
    return "groups" if numbered(dataset.groups[at] for at in drawn) != numbered(partition.groups.tolist()) else None
