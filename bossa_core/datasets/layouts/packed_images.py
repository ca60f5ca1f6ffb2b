"""Images held as arrays or inside a table: `.npz` in MedMNIST's form, and Parquet as Hugging Face writes it.

Each image becomes a file in the cache, so that everything after reads them as it reads any other.
"""

import io
import json
import posixpath
import re
import shutil
import zipfile
import zlib
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
lazy import imagecodecs
lazy import pyarrow
lazy import pyarrow.parquet
lazy import tifffile

from bossa_core.datasets import limits
from bossa_core.datasets.cached_files import generated_folder, is_generated
from bossa_core.datasets.digests import digest_of_file
from bossa_core.datasets.layouts.listing import clean_name
from bossa_core.datasets.layouts.split_names import part_named
from bossa_core.errors import InputError
from bossa_core.progress import Progress
from bossa_core.storage.files import content_id, write_atomically
from bossa_core.wording import some_of
lazy from bossa_core.datasets.layouts.archives import open_zip

Unpacked = tuple[list[dict[str, Any]], dict[str, Path]]  # A record for each image, and the files by name.
_CHANNELS = (1, 3, 4)
_ARRAY_ROLES = {
    **dict.fromkeys(("images", "image", "imgs", "x", "data"), "images"),
    **dict.fromkeys(("labels", "label", "y", "target", "targets"), "label"),
}


def checked_image(image: Any) -> np.ndarray:
    """One image as an array of (height, width) or (height, width, channels). Raises InputError for any other."""
    pixels = np.asarray(image)
    if pixels.ndim == 3 and pixels.shape[2] not in _CHANNELS and pixels.shape[0] in _CHANNELS:
        pixels = np.moveaxis(pixels, 0, 2)  # As PyTorch orders them.
    if pixels.dtype.kind not in "buif" or not pixels.size or pixels.shape[2:] not in ((), (1,), (3,), (4,)):
        raise InputError(f"an array of {pixels.dtype} with shape {pixels.shape} is not a grey or colour image")
    if pixels.ndim < 2:
        raise InputError(f"each image has the shape {pixels.shape}; reshape them to (images, height, width)")
    return pixels[..., 0] if pixels.shape[2:] == (1,) else pixels


def image_file(pixels: np.ndarray) -> bytes:
    """A checked image as PNG or, if it is not of 8 bits, as a TIFF to which the dataset's one scale applies."""
    if pixels.dtype in (np.uint8, bool):
        return bytes(
            imagecodecs.png_encode(np.ascontiguousarray(pixels * np.uint8(255 if pixels.dtype == bool else 1)))
        )
    file, kept = io.BytesIO(), pixels if pixels.dtype in (np.uint16, np.int16) else pixels.astype(np.float32)
    tifffile.imwrite(file, kept, photometric="rgb" if pixels.ndim == 3 else "minisblack")
    return file.getvalue()


def label_cells(label: Any) -> dict[str, Any]:
    """One image's label as cells. A row of several values, such as a one-hot row, gives the columns 0, 1, 2, …"""
    values = [
        value.decode(errors="replace") if isinstance(value, bytes) else value for value in np.ravel(label).tolist()
    ]
    return {"label": values[0]} if len(values) == 1 else dict(zip(map(str, range(len(values))), values, strict=True))


def read_npz(path: Path, progress: Progress) -> Unpacked:
    """The images and labels of arrays named `train_images` and `train_labels`, or `x_test` and `y_test`, and so on."""
    records: list[dict[str, Any]] = []
    files, folder = {}, _fresh_folder(path)
    try:
        with open_zip(path, "it"), np.load(path, allow_pickle=False) as arrays:
            for part, (images_key, labels_key) in _array_pairs(arrays.files).items():
                images, labels = arrays[images_key], arrays[labels_key]
                if not images.ndim or images.shape[:1] != labels.shape[:1]:
                    raise InputError(f"{images_key} has the shape {images.shape}, but {labels_key} has {labels.shape}")
                limits.check_file_count(len(records) + len(images), "it")
                for number, (image, label) in enumerate(zip(images, labels, strict=True)):
                    name = posixpath.join(part, f"{number:0{len(str(len(images)))}}")
                    files[name] = folder / str(len(records))
                    if not is_generated(files[name]):
                        _keep(files[name], image_file(checked_image(image)), number, len(images), progress)
                    records.append({"path": name} | label_cells(label) | ({"split": part} if part else {}))
    except (ValueError, EOFError, zipfile.BadZipFile, zlib.error) as error:
        if isinstance(error, InputError):
            raise
        raise InputError(f"its arrays cannot be read; they must hold plain numbers or text ({error})") from error
    return records, files


def read_parquet(path: Path, progress: Progress) -> Unpacked:
    """A Parquet file's rows, with names for its class numbers, and the images of its first column that holds any."""
    records: list[dict[str, Any]] = []
    files, folder = {}, _fresh_folder(path)
    try:
        with pyarrow.parquet.ParquetFile(path) as table:
            limits.check_file_count(count := table.metadata.num_rows, "it")
            names = dict(_class_names(table.schema_arrow.metadata or {}))
            for number, row in enumerate(row for batch in table.iter_batches(256) for row in batch.to_pylist()):
                contents: dict[str, Any] = {
                    key: cell.get("bytes") if isinstance(cell, dict) else cell for key, cell in row.items()
                }
                images = [key for key, content in contents.items() if isinstance(content, bytes)]
                record = {key: names[key].get(cell) if key in names else cell for key, cell in row.items()}
                if images:
                    own = row[images[0]].get("path") if isinstance(row[images[0]], dict) else None
                    # A name of its own is kept, since it may tell the patient. It may come twice.
                    name = clean_name(posixpath.basename(own or ""))
                    name = name if name and name not in files else f"{number:0{len(str(count))}} {name}".strip()
                    files[name] = folder / str(number)
                    if not is_generated(files[name]):
                        _keep(files[name], contents[images[0]], number, count, progress)
                    record = {key: cell for key, cell in record.items() if key not in images} | {images[0]: name}
                records.append(record)
    except pyarrow.ArrowException as error:
        raise InputError(f"it cannot be opened as Parquet ({error})") from error
    return records, files


def _class_names(metadata: dict[bytes, bytes]) -> Iterator[tuple[str, dict[int, str]]]:
    """Each column's class names by number. Hugging Face gives an unlabelled row the number -1, which has none."""
    features = json.loads(metadata.get(b"huggingface", b"{}")).get("info", {}).get("features", {})
    for column, feature in features.items():
        if isinstance(feature, dict) and "names" in feature:
            yield column, dict(enumerate(feature["names"]))


def _array_pairs(keys: list[str]) -> dict[str, tuple[str, str]]:
    """The keys of the images and of the labels, by part. Arrays of no part are under the empty name."""
    found: dict[str, dict[str, str]] = {}
    for key in keys:
        words = re.findall(r"[^\W_]+", key.casefold())
        part = next(filter(None, map(part_named, words)), "")
        if len(rest := [word for word in words if not part_named(word)]) == 1 and rest[0] in _ARRAY_ROLES:
            found.setdefault(part, {})[_ARRAY_ROLES[rest[0]]] = key
    if not (pairs := {part: (own["images"], own["label"]) for part, own in found.items() if len(own) == 2}):
        raise InputError(
            f"its arrays are {some_of(keys) or 'none'}; name them images and labels, or train_images, train_labels, "
            "test_images and so on"
        )
    return pairs


def _fresh_folder(path: Path) -> Path:
    """The folder for the images of the file as it is now. Those of its earlier versions are deleted."""
    home = generated_folder() / f"packed-{content_id(str(path))}"
    folder = home / content_id(digest_of_file(path))
    for earlier_version in set(home.glob("*")) - {folder}:
        shutil.rmtree(earlier_version, ignore_errors=True)
    return folder


def _keep(path: Path, content: bytes, done: int, total: int, progress: Progress) -> None:
    if done % 256 == 0:
        progress("Unpacking", done, total)
    write_atomically(path, content, durable=False)
