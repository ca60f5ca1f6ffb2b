"""The `Dataset`: labelled images with their groups, given splits and cautions, whatever they were read from."""

from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, Literal, NamedTuple

from bossa_core.wording import some_of

Part = Literal["train", "val", "test", "unused"]


class GreyScale(NamedTuple):
    """The values that become black and white, when images of one kind, such as "16-bit", are read at 8 bits."""

    kind: str
    black: float
    white: float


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
    # A deep image is read by the one for its kind, and without one by its own values. None reads it as format 1 did.
    scales: tuple[GreyScale, ...] | None = ()
    cells: Mapping[str, str] | None = field(default=None, compare=False, repr=False)  # Its table's row, by column.

    @property
    def pixels_id(self) -> str:
        """A name for the 8-bit pixels, for ids and cache keys: the digest, and the grey scale if there is one."""
        return self.digest + "".join(f" {scale.black!r} {scale.white!r}" for scale in self.scales or ())

    @property
    def file_digest(self) -> str:
        """The digest of the whole file. A key frame's `digest` is this, a hyphen and the frame's number."""
        return self.digest.partition("-")[0]


@dataclass(frozen=True, slots=True)
class Skipped:
    """A file that is left out, and why."""

    path: str
    reason: str


@dataclass(frozen=True, slots=True)
class Caution:
    """Something about the data that a reader of the scores should know."""

    # A sentence without its full stop. It goes wherever the scores go, so it may name a class or a column,
    # but never a file, a folder or a patient.
    fact: str
    names: str = ""  # The files that it is about, or any other text that is exported only on request.
    undermines: bool = False  # Whether it makes the score misleading, and so stands beside the conclusion.
    # When it holds: "files" for every partition of the dataset, "split" for one that uses the given split.
    # One about the "items" depends on which are drawn and on their folds, so each partition finds its own.
    scope: Literal["files", "split", "items"] = "files"

    def __str__(self) -> str:
        return f"{self.fact}: {self.names}." if self.names else f"{self.fact}."


def sentences(cautions: Iterable[Caution]) -> list[str]:
    """A sentence per caution. Those that read alike, as they do without their names, are counted."""
    return [
        text if count == 1 else f"{text[:-1]} ({count:,} times)." for text, count in Counter(map(str, cautions)).items()
    ]


@dataclass(frozen=True, slots=True)
class Grouping:
    """How a dataset's groups were formed."""

    rule: str = ""  # Words that follow "Grouped by". They go wherever the scores go, so they name no file or patient.
    example: str = ""  # Two files of one group. It stays on this computer.


@dataclass(frozen=True)
class Dataset:
    """The readable images of a source, in order of name. No pixels are held."""

    name: str  # For display; never an absolute path.
    images: tuple[Image, ...]
    # Per image, numbered from 0 by first appearance. Images of one patient or video, and copies, share one.
    groups: tuple[int, ...]
    # The given splits, if any; each holds one part per image.
    splits: tuple[tuple[Part, ...], ...] = ()
    description: str = ""
    credit: str = ""
    skipped: tuple[Skipped, ...] = ()
    cautions: tuple[Caution, ...] = ()
    # As `groups`, but by the source's own patients or groups, whatever rule was chosen.
    own_groups: tuple[int, ...] = ()
    # As `groups`, but by copies alone: identical files and, unless that is switched off, near copies.
    copy_groups: tuple[int, ...] = ()
    grouping: Grouping = Grouping()
    # A digest of the patient's id by file name, where the source gives one.
    patients: Mapping[str, str] = field(default_factory=dict, repr=False, hash=False)
    # What `DatasetSpec.classes` and `column:NAME` can choose from, whatever was chosen this time.
    all_classes: tuple[str, ...] = ()
    columns: tuple[str, ...] = ()

    @property
    def classes(self) -> list[str]:
        return sorted({image.label for image in self.images})

    @property
    def scales(self) -> tuple[GreyScale, ...]:
        """The grey scale of each kind of deep image that it holds."""
        return scales_of(self.images)

    @property
    def is_video(self) -> bool:
        return any(image.frame is not None for image in self.images)

    @property
    def labels(self) -> tuple[int, ...]:
        """Per image, its class's position in `classes`."""
        position = {name: index for index, name in enumerate(self.classes)}
        return tuple(position[image.label] for image in self.images)

    @property
    def items(self) -> tuple[int, ...]:
        """Per image, the number of its item: the image itself, or the video that it is a key frame of."""
        return numbered(n if image.frame is None else (image.name, image.label) for n, image in enumerate(self.images))

    def subset(self, kept: Sequence[int]) -> Dataset:
        """The images at these positions, with their groups numbered anew and no given split."""
        numbers: dict[str, Any] = {
            name: numbered(getattr(self, name)[index] for index in kept)
            for name in ("groups", "own_groups", "copy_groups")
        }
        return replace(self, images=tuple(self.images[index] for index in kept), splits=(), **numbers)


def scales_of(images: Iterable[Image]) -> tuple[GreyScale, ...]:
    """The grey scales that these images are read by, each once."""
    return tuple(sorted({scale for image in images for scale in image.scales or ()}))


def numbered(keys: Iterable[Hashable]) -> tuple[int, ...]:
    """A number for each key, from 0 in order of first appearance. Equal keys share one."""
    numbers: dict[Hashable, int] = {}
    return tuple(numbers.setdefault(key, len(numbers)) for key in keys)


def reasons_of(skipped: Iterable[Skipped]) -> str:
    """Text that lists some of the skipped files, by reason."""
    by_reason = defaultdict(list)
    for file in skipped:
        by_reason[file.reason].append(file.path)
    return some_of(f"{some_of(paths)} ({reason})" for reason, paths in by_reason.items())
