"""How a descriptor declares itself, and the parameters that descriptors on a grid share."""

import functools
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any, Protocol

from bossa_core.features.local import LocalFeatures
from bossa_core.parameter import Parameter, declared, ranged

FULL_SIDE = 128  # Images of this size and more take a descriptor's own default step.
SCALES = Parameter(
    "Scales", "How many sizes of the image to describe, each √2 smaller.", ranged(int, ge=1, le=8), 1, (1, 2, 3, 5)
)


def step_parameter(default: int) -> Parameter:
    """The parameter `step`, with this default."""
    explanation = (
        "Pixels between descriptors, and the size of SIFT's cells. "
        f"For images under {FULL_SIDE} px the default shrinks with them, at every level alike."
    )
    return Parameter("Step", explanation, ranged(int, ge=1, le=64), default, (2, 4, 6, 8, 12))


class Weights(Protocol):
    """Pretrained weights. Only `load` may download or import anything, so that planning does neither."""

    def name(self) -> str:
        """Which weights are asked for."""

    def objection(self) -> str | None:
        """Why they cannot be used on this machine, if they cannot."""

    def load(self) -> str:
        """Load them, and return a digest of their content."""


@dataclass(frozen=True, eq=False)
class Descriptor:
    """A local descriptor. `describe(pixels, **settings)` takes a uint8 image, and every setting but `scales`."""

    label: str
    help: str
    describe: Callable[..., LocalFeatures]
    length: int
    settings: Mapping[str, Any] = field(default_factory=dict)  # Each a `Parameter`, or just its default.
    colour: bool = False  # Whether it takes RGB, and not grey.
    fixed: Mapping[str, Any] = field(default_factory=dict)  # Other settings of its channel that it decides.
    weights: Weights | None = None  # A descriptor with weights is slow, so its output is cached.
    version: int = 1  # Raise it when the output changes. It is part of cache keys and result ids.
    # For estimates only: processor seconds per million pixels, and descriptors per point of the grid.
    seconds_per_megapixel: float = 0.004
    per_point: int = 1
    # For one on a grid: the least side of an image with a descriptor, given the settings that `describe` takes.
    extent: Callable[..., int] | None = None

    @functools.cached_property
    def parameters(self) -> dict[str, Parameter]:
        return declared(self.settings)
