"""What every kind of source becomes once it is read."""

from collections.abc import Callable
from dataclasses import dataclass, field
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
    # The file's size and times when it was scanned. While they hold, reading it needs no second hash.
    stamp: str = field(default="", compare=False)
    # For a file in the cache folder, which may be cleared at any time: the zip or catalogue name that makes it again.
    origin: str = field(default="", compare=False)

    @property
    def file_digest(self) -> str:
        """Names the whole file. A key frame's `digest` is this, a hyphen and the frame's number."""
        return self.digest.partition("-")[0]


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
    # What `DatasetSpec.classes` and `column:NAME` can choose from, whatever was chosen this time.
    all_classes: tuple[str, ...] = ()
    columns: tuple[str, ...] = ()

    @property
    def classes(self) -> list[str]:
        return sorted({image.label for image in self.images})

    @property
    def is_video(self) -> bool:
        return any(image.frame is not None for image in self.images)
