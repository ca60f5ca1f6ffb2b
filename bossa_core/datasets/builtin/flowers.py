"""Oxford Flowers 17 as its publisher offers it: an archive of numbered images, and three splits in a MATLAB file."""

import tarfile
from pathlib import Path
from typing import Any

lazy from scipy.io import loadmat

from bossa_core.datasets.builtin import downloads
from bossa_core.datasets.cached_files import generated_folder, is_generated
from bossa_core.datasets.dataset import Part
from bossa_core.datasets.digests import digest_of_file
from bossa_core.datasets.layouts.listing import ListedFile
from bossa_core.errors import InputError
from bossa_core.progress import Progress
from bossa_core.storage import cache
from bossa_core.storage.files import content_id, write_atomically

_NAME = "flowers17"
_PREFIXES: dict[Part, str] = {"train": "trn", "val": "val", "test": "tst"}
_SPLITS = (1, 2, 3)


def list_flowers(record: dict[str, Any], progress: Progress) -> list[ListedFile]:
    """The 1,360 images with their parts in the three splits, downloaded and unpacked if need be."""
    archive, splits_file = downloads.fetch(_NAME, record, progress)
    version = f"{_NAME}-{content_id(record['files'])}"
    labels = [label for label in record["classes"] for _ in range(record["images_per_class"])]
    names = [f"{label}/image_{number:04}.jpg" for number, label in enumerate(labels, 1)]
    folder = generated_folder() / version
    paths = [folder / name for name in names]
    missing = {f"jpg/{path.name}": path for path in paths if not is_generated(path)}
    parts = cache.get_json(version)  # Spares importing SciPy on every load.
    if missing or parts is None:
        for path, file in zip((archive, splits_file), record["files"], strict=True):
            if digest_of_file(path) != file["sha256"]:  # Files put there by hand have had no check yet.
                raise InputError(f"{path} has the wrong checksum. Delete it, and it will be downloaded again.")
        _unpack(archive, missing, progress)
        parts = _read_parts(splits_file, len(names))
        cache.put_json(version, parts)
    return [ListedFile(*fields) for fields in zip(names, paths, labels, map(tuple, parts), strict=True)]


def _unpack(archive: Path, targets: dict[str, Path], progress: Progress) -> None:
    done = 0
    with tarfile.open(archive) as members:
        for member in members:
            if (target := targets.get(member.name.removeprefix("./"))) and (content := members.extractfile(member)):
                write_atomically(target, content.read(), durable=False)
                done += 1
                progress(f"Unpacking {archive.name}", done, len(targets))


def _read_parts(splits_file: Path, count: int) -> list[list[Part]]:
    """Each image's part in each split. The file numbers images from 1."""
    rows = loadmat(splits_file)
    parts: list[list[Part]] = [["unused"] * len(_SPLITS) for _ in range(count)]
    for index, split in enumerate(_SPLITS):
        for part, prefix in _PREFIXES.items():
            for number in rows[f"{prefix}{split}"].ravel():
                parts[int(number) - 1][index] = part
    return parts
