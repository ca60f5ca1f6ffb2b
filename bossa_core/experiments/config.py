"""A configuration: one method to evaluate."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, field, replace
from typing import Any, Self

import numpy as np

from bossa_core.channel import Channel
from bossa_core.classify.classifier import LARGEST_KERNEL
from bossa_core.classify.feature_map import LANDMARKS
from bossa_core.classify.objective import Objective
from bossa_core.datasets.dataset import Caution
from bossa_core.evaluation import splits
from bossa_core.experiments.image_sizes import suited
from bossa_core.experiments.parameters import CLASSIFIER_PARAMETERS, parameters
from bossa_core.experiments.plugins import plugins_of
from bossa_core.features.corruption import CLEAN
from bossa_core.features.places import public_name
from bossa_core.parameter import with_defaults
from bossa_core.results.partition import Partition


@dataclass(frozen=True)
class Config:
    """One or more channels, and the classifier's settings."""

    channels: tuple[Channel, ...]
    c: float | str
    metric: str
    class_weight: str
    solver: str
    weights: str | None  # None with a single channel.
    limit: int | None
    shots: int | None  # None for all of the training items.
    corrupt: str
    has_default_solver: bool = field(default=False, compare=False)  # Whether `settled` has chosen it.

    @classmethod
    def of(cls, shared: Mapping[str, Any], channels: Sequence[Mapping[str, Any]] = ({},)) -> Self:
        """From checked values by parameter name. Each of `channels` holds those in which it differs from `shared`."""
        own = with_defaults({name: parameters()[name] for name in CLASSIFIER_PARAMETERS}, shared)
        own |= {} if len(channels) > 1 else {"weights": None}
        own |= {"shots": None} if own["shots"] == "all" else {}
        return cls(tuple(Channel.of(**{**shared, **each}) for each in channels), **own)

    @classmethod
    def from_record(cls, record: Mapping[str, Any]) -> Self:
        """The inverse of `record`. Raises InputError for a bad value, and KeyError for an unknown parameter."""
        first, *others = (
            {
                name: parameters()[name].check(name, value)
                for name, value in each.items()
                if value is not None and name != "channels"
            }
            for each in (record, *record["channels"])
        )
        return cls.of({name: first.get(name) for name in CLASSIFIER_PARAMETERS}, [first, *others])

    def record(self, *, paths: bool = False) -> dict[str, Any]:
        """The stored form: every parameter, with None where it does not apply, and further channels in `channels`."""
        blank = dict.fromkeys(name for name in parameters() if name not in CLASSIFIER_PARAMETERS)
        first, *others = (blank | (channel.values() if paths else _public(channel)) for channel in self.channels)
        return first | {name: getattr(self, name) for name in CLASSIFIER_PARAMETERS} | {"channels": others}

    def identity(self) -> object:
        """What decides its scores, as plain values: its settings, and the versions and weights of its methods."""
        channels = []
        for channel in self.channels:
            descriptor, pooling = channel.extractor.method, channel.encoder.method
            weights = descriptor.source and descriptor.source.identity()
            channels.append((_public(channel), descriptor.version, weights, pooling.version))
        return channels, [getattr(self, name) for name in CLASSIFIER_PARAMETERS]

    @property
    def objective(self) -> Objective:
        return Objective(self.metric, self.class_weight)

    def settled(self, partition: Partition) -> Self:
        """The configuration with the defaults that follow from the data decided, once for all folds.

        The objective follows the first fold's training labels, the step and vocabulary the images' sizes, and the
        solver their number.
        """
        train = partition.folds[0].train
        return replace(
            self,
            channels=tuple(suited(channel, partition, self.shots) for channel in self.channels),
            solver=self.solver_on(partition),
            has_default_solver=self.solver == "auto",
            **asdict(self.objective.settled(partition.labels[train], partition.items[train])),
        )

    def solver_on(self, partition: Partition) -> str:
        """The solver, with "auto" decided by the size of the first fold's whole kernel."""
        if self.solver != "auto":
            return self.solver
        n_train = self.training_count(partition)
        return "map" if n_train > LANDMARKS and 4 * len(partition.labels) * n_train > LARGEST_KERNEL else "exact"

    def training_count(self, partition: Partition) -> int:
        """How many images the first fold trains on. With shots of videos, about how many."""
        n_train = int((partition.parts[0] == splits.TRAIN).sum())
        if not self.shots:
            return n_train
        frames = len(partition.items) // len(np.unique(partition.items))
        return min(n_train, self.shots * len(partition.classes) * frames)

    def adjustments(self) -> list[Caution]:
        """A note for each default vocabulary that `settled` has shrunk, and one if it has chosen the map solver."""
        shrunk = ((each.extractor.level, each.encoder.shrinkage()) for each in self.channels)
        facts = [f"{sentence} at level {level}" for level, sentence in shrunk if sentence]
        if self.has_default_solver and self.solver == "map":
            facts.append(
                f"The map solver was chosen, since the exact kernel would be over {LARGEST_KERNEL / 1e9:g} GB. "
                "Set the solver to exact to use that even so"
            )
        return [Caution(fact) for fact in facts]

    @property
    def reads_pixels(self) -> bool:
        """Whether every channel describes images itself, and none takes its features from a file."""
        return all(not (source := each.extractor.method.source) or source.reads_pixels for each in self.channels)

    @property
    def uncorrupted(self) -> Self:
        """The configuration with clean test images, which trains the same classifier."""
        return replace(self, corrupt=CLEAN)

    def plugins(self) -> dict[str, str]:
        """The hash of each plug-in that its methods come from, by name."""
        return plugins_of(each.method for channel in self.channels for each in (channel.extractor, channel.encoder))

    @property
    def exponential(self) -> bool:
        """Whether the kernel is exp(−d). Several channels are always joined so, whatever their own kernels."""
        return len(self.channels) > 1 or self.channels[0].kernel.exponential


def _public(channel: Channel) -> dict[str, Any]:
    return channel.values() | {"descriptor": public_name(channel.extractor.descriptor)}
