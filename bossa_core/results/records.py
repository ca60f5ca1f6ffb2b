"""The stored records of results and sweeps. `docs/formats.md` describes the files."""

from collections.abc import Callable, Sequence
from typing import Annotated, Any, Literal

from pydantic import BaseModel, ConfigDict, Field

from bossa_core.datasets.dataset import Caution
from bossa_core.evaluation.thresholds import USUAL_POINT, OperatingPoint

FORMAT = 2
# Raise this with any change that alters a stage's output. It is part of every cache key and result id.
ENGINE_VERSION = 3
STAGES = ("read", "reduce", "describe", "vocabulary", "encode", "kernel", "train", "predict")
Id = Annotated[str, Field(pattern=r"^[0-9a-f]{20}$")]
_STORED_AS_STUDY = Field(validation_alias="study", serialization_alias="study")  # The key in files and in JSON.


class Record(BaseModel):
    """The base of every stored JSON record."""

    model_config = ConfigDict(frozen=True, defer_build=True, validate_by_name=True, serialize_by_alias=True)


class ChannelScore(Record):
    """What one channel of several adds: its weight, and the test score in its metric with it alone and without it."""

    weight: float
    alone: float
    without: float


class FoldScore(Record):
    """One fold's scores. Every further metric is there too, as NAME and validation_NAME."""

    model_config = ConfigDict(extra="allow")
    __pydantic_extra__: dict[str, float | None] = Field(init=False)

    accuracy: float
    balanced_accuracy: float
    map: float
    c: float
    # On the validation part or inner folds; None if every class has a single training group.
    validation_accuracy: float | None
    validation_map: float | None
    # None with the map solver, which never computes the distances to all training images.
    retrieval_map: float | None
    retrieval_precision_at_10: float | None
    channels: list[ChannelScore] = []
    converged: bool = True  # False if the solver stopped at its limit of steps.

    def score(self, name: str) -> float | None:
        """A score by its key. None if it is not defined, or follows from values that were not stored."""
        return getattr(self, name, None)


class Machine(Record):
    """The computer that a result was timed on. Times compare only between equal machines."""

    processor: str
    cores: int
    memory_gb: int
    system: str
    integer_instructions: str | None


class Result(Record):
    """One configuration on one partition. Its per-image scores are stored beside it."""

    format: Literal[2] = 2
    id: Id
    partition: Annotated[Id, _STORED_AS_STUDY]
    config: dict[str, Any]  # As plain values, so that a result opens even where its pooling is not installed.
    folds: Annotated[list[FoldScore], Field(min_length=1)]
    metrics: dict[str, int] = {}  # The version of each metric that `folds` holds.
    descriptor_count: int
    empty_images: int  # Images without descriptors, which got a zero signature.
    signature_length: int
    seconds: dict[str, float]  # Processor seconds per fold, by stage.
    query_seconds: float  # For one new image, from its file to its class and neighbours.
    bytes: dict[str, int]  # images, files, descriptors, signatures and model, for the dataset.
    machine: Machine
    versions: dict[str, str]
    plugins: dict[str, str] = {}  # The hash of each plug-in that it needs, by name.
    created: str
    # What its scores hold for. It is never stored: each sweep that lists the result may ask for its own.
    operating_point: OperatingPoint = Field(default=USUAL_POINT, exclude=True)

    def mean(self, metric: str) -> float | None:
        """A score's mean over the folds."""
        return mean_over(self.folds, metric)


def mean_over(folds: Sequence[FoldScore], name: str) -> float | None:
    """A score's mean over the folds that have it. A fold that calls nothing positive has no PPV, for one."""
    values = [value for fold in folds if (value := fold.score(name)) is not None]
    return sum(values) / len(values) if values else None


class Entry(Record):
    """One configuration of a sweep."""

    result: Id
    partition: Annotated[Id | None, _STORED_AS_STUDY]  # None if no folds could be made for its `limit`.
    config: dict[str, Any]
    objection: str | None = None  # Why it cannot run, where that was known beforehand.
    baseline: Id | None = Field(default=None, exclude_if=lambda result: not result)  # The result to compare it with.


class Subgroups(Record):
    """The images of one partition, by their value in a column of the dataset's table."""

    values: list[str]
    private: list[int]  # The positions of the values that may identify someone. They are exported only on request.
    of_images: list[int]  # Per image, its value's position.


class Section(Record):
    """One dataset of a sweep that has several."""

    dataset: str  # Its name, which no other section has.
    work: Id | None = None  # That of a sweep of this dataset alone.
    results: list[Id] = []  # One for each point of the grid, so that the datasets' configurations line up.
    cautions: list[Caution] | None = None
    failure: str | None = None  # Why nothing can run on it. It then has no work and no results.


class Sweep(Record):
    """A named list of configurations. Several sweeps may list the same ones, and then share their results."""

    format: Literal[2] = 2
    id: Id
    work: Id  # Equal for sweeps that ask for the same results, and so the id of the one job that computes them.
    engine: int = ENGINE_VERSION  # The version that its results' ids were made with.
    name: str
    notes: str
    dataset: str  # The dataset's name, for display.
    spec: dict[str, Any]  # The `Spec` as it was asked for. Its dataset's source may be a path on this machine.
    entries: list[Entry]
    plugins: dict[str, str] = {}  # As in a result.
    cautions: list[Caution] | None = None  # About its dataset's files. In format 1, only partitions had them.
    next_budget: float | None = None  # For a spec with a `budget`: a larger one that would try more, if any.
    subgroups: dict[Id, Subgroups] = {}  # By partition, if the spec has `by`.
    sections: list[Section] = Field(default=[], exclude_if=lambda sections: not sections)  # Empty for one dataset.
    created: str

    @property
    def sources(self) -> list[dict[str, Any]]:
        """The stored fields of each dataset that the grid runs on, in the order of its sections."""
        return [self.spec["dataset"], *self.spec.get("more_datasets", ())]

    @property
    def failed_datasets(self) -> dict[str, str]:
        """By name, the reason for each dataset on which nothing can run."""
        return {section.dataset: section.failure for section in self.sections if section.failure}

    def by_dataset(self) -> list[Sweep]:
        """A sweep of one dataset for each that has not failed. They keep this sweep's id, so never store one."""
        if not self.sections:
            return [self]
        entries = {entry.result: entry for entry in self.entries}
        spec = {name: value for name, value in self.spec.items() if name != "more_datasets"}
        return [
            self.model_copy(
                update={"dataset": section.dataset, "work": section.work, "cautions": section.cautions, "sections": []}
                | {
                    "spec": spec | {"dataset": source},
                    "entries": [entries[each] for each in dict.fromkeys(section.results)],
                }
            )
            for section, source in zip(self.sections, self.sources, strict=True)
            if not section.failure
        ]

    def with_partition(self, partition: str | None) -> Sweep:
        """The one of `by_dataset` that has this partition."""
        return next((own for own in self.by_dataset() if any(e.partition == partition for e in own.entries)), self)

    def about(self, own: Sweep, text: str) -> str:
        """Text about one of `by_dataset`, with that dataset's name in front if there are several."""
        return f"{own.dataset}: {text}" if self.sections else text

    @property
    def datasets(self) -> dict[str, dict[str, Any]]:
        """The stored fields of every dataset that it reads, as "dataset", "dataset2" and so on, and "test"."""
        named = {f"dataset{at + 1 if at else ''}": fields for at, fields in enumerate(self.sources)}
        return named | ({"test": self.spec["test"]} if self.spec.get("test") else {})

    def spec_with(self, change: Callable[[dict[str, Any]], dict[str, Any]]) -> dict[str, Any]:
        """Its spec, with the fields of each of `datasets` changed."""
        first, *more = map(change, self.sources)
        test = {"test": change(self.spec["test"])} if self.spec.get("test") else {}
        return self.spec | {"dataset": first} | ({"more_datasets": more} if more else {}) | test

    @property
    def has_sources(self) -> bool:
        """Whether it says where its images are. An imported sweep does so only for catalogue datasets."""
        return all(dataset["source"] for dataset in self.datasets.values())
