"""`tiles`, the offline dataset: views of photographs that ship with scikit-image, one class per photograph."""

import importlib.metadata
import itertools
import zlib
from typing import Any

import cv2
import numpy as np

from bossa_core.datasets.cached_files import generated_folder, is_generated
from bossa_core.datasets.layouts.listing import ListedFile
from bossa_core.errors import InputError
from bossa_core.progress import Progress
from bossa_core.storage.files import content_id, write_atomically
from bossa_core.threads import parallel_map

SIDE = 192
QUADRANTS = 4
VIEWS_PER_QUADRANT = 8
_VERSION = 1


def list_tiles(record: dict[str, Any], progress: Progress) -> list[ListedFile]:
    """The views, after making those that are missing. Each is always the same, so processes may race to write it."""
    photographs: dict[str, str] = record["photographs"]
    folder = generated_folder() / f"tiles-{content_id(_VERSION, photographs)}"
    entries: dict[str, list[ListedFile]] = {label: [] for label in photographs}
    for label, quadrant, view in itertools.product(photographs, range(QUADRANTS), range(VIEWS_PER_QUADRANT)):
        name = f"{label}/quadrant{quadrant + 1}_view{view + 1}.jpg"
        entries[label].append(ListedFile(name, folder / name, label, group=f"{label}/{quadrant}"))
    if missing := [label for label in photographs if not all(is_generated(entry.path) for entry in entries[label])]:
        progress("Making the tiles", 0, len(missing))
        parallel_map(lambda label: _write_views(photographs[label], entries[label]), missing)
        progress("Making the tiles", len(missing), len(missing))
    return [entry for views in entries.values() for entry in views]


def make_views(photograph: np.ndarray, seed: int) -> list[np.ndarray]:
    """The views of each quadrant in turn. A quadrant is cut out first, so no view shows a pixel of another."""
    random = np.random.default_rng(seed)
    quadrants = [quadrant for half in np.array_split(photograph, 2) for quadrant in np.array_split(half, 2, axis=1)]
    return [
        _relight(_random_view(quadrant, random), random)
        for quadrant in map(_shrink, quadrants)
        for _ in range(VIEWS_PER_QUADRANT)
    ]


def _write_views(file_name: str, entries: list[ListedFile]) -> None:
    views = make_views(_read_photograph(file_name), seed=zlib.crc32(file_name.encode()))
    for entry, view in zip(entries, views, strict=True):
        content = cv2.imencode(".jpg", view, [cv2.IMWRITE_JPEG_QUALITY, 92])[1].tobytes()
        write_atomically(entry.path, content, durable=False)


def _read_photograph(file_name: str) -> np.ndarray:
    # Found without importing scikit-image, which takes longer than making the views, and moves its data folder.
    file = next((file for file in importlib.metadata.files("scikit-image") or [] if file.name == file_name), None)
    pixels = cv2.imdecode(np.frombuffer(file.read_binary(), np.uint8), cv2.IMREAD_ANYCOLOR) if file else None
    if pixels is None:
        raise InputError(f"tiles needs {file_name} from scikit-image. Run: pip install --force-reinstall scikit-image")
    return pixels


def _shrink(quadrant: np.ndarray) -> np.ndarray:
    """The quadrant at no more than 1.5 times a view's size. Warping does not filter, so a larger one would alias."""
    scale = min(1.0, 1.5 * SIDE / min(quadrant.shape[:2]))
    return cv2.resize(quadrant, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)


def _random_view(quadrant: np.ndarray, random: np.random.Generator) -> np.ndarray:
    height, width = quadrant.shape[:2]
    window = random.uniform(0.45, 0.85) * min(height, width)
    centre = np.array([random.uniform(window / 2, extent - window / 2) for extent in (width, height)])
    warp = cv2.getRotationMatrix2D(tuple(centre), random.uniform(-45, 45), SIDE / window)
    warp[:, 2] += SIDE / 2 - centre
    return cv2.warpAffine(quadrant, warp, (SIDE, SIDE), flags=cv2.INTER_LINEAR, borderMode=cv2.BORDER_REFLECT)


def _relight(view: np.ndarray, random: np.random.Generator) -> np.ndarray:
    """Vary tint, saturation and exposure, and add grain; otherwise colour or sharpness alone would tell the class."""
    light: np.ndarray = view.astype(np.float32)
    grain = random.standard_normal((SIDE, SIDE), np.float32) * random.uniform(0, 4)
    if view.ndim == 3:
        saturation = random.uniform(0.3, 1.1)
        mixing = saturation * np.eye(3) + (1 - saturation) / 3
        light, grain = cv2.transform(light, random.uniform(0.75, 1.25, (3, 1)) * mixing), grain[..., None]
    return (light * random.uniform(0.7, 1.2) + grain).clip(0, 255).astype(np.uint8)
