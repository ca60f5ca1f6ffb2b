"""Where the classroom pages get their images: a dataset, a sweep's partition, or an upload."""

import base64
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import streamlit as st

from bossa_core.datasets.builtin import catalogue
from bossa_core.datasets.dataset import Dataset, Image
from bossa_core.datasets.limits import MAX_IMAGE_BYTES
from bossa_core.datasets.loader import load_dataset
from bossa_core.datasets.sources import resolve_spec
from bossa_core.datasets.spec import DatasetSpec
from bossa_core.errors import InputError
from bossa_core.experiments.folds import make_partition
from bossa_core.experiments.spec import make_spec
from bossa_core.export.thumbnails import stored_thumbnails
from bossa_core.results.records import Sweep
from bossa_core.serving.allowance import MAX_UPLOAD_BYTES
from bossa_core.teaching.pictures import as_jpeg
from pages.parts.widgets.frame import Viewer

_FRESH_SECONDS = 60  # Listing a large dataset on every click would make the pages slow.


class Upload(NamedTuple):
    """It lives in its visitor's session only. Nothing made from it may enter a shared cache or the disk."""

    name: str
    content: bytes


def dataset_of(source: DatasetSpec) -> Dataset:
    """Raises InputError if it cannot be read. It is never downloaded from here."""
    if any(entry.name == source.source and not entry.is_ready for entry in catalogue.entries()):
        raise InputError(f"{source.source} has not been downloaded to this computer.")
    return _loaded(resolve_spec(source).model_dump_json())


def partition_pictures(sweep: Sweep, partition: str) -> Sequence[Image | bytes]:
    """The partition's images if this computer has exactly those, else the thumbnails of its bundle, else nothing."""
    limit = next(entry.config.get("limit") for entry in sweep.entries if entry.partition == partition)
    return _partition_images(sweep, partition, limit, str(sweep.spec)) or stored_thumbnails(partition)


def choose_image(dataset: Dataset, key: str) -> Image:
    label = st.selectbox("Class", dataset.classes, key=f"{key}-class", help="The class to take an image from.")
    own = [image for image in dataset.images if image.label == label]
    number = st.number_input("Image", 1, len(own), key=f"{key}-{len(own)}", help=f"Which of its {len(own):,} images.")
    return own[number - 1]


def upload_image(viewer: Viewer, label: str, key: str) -> Upload | None:
    file = st.file_uploader(
        label,
        key=key,
        max_upload_size=(MAX_IMAGE_BYTES if viewer.is_owner else MAX_UPLOAD_BYTES) // 10**6,
        help="JPEG, PNG, TIFF, BMP, WebP, DICOM and more. Nobody else sees it, and it is not stored.",
    )
    return Upload(file.name, file.getvalue()) if file else None


def inline(picture: np.ndarray) -> str:
    """For `st.image`. Given pixels, Streamlit would publish them at an address that anyone admitted can fetch."""
    return f"data:image/jpeg;base64,{base64.b64encode(as_jpeg(picture)).decode()}"


@st.cache_resource(ttl=_FRESH_SECONDS, max_entries=8, show_spinner="Reading the dataset")
def _loaded(source: str) -> Dataset:
    return load_dataset(DatasetSpec.model_validate_json(source))


@st.cache_resource(ttl=_FRESH_SECONDS, max_entries=16, show_spinner=False)
def _partition_images(_sweep: Sweep, partition: str, limit: int | None, spec_text: str) -> list[Image]:
    try:
        spec = make_spec(_sweep.spec)
        found, images = make_partition(dataset_of(spec.dataset), spec, limit)
    except InputError:
        return []
    return images if found.id == partition else []
