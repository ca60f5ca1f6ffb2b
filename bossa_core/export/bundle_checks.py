"""Is what a bundle holds whole and consistent? Each check raises ValueError with the cause."""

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
from bossa_core.evaluation import splits
from bossa_core.experiments.folds import Study
from bossa_core.experiments.plan import work_id
from bossa_core.experiments.settings import CHOICES, Config
from bossa_core.experiments.spec import MAX_GRID, Spec, make_spec
from bossa_core.export.thumbnails import SIDE, unpack_thumbnails
from bossa_core.results import store
from bossa_core.results.migrations import upgraded
from bossa_core.results.records import STAGES, Entry, Result, Sweep
from bossa_core.storage.files import unpack_arrays

MAX_PART_BYTES = 1_000_000_000
_ARRAYS = ("labels", "groups", "items", "sizes", "parts")


def require(condition: object, cause: str) -> None:
    if not condition:
        raise ValueError(cause)


def checked_sweep(fields: Any) -> Sweep:
    sweep = Sweep.model_validate(upgraded("sweep", fields, "Its sweep"))
    require(0 < len(sweep.entries) <= MAX_GRID, f"a sweep has 1 to {MAX_GRID:,} configurations")
    datetime.fromisoformat(sweep.created)
    spec, grid, channels = sweep.spec, sweep.spec["grid"], sweep.spec["channels"]
    require(spec.keys() == Spec.model_fields.keys(), "the sweep's settings are incomplete")
    require(all(isinstance(values, list) for values in grid.values()), "the grid does not hold lists")
    _check_names([*({name: value} for name, values in grid.items() for value in values), *channels])
    numeric = make_spec(spec | {"grid": _numeric(grid), "channels": [_numeric(channel) for channel in channels]})
    for entry in sweep.entries:
        _check_config(entry.config)
        require(entry.study or entry.objection, "a configuration has no study")
    require(any(entry.study for entry in sweep.entries), "the sweep has no study")
    require(sweep.work == work_id(sweep.entries, numeric.select), "the sweep's id does not fit its configurations")
    settled = numeric.model_dump(mode="json") | {"grid": grid, "channels": channels}
    return sweep.model_copy(update={"spec": settled})


def _check_config(config: dict[str, Any]) -> None:
    channels = [config, *config["channels"]]
    _check_names(channels)
    require(all(each["pooling"] and each["descriptor"] for each in channels), "a configuration has no method")
    text = json.dumps(_numeric(config) | {"channels": [_numeric(channel) for channel in channels[1:]]})
    Config.model_validate_json(text, strict=True)


def _numeric(settings: dict[str, Any]) -> dict[str, Any]:
    """Names are not looked up, so that results open even where their pooling is not installed."""
    return {name: value for name, value in settings.items() if name not in CHOICES}


def _check_names(all_settings: list[dict[str, Any]]) -> None:
    names = (settings[name] for settings in all_settings for name in CHOICES if settings.get(name) is not None)
    require(all(isinstance(name, str) and len(name) <= 100 for name in names), "a method's name is not short text")


def checked_study(content: bytes, identifier: str) -> Study:
    study = store.unpack_study(_within(content, MAX_PART_BYTES))
    for name, kind in Study.__annotations__.items():
        value = getattr(study, name)
        if name in _ARRAYS:
            require(isinstance(value, np.ndarray) and value.dtype.kind == "i", f"its {name} are not integers")
        else:
            TypeAdapter(kind).validate_python(value, strict=True)
    n = len(study.labels)
    shapes = [getattr(study, name).shape for name in _ARRAYS]
    require(study.id == identifier, "it holds another study")
    require(shapes == [(n,), (n,), (n,), (n, 2), (len(study.parts), n)], "its arrays differ in length")
    require(study.parts.size and len(study.names) in (0, n), "its names or folds do not fit its images")
    require(len(set(study.classes)) == len(study.classes), "it has a class twice")
    require(0 <= study.labels.min() <= study.labels.max() < len(study.classes), "a label is not one of its classes")
    require(study.items.min() >= 0 and study.sizes.min() > 0, "an item or a size is impossible")
    require(splits.UNUSED <= study.parts.min() <= study.parts.max() <= splits.TEST, "a fold has an unknown part")
    require((study.parts == splits.TEST).any(axis=1).all(), "a fold has no test image")
    require(study.repeats > 0 and len(study.parts) % study.repeats == 0, "its folds do not fit its repeats")
    return study


def is_same_study(one: Study, other: Study) -> bool:
    return one.classes == other.classes and all(np.array_equal(getattr(one, n), getattr(other, n)) for n in _ARRAYS)


def checked_result(content: bytes, entry: Entry, study: Study) -> Result:
    result = Result.model_validate(upgraded("result", json.loads(content), "One of its results"))
    require(
        (result.id, result.study, result.config) == (entry.result, entry.study, entry.config), "it is not the sweep's"
    )
    require(len(result.folds) == len(study.parts), "its folds are not those of its study")
    require(result.seconds.keys() >= {*STAGES} and result.bytes.keys() >= ARTEFACTS.keys(), "a cost is missing")
    amounts = *result.seconds.values(), *result.bytes.values(), result.query_seconds, result.signature_length - 1
    require(all(0 <= amount < 1e18 for amount in amounts), "a cost is impossible")
    others = len(result.config["channels"])
    for fold in result.folds:
        require(len(fold.channels) == (others and others + 1), "its channels are not those of its configuration")
        fractions = [value for name, value in fold if name not in ("c", "channels") and value is not None]
        fractions += [value for channel in fold.channels for _, value in channel]
        require(all(0 <= value <= 1.000001 for value in fractions) and math.isfinite(fold.c), "a score is impossible")
    return result


def check_scores(content: bytes, study: Study) -> None:
    shape = len(study.test_rows[0]), len(study.classes)
    scores = unpack_arrays(_within(content, min(8 * math.prod(shape) + 4096, MAX_PART_BYTES)))["scores"]
    require(scores.shape == shape, f"its scores have shape {scores.shape}, and its study needs {shape}")
    require(scores.dtype.kind == "f" and np.isfinite(scores).all(), "its scores are not finite numbers")


def check_thumbnails(content: bytes, study: Study) -> None:
    pictures = unpack_thumbnails(_within(content, MAX_PART_BYTES))
    require(len(pictures) == len(study.labels), "it does not hold one picture per image")
    for picture in pictures:
        header = formats.ordinary_header(picture) if formats.identify(picture) == "JPEG" else None
        require(header and max(header.width, header.height) <= SIDE, f"a picture is not a JPEG of up to {SIDE} px")


def _within(arrays: bytes, limit: int) -> bytes:
    """Arrays are zips themselves, which state their unpacked size."""
    with zipfile.ZipFile(io.BytesIO(arrays)) as archive:
        size = sum(member.file_size for member in archive.infolist())
    require(size <= limit, f"it unpacks to {size:,} bytes, and at most {limit:,} can be right")
    return arrays
