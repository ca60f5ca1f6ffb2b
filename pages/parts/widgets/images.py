"""The images of a dataset or of a sweep's partition, listed once and then cached for a minute."""

from collections.abc import Sequence

import streamlit as st

from bossa_core.datasets.builtin import catalogue
from bossa_core.datasets.dataset import Dataset, Image
from bossa_core.datasets.loader import load_dataset
from bossa_core.datasets.sources import resolve_spec
from bossa_core.datasets.spec import DatasetSpec
from bossa_core.errors import InputError
from bossa_core.experiments.partition_images import partition_images
from bossa_core.export.thumbnails import stored_thumbnails
from bossa_core.results.records import Sweep
from bossa_core.results.store import load_partition

_FRESH_SECONDS = 60  # Listing a large dataset on every click would make the pages slow.


def dataset_of(source: DatasetSpec) -> Dataset:
    """Raises InputError if it cannot be read. It is never downloaded from here."""
    if any(entry.name == source.source and not entry.is_ready for entry in catalogue.entries()):
        raise InputError(f"{source.source} has not been downloaded to this computer.")
    return _loaded(resolve_spec(source).model_dump_json())


def partition_pictures(sweep: Sweep, partition: str) -> Sequence[Image | bytes]:
    """The partition's images if this computer has exactly those, else the thumbnails of its bundle, else nothing."""
    return _partition_images(sweep, partition, str(sweep.spec)) or stored_thumbnails(partition)


@st.cache_resource(ttl=_FRESH_SECONDS, max_entries=8, show_spinner="Reading the dataset")
def _loaded(source: str) -> Dataset:
    return load_dataset(DatasetSpec.model_validate_json(source))


@st.cache_resource(ttl=_FRESH_SECONDS, max_entries=16, show_spinner=False)
def _partition_images(_sweep: Sweep, partition: str, spec_text: str) -> list[Image]:
    try:
        return partition_images(_sweep, load_partition(partition), dataset_of)
    except InputError:
        return []
