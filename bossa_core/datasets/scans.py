"""Scans of files: each one's digest and size, or why it cannot be used. They are cached per dataset."""

import stat
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from bossa_core.datasets import limits
from bossa_core.datasets.dataset import GreyScale, Image
from bossa_core.datasets.decode import formats
from bossa_core.datasets.decode.grey_scale import ValueRange
from bossa_core.datasets.decode.images import decode_picture
from bossa_core.datasets.digests import digest_of, digest_of_file, digest_of_patient, stamp_of
from bossa_core.errors import InputError
from bossa_core.progress import Progress
from bossa_core.storage import cache
from bossa_core.storage.files import content_id
from bossa_core.threads import parallel_map
lazy from bossa_core.datasets.decode.videos import cache_key_frames

_VERSION = 4
_BATCH = 256


class Scan(NamedTuple):
    """What one reading of a file found."""

    stamp: str = ""
    digest: str = ""
    width: int = 0
    height: int = 0
    frames: Sequence[int] = ()  # A video's key frames.
    patient: str = ""  # A hash of DICOM's patient id, so that the id itself is never stored.
    study: str = ""  # Likewise, of its StudyInstanceUID.
    partly_used: bool = False  # A file of several pages, or a video that ends early.
    remark: str = ""  # What else of the file is lost, as the fact of a caution.
    value_range: ValueRange | None = None  # For an image that needs a grey scale.
    problem: str = ""

    def images(
        self,
        name: str,
        label: str,
        path: Path,
        origin: str = "",
        scales: Sequence[GreyScale] = (),
        cells: Mapping[str, str] | None = None,
    ) -> list[Image]:
        """The file's image, or a video's key frames. It keeps the one of `scales` that is for its kind."""
        own = tuple(scale for scale in scales if self.value_range and scale.kind == self.value_range.kind)
        digests: dict[int | None, str] = {frame: f"{self.digest}-{frame}" for frame in self.frames}
        return [
            Image(name, label, digest, self.width, self.height, path, frame, self.stamp, origin, own, cells)
            for frame, digest in (digests or {None: self.digest}).items()
        ]


def scan_files(paths: Sequence[Path], dataset_id: str, progress: Progress) -> list[Scan]:
    """A scan per path. Only files that are new or have changed since the dataset's last scan are read."""
    key = "scan-" + content_id(_VERSION, dataset_id)
    known = {path: _from_json(fields) for path, fields in (cache.get_json(key) or {}).items()}
    pending = [path for path in paths if not _is_current(known.get(str(path)), path)]
    # Small first batches keep progress and cancelling prompt when each file is a long video.
    done, batch_size = 0, 4
    try:
        while done < len(pending):
            progress("Reading files", done, len(pending))
            batch = pending[done : done + batch_size]
            scans = parallel_map(scan_file, batch)
            known.update(zip(map(str, batch), scans, strict=True))
            done += len(batch)
            batch_size = 4 if any(scan.frames for scan in scans) else min(4 * batch_size, _BATCH)
    finally:
        if done:  # Also after a cancel. Problems are looked at afresh each time: a decoder may have been installed.
            cache.put_json(key, {path: scan for path, scan in known.items() if not scan.problem})
    if pending:
        progress("Reading files", done, len(pending))
    return [known[str(path)] for path in paths]


def scan_file(path: Path) -> Scan:
    """The scan of one file. One that cannot be used gets a `problem`, and raises no error."""
    try:
        return _examine(path)
    except InputError as error:
        return Scan(problem=str(error).rstrip("."))
    except FileNotFoundError:
        return Scan(problem="the file does not exist")
    except OSError as error:
        return Scan(problem=f"it cannot be opened ({error.strerror})")


def _from_json(fields: list[Any]) -> Scan:
    scan = Scan(*fields)
    return scan._replace(value_range=ValueRange(*scan.value_range)) if scan.value_range else scan


def _is_current(scan: Scan | None, path: Path) -> bool:
    try:
        return scan is not None and bool(scan.stamp) and scan.stamp == stamp_of(path.stat())
    except OSError:
        return False


def _examine(path: Path) -> Scan:
    status = path.stat()
    if not stat.S_ISREG(status.st_mode):
        raise InputError("it is not a file")
    stamp = stamp_of(status)
    with path.open("rb", buffering=0) as file:
        # One read takes in a typical photograph, and no more than the start of a video.
        content = file.read(min(status.st_size, 1 << 22))
        if formats.identify(content) == "video":
            return _examine_video(path, stamp)
        if len(content) < status.st_size:
            limits.check_bytes(status.st_size, limits.MAX_IMAGE_BYTES, "the file")
            content += file.readall()
    picture = decode_picture(content, colour=False, max_side=0)
    return Scan(
        stamp,
        digest_of(content),
        *picture.size,
        patient=digest_of_patient(picture.patient),
        study=digest_of_patient(picture.study),
        partly_used=picture.pages > 1,
        remark=picture.remark,
        value_range=picture.value_range(),
    )


def _examine_video(path: Path, stamp: str) -> Scan:
    digest = digest_of_file(path)
    video = cache_key_frames(path, digest)
    return Scan(stamp, digest, video.width, video.height, tuple(video.key_frames), partly_used=video.ends_early)
