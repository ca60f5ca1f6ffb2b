"""Images that the user supplies: chosen from a dataset, or uploaded."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
import streamlit as st

from bossa_core.datasets.dataset import Dataset, GreyScale, Image
from bossa_core.datasets.decode.pixels import decode, read_pixels
from bossa_core.datasets.limits import MAX_IMAGE_BYTES
from bossa_core.serving.allowance import MAX_UPLOAD_BYTES
from bossa_core.serving.viewers import Viewer

_HELP = "JPEG, PNG, TIFF, BMP, WebP, DICOM and more. Nobody else sees an upload, and it is not stored."


class Upload(NamedTuple):
    """An uploaded image. It stays in its session: nothing made from it may enter a shared cache or the disk."""

    name: str
    content: bytes


def choose_image(dataset: Dataset, key: str) -> Image:
    """The dataset's image that the user chooses, by class and number."""
    label = st.selectbox("Class", dataset.classes, key=f"{key}-class", help="The class to take an image from.")
    own = [image for image in dataset.images if image.label == label]
    number = st.number_input("Image", 1, len(own), key=f"{key}-{len(own)}", help=f"Which of its {len(own):,} images.")
    return own[number - 1]


def upload_image(viewer: Viewer, label: str, key: str) -> Upload | None:
    """The image that the user has uploaded, if any."""
    file = st.file_uploader(label, key=key, max_upload_size=_megabytes(viewer), help=_HELP)
    return Upload(file.name, file.getvalue()) if file else None


def upload_images(viewer: Viewer, label: str, key: str) -> list[Upload]:
    """The images and zips that the user has uploaded."""
    files = st.file_uploader(label, key=key, accept_multiple_files=True, max_upload_size=_megabytes(viewer), help=_HELP)
    return [Upload(file.name, file.getvalue()) for file in files]


def _megabytes(viewer: Viewer) -> int:
    return (MAX_IMAGE_BYTES if viewer.is_owner else MAX_UPLOAD_BYTES) // 10**6


def pixels_of(
    image: Upload | Image, *, colour: bool, max_side: int, scales: tuple[GreyScale, ...] | None
) -> np.ndarray:
    """The image on a dataset's or a model's `scales`, shrunk to `max_side`. Raises InputError if it cannot be read."""
    if isinstance(image, Upload):
        return decode(image.content, image.name, colour=colour, max_side=max_side, scales=scales)
    return read_pixels(replace(image, scales=scales), colour=colour, max_side=max_side)
