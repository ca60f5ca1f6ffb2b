"""Embeddings or local descriptors that were computed elsewhere, as `file:FEATURES.npz`."""

import functools
import unicodedata
from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from pathlib import Path
from zipfile import BadZipFile

import numpy as np

from bossa_core.errors import InputError
from bossa_core.features.descriptor import Descriptor, Source, SourceFeatures, file_digest
from bossa_core.features.local import grid_positions
from bossa_core.wording import counted, some_of


@dataclass(frozen=True)
class FeatureFile(Source):
    """An `.npz` file with `paths`, and `features` that hold a vector, a matrix or a grid of vectors for each."""

    place: str
    reads_pixels = False

    def identity(self) -> str:
        try:
            return file_digest(Path(self.place))
        except OSError as error:
            raise InputError(f"Cannot read the features {self.place}: {error.strerror}.") from error

    def is_embedding(self) -> bool:
        return self._content()[1].ndim == 2

    def has_positions(self) -> bool:
        return self._content()[1].ndim == 4

    def unmatched(self, used: Collection[str], known: Collection[str]) -> str | None:
        rows, name = self._content()[0], Path(self.place).name
        surplus = [path for path in rows if path not in known]
        if missing := [path for path in used if path not in rows]:
            others = f" It has rows for files that the dataset lacks: {some_of(surplus)}." if surplus else ""
            raise InputError(
                f"{name} has no row for {counted(len(missing), 'image')}: {some_of(missing)}.{others} "
                "Its paths must be those that `bossa-lab inspect` shows."
            )
        return some_of(surplus) or None

    def run(self, names: Sequence[str], images: Sequence[np.ndarray]) -> list[SourceFeatures]:
        rows, features = self._content()
        shape = features.shape[1:3] if features.ndim == 4 else (1, features[0].size // features.shape[-1])
        positions, found = grid_positions(np.arange(shape[0]), np.arange(shape[1]), shape), []
        for own in (features[rows[name]].reshape(-1, features.shape[-1]) for name in names):
            real = ~np.isnan(own).all(axis=1)  # Rows of NaN pad an image that has fewer descriptors.
            found.append(SourceFeatures(own[real], positions[real], own[real].sum(axis=0) / max(real.sum(), 1)))
        return found

    def _content(self) -> tuple[dict[str, int], np.ndarray]:
        return _read(self.place, self.identity())


@functools.lru_cache(maxsize=256)
def file_descriptor(place: str) -> Descriptor:
    """The descriptor `file:PLACE`. The file is not read until a configuration uses it."""
    return Descriptor(
        Path(place).name, "Features from a file.", length=512, source=FeatureFile(str(Path(place).expanduser()))
    )


@functools.lru_cache(maxsize=4)
def _read(place: str, identity: str) -> tuple[dict[str, int], np.ndarray]:
    """The row of each path, and the features as float32."""
    name = Path(place).name
    try:
        with np.load(place, allow_pickle=False) as archive:
            paths, features = archive["paths"].astype(str), archive["features"].astype(np.float32, copy=False)
    except (ValueError, KeyError, TypeError, EOFError, BadZipFile) as error:
        raise InputError(
            f"{name} is not an .npz file with an array of text, `paths`, and one of numbers, `features`. Arrays of "
            "objects are not read: save paths.astype(str), and pad images that have fewer descriptors with rows of NaN."
        ) from error
    if paths.ndim != 1 or features.ndim not in (2, 3, 4) or len(paths) != len(features) or not features.size:
        raise InputError(
            f"{name} needs a row or a matrix per path, but has {paths.shape} paths and {features.shape} features."
        )
    names = [unicodedata.normalize("NFC", path).replace("\\", "/").removeprefix("./") for path in paths.tolist()]
    if twice := [path for path, count in Counter(names).items() if count > 1]:
        raise InputError(f"{name} has several rows for: {some_of(twice)}.")
    whole = np.isfinite(features).all(axis=-1) | (np.isnan(features).all(axis=-1) & (features.ndim > 2))
    if broken := [path for path, own in zip(names, whole, strict=True) if not own.all()]:
        raise InputError(f"{name} holds NaN or infinity for: {some_of(broken)}.")
    return {path: row for row, path in enumerate(names)}, features
