"""The files of `predict --explain`: for each image, STEM.png with the overlay and STEM.npy with the map."""

import io
import itertools
from collections.abc import Sequence
from pathlib import Path, PurePosixPath

import numpy as np
import PIL.Image
from PIL.PngImagePlugin import PngInfo

from bossa_core.datasets.dataset import Image
from bossa_core.errors import InputError
from bossa_core.models.evidence.maps import Evidence
from bossa_core.models.evidence.overlays import overlay
from bossa_core.storage.outputs import EVIDENCE_MAP, EVIDENCE_MARK, EVIDENCE_PICTURE


def plan_files(folder: Path, images: Sequence[Image]) -> list[tuple[Path, Path]]:
    """Each image's picture and map. Raises InputError if writing one would lose anything.

    A key frame's stem ends with its number. Of equal stems, the second gets "-2", whatever their letter case.
    """
    stems = [PurePosixPath(each.name).stem + ("" if each.frame is None else f"-frame{each.frame}") for each in images]
    natural, used, planned = {stem.casefold() for stem in stems}, set(), []
    inputs = {image.path.resolve() for image in images}
    for stem in stems:
        if stem.casefold() in used:
            numbered = (f"{stem}-{number}" for number in itertools.count(2))
            stem = next(each for each in numbered if each.casefold() not in natural and each.casefold() not in used)
        used.add(stem.casefold())
        planned.append(paths := (folder / f"{stem}.png", folder / f"{stem}.npy"))
        for kind, path in zip((EVIDENCE_PICTURE, EVIDENCE_MAP), paths, strict=True):
            if path.resolve() in inputs:
                raise InputError(f"Cannot write {path}: it is one of the images to classify. Choose another folder.")
            kind.check(path)
    return planned


def write_files(paths: tuple[Path, Path], grey: np.ndarray, evidence: Evidence) -> None:
    """Write the overlay on `grey` and the map, each with the mark that lets a later run replace it."""
    picture, values, notes = io.BytesIO(), io.BytesIO(), PngInfo()
    notes.add_text("Software", EVIDENCE_MARK.decode())
    notes.add_itxt("Description", f"Evidence for {evidence.label}")
    PIL.Image.fromarray(overlay(grey, evidence)).save(picture, "PNG", pnginfo=notes, compress_level=1)
    np.save(values, evidence.values)
    EVIDENCE_PICTURE.write(paths[0], picture.getvalue())
    EVIDENCE_MAP.write(paths[1], values.getvalue() + EVIDENCE_MARK)  # Readers stop at the array's end.
