"""How a descriptor declares itself, and the parameters that descriptors on a grid share."""

import functools
import hashlib
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal, NamedTuple

import numpy as np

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


class SourceFeatures(NamedTuple):
    """What a network or a file gives for one image."""

    values: np.ndarray
    positions: np.ndarray
    embedding: np.ndarray  # One vector for the whole image.


class Source:
    """A pretrained network or a file of features. Only `load` and `run` may download, so planning never does."""

    reads_pixels = True

    def identity(self) -> str:
        """What decides its features, for results' ids."""
        raise NotImplementedError

    def run(self, names: Sequence[str], images: Sequence[np.ndarray]) -> list[SourceFeatures]:
        """The features of a batch of images, given their names in the dataset and their RGB pixels."""
        raise NotImplementedError

    def load(self) -> str:
        """Load it, and return a digest of its content."""
        return self.identity()

    def provenance(self) -> str:
        """Which version of it was used, as a result records that."""
        return self.identity()

    def objection(self) -> str | None:
        """Why it cannot be used on this machine, if it cannot."""
        return None

    def is_embedding(self) -> bool:
        """Whether it has only one vector per image."""
        return False

    def has_positions(self) -> bool:
        return True

    def unmatched(self, used: Collection[str], known: Collection[str]) -> str | None:
        """Some of the names that it holds and that are not `known`. Raises InputError if it lacks a `used` one."""
        return None


@dataclass(frozen=True, eq=False)
class Descriptor:
    """A local descriptor. Add it to `DESCRIPTORS` to use it.

    Parameters
    ----------
    label, help : str
        Its name in charts, and one sentence on what it measures.
    describe : callable
        `describe(pixels, **settings)` takes a uint8 image and returns `LocalFeatures`, with no rows if none fits.
    length : int
        The number of values in a descriptor.
    settings : dict, optional
        Its own parameters by name, each a `Parameter` or just its default. They can be swept like any other.
    colour : bool, default=False
        Whether it takes RGB of shape (height, width, 3), and not grey of shape (height, width).
    version : int or str, default=1
        Raise it when the output changes. It is part of cache keys and result ids.

    Examples
    --------
    >>> import numpy as np
    >>> from bossa_core import DESCRIPTORS, Descriptor, LocalDescriptors, LocalFeatures
    >>> def rows(grey):
    ...     centres = np.column_stack([(np.arange(len(grey)) + 0.5) / len(grey), np.full(len(grey), 0.5)])
    ...     return LocalFeatures(np.column_stack([grey.mean(axis=1), grey.std(axis=1)]), centres)
    >>> DESCRIPTORS["rows"] = Descriptor("Rows", "Each row's mean and deviation.", rows, length=2)
    >>> LocalDescriptors("rows").transform([np.eye(5)])[0].values.shape
    (5, 2)
    >>> del DESCRIPTORS["rows"]
    """

    label: str
    help: str
    describe: Callable[..., LocalFeatures] | None = None  # None where `source` takes its place.
    length: int = 128
    settings: Mapping[str, Any] = field(default_factory=dict)  # `scales` is not passed on, but applied around it.
    colour: bool = False
    version: int | str = 1
    source: Source | None = None
    gives: Literal["grid", "embedding", "either"] = "either"  # Of a source. With "either", the pooling decides.
    # For one on a grid: the least side of an image with a descriptor, given the settings that `describe` takes.
    extent: Callable[..., int] | None = None
    # For estimates only: processor seconds per million pixels, and descriptors per point of the grid.
    seconds_per_megapixel: float = 0.004
    per_point: int = 1

    @functools.cached_property
    def parameters(self) -> dict[str, Parameter]:
        return declared(self.settings)


def file_digest(file: Path) -> str:
    """A digest of a file's content, which is read again only when the file has changed."""
    status = file.stat()
    return _digest(file.resolve(), status.st_mtime_ns, status.st_ctime_ns, status.st_size)


@functools.cache
def _digest(file: Path, *stamp: int) -> str:
    with file.open("rb") as content:
        return hashlib.file_digest(content, "sha256").hexdigest()[:20]
