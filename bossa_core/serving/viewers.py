"""Who is looking, and what they may see. Rights come from the owner's token alone, never from an address."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from bossa_core.datasets import saved
from bossa_core.datasets.builtin import catalogue
from bossa_core.datasets.sources import resolve_spec
from bossa_core.datasets.spec import DatasetSpec
from bossa_core.results.records import Sweep
from bossa_core.serving.advice import without_pip
from bossa_core.serving.downloads import awaits_download
from bossa_core.serving.keys import Keys
from bossa_core.storage.places import APP_FOLDER, cache_folder, data_folder

_PATH_START = r"(?<![^\s'\"(])(?:/|[A-Za-z]:[\\/]|\\\\)(?=\S)"
_PATH_REST = r"[^\s'\"]*?(?=[.,:;)]?(?:[\s'\"]|$))"


@dataclass(frozen=True)
class Viewer:
    """One browser: the owner's or a visitor's."""

    id: str  # The `requester` of this browser's jobs.
    is_owner: bool

    def may_use(self, dataset: DatasetSpec) -> bool:
        return self.is_owner or is_offered(dataset)

    def may_see_work_on(self, dataset: DatasetSpec) -> bool:
        """Whether this viewer may see stored work on the dataset.

        Work that names no classes had all of them, also those that the owner has since left out.
        """
        record = saved.find(dataset.source)
        return self.is_owner or (is_offered(dataset) and bool(dataset.classes or not (record and record.classes)))

    def may_see(self, sweep: Sweep) -> bool:
        try:
            datasets = map(DatasetSpec.model_validate, sweep.datasets.values())
            return self.is_owner or all(map(self.may_see_work_on, datasets))
        except ValueError:  # An imported sweep need not say where its images were.
            return False

    def redact(self, message: str) -> str:
        """The message as this viewer may read it: a visitor learns no path on the server, and is sent to no pip."""
        if self.is_owner:
            return message
        message = without_pip(message)
        # Named one by one, since a path with spaces has no end that a pattern could find.
        known = [
            data_folder(),
            cache_folder(),
            APP_FOLDER,
            Path.home(),
            *(each.location for each in saved.list_saved()),
        ]
        starts = [re.escape(path) for path in sorted(map(str, known), key=len, reverse=True) if len(path) > 1]
        return re.sub(f"(?:{'|'.join([*starts, _PATH_START])}){_PATH_REST}", "(a path on the server)", message)


def identify(cookies: Mapping[str, str], keys: Keys) -> Viewer:
    """The viewer whose browser sent these cookies."""
    if keys.remembered("token", cookies):
        return Viewer("owner", is_owner=True)
    return Viewer(f"visitor {cookies.get(keys.cookie_name('visitor'), '')}", is_owner=False)


def offers() -> set[DatasetSpec]:
    """Everything that visitors may use now. Narrowing or regrouping a dataset makes it another offer."""
    ready = {DatasetSpec(source=entry.name) for entry in catalogue.entries() if entry.is_ready}
    return ready | {record.spec for record in saved.list_saved() if record.offered}


def is_offered(dataset: DatasetSpec) -> bool:
    """Whether visitors may use it: a catalogue dataset on disk, or a saved one within the classes offered.

    A saved dataset counts by its id alone, because its name could also be the name of a folder.
    """
    if dataset.source in catalogue.names():
        return (
            not awaits_download(dataset.source)
            and dataset.group in ("auto", "none")
            and dataset.label == dataset.split == "auto"
        )
    record = saved.find(dataset.source)
    if record is None or record.id != dataset.source or not record.offered:
        return False
    resolved = resolve_spec(dataset)
    classes = resolved.classes
    within_offer = not record.classes or (bool(classes) and set(classes) <= set(record.classes))
    # Another label rule could bring back files that the owner's leaves out, or show a column of her table.
    is_read_alike = (resolved.label, resolved.split) == (record.label, record.split)
    return dataset.group in ("auto", record.group) and within_offer and is_read_alike
