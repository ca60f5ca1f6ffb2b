"""Download a catalogue dataset in the background, with its progress on the job board."""

import threading

from bossa_core.datasets.builtin import catalogue
from bossa_core.datasets.loader import load_dataset
from bossa_core.datasets.spec import DatasetSpec
from bossa_core.errors import Cancelled, InputError
from bossa_core.jobs import board
from bossa_core.progress import no_progress
from bossa_core.storage.files import content_id


def awaits_download(source: str) -> catalogue.CatalogueEntry | None:
    """The source's catalogue entry, if loading it would start a download."""
    return next((entry for entry in catalogue.entries() if entry.name == source and not entry.is_ready), None)


def download_job(name: str) -> str:
    """The id of this dataset's download on the job board."""
    return content_id("download", name)


def start_download(name: str) -> None:
    """Start downloading a catalogue dataset in a thread. Returns once the job shows as running, or has ended."""
    job, begun = download_job(name), threading.Event()

    def fetch() -> None:
        try:
            with board.working_on(job, no_progress) as progress:
                begun.set()
                load_dataset(DatasetSpec(source=name), progress)
        except InputError as error:
            board.write(job, "error", str(error))
        except Cancelled:
            pass
        finally:
            begun.set()

    if board.status(job).state != "running":
        board.write(job, "error", None)
        threading.Thread(target=fetch, daemon=True).start()
        begun.wait()
