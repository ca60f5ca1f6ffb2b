"""What to run: datasets, a protocol and a grid of settings. The page, the options and TOML all make one of these."""

import difflib
import itertools
import math
import os
import re
import tomllib
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

import tomli_w
from pydantic import BaseModel, ConfigDict, Field, ValidationError, ValidationInfo, field_validator, model_validator

from bossa_core.datasets.spec import DEFAULT_MAX_SIDE, DatasetSpec
from bossa_core.errors import InputError
from bossa_core.experiments.baseline import baseline_settings, baseline_text
from bossa_core.experiments.parameters import CLASSIFIER_PARAMETERS, parameters
from bossa_core.features.places import absolute_name, renamed
from bossa_core.parameter import reasons
from bossa_core.storage.places import CATALOGUE_FOLDER
lazy from bossa_core.experiments.config import Config

MAX_GRID = 100_000
MAX_DATASETS = 100
# The fields that say how results are measured. They are no part of a result's id, so a change reruns nothing.
MEASURE_FIELDS = ("positive", "at_specificity", "at_sensitivity", "by")
HOLDOUT_REPEATS = 5
_MANY_ITEMS, _REPEATS_OF_MANY = 50_000, 2  # One split of so many is close to the next.
WITH_VALIDATION = "given+val"  # The protocol that trains on a given split's validation part too.
DEFAULT_BUDGET, MAX_BUDGET = 60, 86_400
# The parameters that a search within a budget takes. It chooses the others itself.
SEARCH_PARAMETERS = ("descriptor", "c", "metric", "class_weight", "solver", "limit")


class Spec(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", defer_build=True, coerce_numbers_to_str=True)

    name: str = Field(default="", max_length=200, title="Name", description="What to call the sweep.")
    notes: str = Field(default="", max_length=20_000, title="Notes", description="Anything worth remembering about it.")
    protocol: str | None = Field(
        default=None,
        title="Protocol",
        description="given, given+val (which also trains on the validation part), cv:K or holdout:TRAIN_FRACTION. "
        "By default given where the dataset has splits, else cv:4.",
        examples=[
            "given",
            WITH_VALIDATION,
            "cv:2",
            "cv:3",
            "cv:4",
            "cv:5",
            "cv:10",
            "holdout:0.3",
            "holdout:0.5",
            "holdout:0.8",
        ],
    )
    repeats: int | None = Field(
        default=None,
        ge=1,
        le=100,
        title="Repeats",
        description="How often to repeat the protocol with new folds and vocabularies. "
        f"By default {HOLDOUT_REPEATS} for a holdout, since one split misleads ({_REPEATS_OF_MANY} from "
        f"{_MANY_ITEMS:,} items), and otherwise 1.",
    )
    seed: int = Field(
        default=0, ge=0, lt=2**32, title="Seed", description="The same seed gives the same folds and scores."
    )
    select: bool = Field(
        default=False,
        title="Select",
        description="Also choose among the configurations, in each fold, on its validation part or inner folds.",
    )
    budget: float | None = Field(
        default=None,
        ge=1,
        le=MAX_BUDGET,
        title="Budget",
        description="Seconds in which to find the best configuration, in place of running a grid.",
    )
    positive: str | None = Field(
        default=None,
        max_length=200,
        title="Positive class",
        description="Of two classes, the one that sensitivity and PPV are about. By default the rarer.",
    )
    at_specificity: float | None = Field(
        default=None,
        gt=0,
        le=1,
        title="At specificity",
        description="For two classes, set the threshold to meet this specificity on validation data, such as 0.9.",
    )
    at_sensitivity: float | None = Field(
        default=None,
        gt=0,
        le=1,
        title="At sensitivity",
        description="For two classes, set the threshold to meet this sensitivity on validation data, such as 0.9.",
    )
    by: str | None = Field(
        default=None,
        max_length=200,
        title="Subgroups by",
        description="A column of the dataset's table. Each of its values is also scored alone.",
    )
    baseline: str | None = Field(
        default=None,
        max_length=1000,
        exclude_if=lambda baseline: baseline is None,
        title="Baseline",
        description="The configuration that every other is compared with, as NAME=VALUE,... such as "
        "pooling=bow,words=64. Name enough to fit one.",
        examples=["pooling=bow", "pooling=bossa", "descriptor=sift", "level=0"],
    )
    max_side: int = Field(
        default=DEFAULT_MAX_SIDE,
        ge=16,
        le=20_000,
        title="Longest side",
        description="Larger images are shrunk to this many pixels first.",
    )
    dataset: DatasetSpec = DatasetSpec()
    # Users list them all under `dataset`. The grid runs on each, with folds of its own.
    more_datasets: list[DatasetSpec] = Field(default=[], exclude_if=lambda more: not more)
    test: DatasetSpec | None = Field(
        default=None,
        title="Test dataset",
        description="Train on the one dataset and test on this other, in place of a protocol. Classes match by name.",
    )
    # A list of values per parameter. BoW against BOSSA, unless `pooling` says otherwise.
    grid: dict[str, list[Any]] = {}
    # Channels to join in the kernel. Each holds the settings in which it differs from the grid.
    channels: list[dict[str, Any]] = Field(default=[], max_length=16)

    @model_validator(mode="before")
    @classmethod
    def _listed_datasets(cls, fields: Any) -> Any:
        if not (isinstance(fields, Mapping) and isinstance(listed := fields.get("dataset"), list | tuple)):
            return fields
        is_unnamed = any(isinstance(each, Mapping) and "source" not in each for each in listed)
        if not listed or (is_unnamed and len(listed) > 1):
            raise InputError("A list of datasets needs at least one, and a source for each.")
        first, *more = map(_as_table, listed)
        return {**fields, "dataset": first, "more_datasets": [*more, *fields.get("more_datasets", ())]}

    @model_validator(mode="after")
    def _fitting_datasets(self) -> Spec:
        if len(self.sources) > MAX_DATASETS:
            raise InputError(f"A sweep takes up to {MAX_DATASETS} datasets, and this has {len(self.sources):,}.")
        if self.budget and (self.more_datasets or self.baseline):
            raise InputError("A search within a budget takes one dataset, and no baseline. Run a grid for those.")
        return self

    @field_validator("dataset", "test", mode="before")
    @classmethod
    def _source_alone(cls, dataset: Any) -> Any:
        return _as_table(dataset)

    @field_validator("baseline", mode="before")
    @classmethod
    def _written_baseline(cls, baseline: Any) -> Any:
        text = baseline_text(baseline) if isinstance(baseline, Mapping) else baseline
        return baseline_text(baseline_settings(text)) if isinstance(text, str) else text

    @field_validator("test", mode="before")
    @classmethod
    def _named_test(cls, test: Any, info: ValidationInfo) -> Any:
        if isinstance(test, Mapping) and "source" not in test:
            raise InputError("The test table needs a source: the dataset to test on.")
        if test is not None and (protocol := info.data.get("protocol")) not in (None, "given"):
            raise InputError(f"A test dataset takes the place of the protocol {protocol}. Leave out one of the two.")
        return test

    @field_validator("protocol")
    @classmethod
    def _known_protocol(cls, protocol: str | None) -> str | None:
        if protocol is None:
            return None
        match re.sub(r"\s", "", protocol.lower()).split(":"):
            case [name] if name in ("given", WITH_VALIDATION):
                return name
            case ["cv", folds] if folds.isdecimal() and 2 <= int(folds) <= 100:
                return f"cv:{int(folds)}"
            case ["holdout", fraction] if re.fullmatch(r"0?\.\d*[1-9]\d*", fraction):
                return f"holdout:{float(fraction)}"
        raise ValueError(
            "use given, given+val, cv:K with K from 2 to 100, or holdout:F with F between 0 and 1, such as holdout:0.5"
        )

    @field_validator("at_sensitivity")
    @classmethod
    def _one_target(cls, target: float | None, info: ValidationInfo) -> float | None:
        if target and info.data.get("at_specificity"):
            raise InputError("One threshold meets one target. Give at_specificity or at_sensitivity, and not both.")
        return target

    @field_validator("grid", mode="before")
    @classmethod
    def _checked_lists(cls, grid: Any) -> Any:
        if not isinstance(grid, Mapping):
            return grid
        lists = {name.replace("-", "_"): _as_list(values) for name, values in grid.items() if values is not None}
        return {name: _checked(name, values) for name, values in lists.items()}

    @field_validator("channels")
    @classmethod
    def _checked_channels(cls, channels: list[dict[str, Any]]) -> list[dict[str, Any]]:
        channels = [{name.replace("-", "_"): value for name, value in channel.items()} for channel in channels]
        for name in {name for channel in channels for name in channel} & {*CLASSIFIER_PARAMETERS}:
            raise ValueError(f"{name} applies to the whole configuration, so it belongs in the grid")
        return [{name: _checked(name, [value])[0] for name, value in channel.items()} for channel in channels]

    def repeat_count(self, n_items: int = 0) -> int:
        """`repeats`, or else the default for the protocol and this many items."""
        of_holdout = HOLDOUT_REPEATS if n_items < _MANY_ITEMS else _REPEATS_OF_MANY
        return self.repeats or (of_holdout if (self.protocol or "").startswith("holdout") else 1)

    @property
    def sources(self) -> list[DatasetSpec]:
        """The datasets that the grid runs on."""
        return [self.dataset, *self.more_datasets]

    @property
    def datasets(self) -> list[DatasetSpec]:
        """Every dataset that it reads: its sources, and any test dataset."""
        return [*self.sources, *filter(None, [self.test])]

    def with_datasets(self, change: Callable[[DatasetSpec], DatasetSpec]) -> Spec:
        """A copy with each of `datasets` changed."""
        first, *more = map(change, self.sources)
        return self.model_copy(
            update={"dataset": first, "more_datasets": more, "test": self.test and change(self.test)}
        )

    def configs(self) -> list[Config]:
        """The grid's combinations, without repeats: BoW has no bins, so it comes once however many are listed."""
        grid = {"pooling": ["bow", "bossa"]} | self.grid
        names = [name for name in parameters() if name in grid]
        if (size := math.prod(map(len, grid.values()))) > MAX_GRID:
            raise InputError(f"The grid has {size:,} combinations, and the limit is {MAX_GRID:,}. List fewer values.")
        points = (dict(zip(names, values, strict=True)) for values in itertools.product(*map(grid.__getitem__, names)))
        return list(dict.fromkeys(Config.of(point, self.channels or [{}]) for point in points))

    def override(self, **options: Any) -> Spec:
        """A copy with these fields and grid parameters replaced. None leaves one as it is."""
        options = {name: value for name, value in options.items() if value is not None}
        grid = {name: options.pop(name) for name in list(options) if name not in Spec.model_fields}
        channels = [{name: value for name, value in channel.items() if name not in grid} for channel in self.channels]
        fields = self.model_dump(exclude={"more_datasets"} if isinstance(options.get("dataset"), list) else None)
        return make_spec(fields | {"grid": self.grid | grid, "channels": channels} | options)

    def to_toml(self) -> str:
        fields = self.model_dump(mode="json", exclude_defaults=True, exclude={"more_datasets"})
        tables = [
            {"source": each.source} | each.model_dump(mode="json", exclude_defaults=True) for each in self.datasets
        ]
        fields |= {"test": tables.pop()} if self.test else {}
        fields["dataset"] = tables if self.more_datasets else tables[0]
        text = tomli_w.dumps(fields)
        # A grid is easier to read with each list on one line. Line breaks within strings are written as escapes.
        return re.sub(r"(?s)\[\n    ([^{].*?),\n\]", lambda found: "[" + found[1].replace("\n    ", " ") + "]", text)


def make_spec(fields: Mapping[str, Any]) -> Spec:
    """`Spec(**fields)`, with errors written for the user. A parameter outside `grid` is moved into it."""
    loose = {name: value for name, value in fields.items() if _is_parameter(name.replace("-", "_"))}
    rest = {name.replace("-", "_"): value for name, value in fields.items() if name not in loose}
    if loose and isinstance(grid := rest.get("grid", {}), Mapping):
        rest["grid"] = {**loose, **grid}
    try:
        return Spec.model_validate(rest)
    except ValidationError as error:
        first = error.errors()[0]
        place = ".".join(map(str, first["loc"]))
        if isinstance(cause := first.get("ctx", {}).get("error"), InputError):
            raise cause from None
        if first["type"] == "extra_forbidden":
            raise InputError(_unknown(place)) from None
        why = reasons(each for each in error.errors() if each["loc"][:1] == first["loc"][:1])
        raise InputError(f"{place} cannot be {str(first['input'])[:60]!r}: {why}.") from None


def assemble_spec(preset: str | None = None, file: Path | None = None, **options: Any) -> Spec:
    """A preset or a sweep file, with options of the dataset, the sweep and the grid put over it. None is not given.

    `source` may be a list. The options that say how to read a dataset apply to each.
    """
    if preset and file:
        raise InputError("Give a preset or a spec file, and not both.")
    start = read_spec(file) if file else load_preset(preset) if preset else Spec()
    given = {name: value for name in DatasetSpec.model_fields if (value := options.pop(name, None)) is not None}
    if isinstance(test := options.get("test"), str | os.PathLike):
        options["test"] = (start.test.model_dump() if start.test else {}) | {"source": os.fspath(test)}
    if test is not None:  # Like any option, it overrides what the preset or the file says about testing.
        start = start.model_copy(update={"protocol": None})
    source = given.pop("source", [])
    named = [{"source": os.fspath(each)} for each in (source if isinstance(source, list | tuple) else [source])]
    tables = [each.model_dump(exclude_unset=True) | given for each in start.sources]
    if named and start.more_datasets and len(named) != len(tables):
        raise InputError(f"The sweep file lists {len(tables)} datasets. Name {len(tables)}, or none to use its own.")
    tables = [table | name for table, name in zip(itertools.cycle(tables), named)] or tables
    spec = start.override(dataset=tables, **options)
    if "source" not in spec.dataset.model_fields_set:
        raise InputError("Name a dataset: a folder, a zip, a CSV manifest, or tiles to try things out.")
    return spec


def parse_spec(content: bytes, name: str) -> Spec:
    try:
        return make_spec(tomllib.loads(content.decode("utf-8-sig")))
    except UnicodeDecodeError as error:
        raise InputError(f"{name} is not UTF-8 text, which TOML requires. Save it as UTF-8.") from error
    except (tomllib.TOMLDecodeError, InputError) as error:
        raise InputError(f"{name}: {error}") from error


def read_spec(path: Path) -> Spec:
    """A dataset's path in the file is relative to the file."""
    try:
        spec = parse_spec(path.read_bytes(), path.name)
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from error
    spec = spec.model_copy(update=renamed(spec.model_dump(), lambda name: absolute_name(name, path.parent)))

    def beside(dataset: DatasetSpec) -> DatasetSpec:
        is_there = "source" in dataset.model_fields_set and dataset.source and (path.parent / dataset.source).exists()
        return dataset.model_copy(update={"source": str(path.parent / dataset.source)}) if is_there else dataset

    return spec.with_datasets(beside)


def preset_names() -> list[str]:
    return sorted(path.stem for path in (CATALOGUE_FOLDER / "presets").glob("*.toml"))


def load_preset(name: str) -> Spec:
    if name not in preset_names():
        raise InputError(f"There is no preset {name!r}. Choose from {', '.join(preset_names())}.")
    return parse_spec((CATALOGUE_FOLDER / "presets" / f"{name}.toml").read_bytes(), name)


def _as_table(dataset: Any) -> Any:
    return {"source": os.fspath(dataset)} if isinstance(dataset, str | os.PathLike) else dataset


def _as_list(values: Any) -> list[Any]:
    if isinstance(values, str):
        return [value for value in map(str.strip, values.split(",")) if value]
    return list(values) if hasattr(values, "__iter__") and getattr(values, "ndim", 1) > 0 else [values]


def _is_parameter(name: str) -> bool:
    return name not in Spec.model_fields and name in parameters()


def _checked(name: str, values: list[Any]) -> list[Any]:
    """The values in their proper types, each once."""
    if not _is_parameter(name):
        raise InputError(_unknown(name))
    if not values:
        raise InputError(f"{name} has no values. List at least one, or leave it out.")
    checked = list(dict.fromkeys(parameters()[name].check(name, value) for value in values))
    if len(checked) > 1 and parameters()[name].single:
        raise InputError(f"{name} takes one value for the whole sweep, and {len(checked)} are listed.")
    return checked


def _unknown(name: str) -> str:
    if name in ("plugin", "plugins"):
        return "A sweep file never loads code. Name the plug-in with --plugin, or on the Sweeps page."
    close = difflib.get_close_matches(name.split(".")[-1].lower(), [*parameters(), *Spec.model_fields], n=1)
    if close == [name]:
        return f"{name} applies to the whole sweep, so it belongs at the top of the file, above any table."
    return f"There is no setting {name!r}." + (f" Did you mean {close[0]}?" if close else "")
