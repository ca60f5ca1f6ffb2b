"""Decide what kind of thing a source is, and have the right reader list it."""

from pathlib import Path

from bossa_core.datasets import catalogue, trees
from bossa_core.datasets.folders import list_folders
from bossa_core.datasets.listing import Listing, clean_name
from bossa_core.datasets.model import Progress, no_progress
from bossa_core.datasets.mura import list_mura
from bossa_core.datasets.spec import DatasetSpec
from bossa_core.errors import InputError


def resolve_spec(spec: DatasetSpec) -> DatasetSpec:
    if spec.source in catalogue.names():
        return spec
    return spec.model_copy(update={"source": str(Path(spec.source).expanduser().absolute())})


def list_source(source: str, progress: Progress = no_progress) -> Listing:
    if source in catalogue.names():
        return catalogue.list_entry(source, progress)
    path = Path(source)
    if not path.is_dir():
        raise InputError(f"There is no folder {source}.")
    media = trees.media_of(trees.walk(path))
    name = clean_name(path.name)
    return list_mura(name, media) or list_folders(name, media)
