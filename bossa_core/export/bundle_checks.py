"""Checks that a bundle's contents are whole and consistent. Each raises ValueError with the cause."""

import io
import json
import math
import zipfile
from datetime import datetime
from typing import Any

import numpy as np
from pydantic import TypeAdapter

from bossa_core.analysis.measures import ARTEFACTS
from bossa_core.datasets.decode import formats
from bossa_core.datasets.decode.images import decode_picture
from bossa_core.evaluation import splits
from bossa_core.evaluation.metrics.registry import METRICS
from bossa_core.experiments.parameters import parameters
from bossa_core.experiments.plan import work_id
from bossa_core.experiments.spec import MAX_GRID, Spec, make_spec
from bossa_core.export.thumbnails import SIDE, unpack_thumbnails
from bossa_core.results import store
from bossa_core.results.decision_values import DecisionValues
from bossa_core.results.migrations import upgraded
from bossa_core.results.partition import Partition
from bossa_core.results.records import STAGES, Entry, Result, Sweep
from bossa_core.results.subgroups import MOST_VALUES
from bossa_core.storage.files import unpack_arrays

MAX_PART_BYTES = 1_000_000_000
# The keys of a spec in format 1. Those that came later take their defaults.
_FIRST_SETTINGS = {"name", "notes", "protocol", "repeats", "seed", "select", "max_side", "dataset", "grid", "channels"}
_ARRAYS = ("labels", "groups", "items", "sizes", "parts")


def require(condition: object, cause: str) -> None:
    if not condition:
        raise ValueError(cause)


def checked_sweep(fields: Any) -> Sweep:
    """The sweep that these stored fields hold."""
    sweep = Sweep.model_validate(upgraded("sweep", fields, "Its sweep"))
    require(0 < len(sweep.entries) <= MAX_GRID, f"a sweep has 1 to {MAX_GRID:,} configurations")
    datetime.fromisoformat(sweep.created)
    spec, grid, channels = sweep.spec, sweep.spec["grid"], sweep.spec["channels"]
    require(_FIRST_SETTINGS <= spec.keys() <= Spec.model_fields.keys(), "the sweep's settings are incomplete")
    require(all(isinstance(values, list) for values in grid.values()), "the grid does not hold lists")
    _check_settings([*({name: value} for name, values in grid.items() for value in values), *channels])
    rest = make_spec(spec | {"grid": {}, "channels": []})
    for entry in sweep.entries:
        _check_config(entry.config)
        require(entry.partition or entry.objection, "a configuration has no partition")
    sweep = sweep.model_copy(update={"spec": rest.model_dump(mode="json") | {"grid": grid, "channels": channels}})
    _check_sections(sweep)
    for own in (sweep, *sweep.by_dataset()):
        require(any(entry.partition for entry in own.entries), "the sweep has no partition")
        require(own.work == work_id(own.entries, rest.select), "the sweep's id does not fit its configurations")
    return sweep


def _check_sections(sweep: Sweep) -> None:
    partitions = {entry.result: entry.partition for entry in sweep.entries}
    is_paired = all(partitions.get(e.baseline, "") == e.partition for e in sweep.entries if e.baseline)
    require(is_paired, "a baseline is not on the same folds")
    names, ran = {each.dataset for each in sweep.sections}, [each for each in sweep.sections if not each.failure]
    misfit = "its datasets do not fit its configurations"
    require(len(names) == len(sweep.sections) and len(sweep.sources) == max(len(names), 1), misfit)
    if sweep.sections:
        listed = [result for each in ran for result in {*each.results}]
        require(len({len(each.results) for each in ran}) == 1 and sorted(listed) == sorted(partitions), misfit)


def _check_config(config: dict[str, Any]) -> None:
    channels = [{name: value for name, value in config.items() if name != "channels"}, *config["channels"]]
    _check_settings(channels)
    require(all(each["pooling"] and each["descriptor"] for each in channels), "a configuration has no method")


def _check_settings(all_settings: list[dict[str, Any]]) -> None:
    """Check settings without looking names up, so that results open even where their pooling is not installed."""
    for name, value in (pair for settings in all_settings for pair in settings.items() if pair[1] is not None):
        parameter = parameters().get(name)
        if parameter and not parameter.choices:
            require(parameter.check(name, value) == value, f"{name} is not a number")
        else:
            is_plain = isinstance(value, str if parameter else str | int | float) and len(f"{name}{value}") <= 100
            require(is_plain and name.isidentifier() and name != "channels", "a method's name is not short text")


def checked_partition(content: bytes, identifier: str) -> Partition:
    """The partition that this file holds."""
    partition = store.unpack_partition(_within(content, MAX_PART_BYTES))
    for name, kind in Partition.__annotations__.items():
        value = getattr(partition, name)
        if name in _ARRAYS:
            require(isinstance(value, np.ndarray) and value.dtype.kind == "i", f"its {name} are not integers")
        else:
            TypeAdapter(kind).validate_python(value, strict=True)
    n = len(partition.labels)
    shapes = [getattr(partition, name).shape for name in _ARRAYS]
    require(partition.id == identifier, "it holds another partition")
    require(shapes == [(n,), (n,), (n,), (n, 2), (len(partition.parts), n)], "its arrays differ in length")
    require(partition.parts.size and len(partition.names) in (0, n), "its names or folds do not fit its images")
    require(len(set(partition.classes)) == len(partition.classes), "it has a class twice")
    require(np.isin(partition.labels, range(len(partition.classes))).all(), "a label is not one of its classes")
    require(partition.items.min() >= 0 and partition.sizes.min() > 0, "an item or a size is impossible")
    require(np.isin(partition.parts, range(splits.UNUSED, splits.TEST + 1)).all(), "a fold has an unknown part")
    require((partition.parts == splits.TEST).any(axis=1).all(), "a fold has no test image")
    require(partition.repeats > 0 and len(partition.parts) % partition.repeats == 0, "its folds do not fit its repeats")
    return partition


def check_subgroups(sweep: Sweep, partition: Partition) -> None:
    if subgroups := sweep.subgroups.get(partition.id):
        is_known = {*subgroups.of_images, *subgroups.private} <= {*range(min(len(subgroups.values), MOST_VALUES))}
        require(is_known and len(subgroups.of_images) == len(partition.labels), "the sweep's subgroups do not fit it")


def check_same_partition(one: Partition, local: Partition) -> None:
    is_same = one.classes == local.classes and all(np.array_equal(getattr(one, n), getattr(local, n)) for n in _ARRAYS)
    require(is_same, "it differs from the one here")


def checked_result(content: bytes, entry: Entry, partition: Partition) -> Result:
    """The result that this file holds, which must be that of the sweep's entry."""
    result = Result.model_validate(upgraded("result", json.loads(content), "One of its results"))
    is_same = _applying(result.config) == _applying(entry.config)
    require(is_same and (result.id, result.partition) == (entry.result, entry.partition), "it is not the sweep's")
    require(len(result.folds) == len(partition.parts), "its folds are not those of its partition")
    require(result.seconds.keys() >= {*STAGES} and result.bytes.keys() >= ARTEFACTS.keys(), "a cost is missing")
    amounts = *result.seconds.values(), *result.bytes.values(), result.query_seconds, result.signature_length - 1
    require(all(0 <= amount < 1e18 for amount in amounts), "a cost is impossible")
    others = len(result.config["channels"])
    for fold in result.folds:
        require(len(fold.channels) == (others and others + 1), "its channels are not those of its configuration")
        scores = fold.model_dump(exclude={"c", "channels"}, exclude_none=True).items()
        fractions = [value / (METRICS[name].highest if name in METRICS else 1) for name, value in scores]
        fractions += [value for channel in fold.channels for _, value in channel]
        require(all(0 <= value <= 1.000001 for value in fractions) and math.isfinite(fold.c), "a score is impossible")
    return result


def _applying(config: dict[str, Any]) -> list[dict[str, Any]]:
    """Each channel's settings that apply. The others depend on which poolings were installed."""
    channels = config, *config["channels"]
    return [
        {name: value for name, value in each.items() if value is not None and name != "channels"} for each in channels
    ]


def check_values(content: bytes, partition: Partition) -> None:
    """Check a result's file of decision values against its partition."""
    n_classes, shape = len(partition.classes), (len(partition.test_rows[0]), len(partition.classes))
    most_bytes = min(8 * partition.parts.size * (n_classes + 2) + 4096, MAX_PART_BYTES)
    scores, rows, validation = DecisionValues(**unpack_arrays(_within(content, most_bytes)))
    require(scores.shape == shape, f"its scores have shape {scores.shape}, and its partition needs {shape}")
    for values in (scores, validation):
        require(values.dtype.kind == "f" and np.isfinite(values).all(), "its scores are not finite numbers")
    misfit = "its validation scores do not fit its partition"
    require(rows.dtype.kind == "i" and rows.shape == (len(validation), 2), misfit)
    require(validation.shape[1:] == (n_classes,) or not len(rows), misfit)
    require(((rows >= 0) & (rows < partition.parts.shape)).all(), misfit)


def check_thumbnails(content: bytes, partition: Partition) -> None:
    pictures = unpack_thumbnails(_within(content, MAX_PART_BYTES))
    require(len(pictures) == len(partition.labels), "it does not hold one picture per image")
    for picture in pictures:
        is_jpeg = formats.identify(picture) == "JPEG"
        fits = is_jpeg and max(decode_picture(picture, colour=False, max_side=1).size) <= SIDE
        require(fits, f"a picture is not a JPEG of up to {SIDE} px")


def _within(arrays: bytes, limit: int) -> bytes:
    """A file of arrays, once the unpacked size that its zip states is known to be within the limit."""
    with zipfile.ZipFile(io.BytesIO(arrays)) as archive:
        size = sum(member.file_size for member in archive.infolist())
    require(size <= limit, f"it unpacks to {size:,} bytes, and at most {limit:,} can be right")
    return arrays
