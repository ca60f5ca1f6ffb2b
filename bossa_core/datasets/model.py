"""What every kind of source becomes once it is read."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

Part = Literal["train", "val", "test", "unused"]
# Called with what is being done, how much is finished and how much there is. It may raise to stop the work.
Progress = Callable[[str, int, int], None]


def no_progress(stage: str, done: int, total: int) -> None:
    """The `Progress` of a caller that shows none."""


@dataclass(frozen=True, slots=True)
class Image:
    """A picture file, or one key frame of a video."""

    name: str  # The file's path within the dataset, with forward slashes. A video's key frames share it.
    label: str
    digest: str  # Names the content: equal for identical files, different after any edit.
    width: int
    height: int
    path: Path
    frame: int | None = None  # The frame's number, for a key frame.


@dataclass(frozen=True, slots=True)
class Skipped:
    path: str
    reason: str


@dataclass(frozen=True)
class Dataset:
    name: str  # For display; never an absolute path.
    images: tuple[Image, ...]
    # Per image, numbered from 0 by first appearance. Images of one patient or video, and identical files, share one.
    groups: tuple[int, ...]
    # The given splits, if any; each holds one part per image.
    splits: tuple[tuple[Part, ...], ...] = ()
    description: str = ""
    credit: str = ""
    skipped: tuple[Skipped, ...] = ()
    # Whatever would make scores misleading, as plain sentences. They may name files, but never a patient id.
    warnings: tuple[str, ...] = ()

    @property
    def classes(self) -> list[str]:
        return sorted({image.label for image in self.images})

    @property
    def is_video(self) -> bool:
        return any(image.frame is not None for image in self.images)
