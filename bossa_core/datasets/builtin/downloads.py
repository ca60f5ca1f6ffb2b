"""Fetch a catalogue entry's files into the user's data folder, with progress and a checksum."""

from pathlib import Path
from typing import Any

lazy import pooch
lazy import requests

from bossa_core.errors import InputError
from bossa_core.progress import Progress
from bossa_core.storage.places import data_folder

_TIMEOUT_SECONDS = 20
_ATTEMPTS = 4


class _ProgressBar:
    """The interface that pooch expects of a progress bar."""

    def __init__(self, stage: str, size: int, progress: Progress) -> None:
        self.stage, self.size, self.progress = stage, size, progress
        self.total = self.done = 0

    def update(self, count: int) -> None:
        self.done = min(self.done + count, self.size)
        self.progress(self.stage, self.done, self.size)

    def reset(self) -> None:
        self.done = 0

    def close(self) -> None:
        """Nothing is held open."""


def download_folder(name: str) -> Path:
    return data_folder() / "downloads" / name


def missing_files(name: str, record: dict[str, Any]) -> list[dict[str, Any]]:
    return [file for file in record.get("files", ()) if not (download_folder(name) / file["name"]).is_file()]


def fetch(name: str, record: dict[str, Any], progress: Progress) -> list[Path]:
    """The paths of a dataset's files, after downloading those that are missing."""
    folder = download_folder(name)
    for file in missing_files(name, record):
        _download(file, record, folder, progress)
    return [folder / file["name"] for file in record["files"]]


def _download(file: dict[str, Any], record: dict[str, Any], folder: Path, progress: Progress) -> None:
    bars: list[_ProgressBar] = []

    def attempt(*arguments: Any) -> None:
        bars.append(_ProgressBar(f"Downloading {file['name']}", file["bytes"], progress))
        pooch.HTTPDownloader(progressbar=bars[-1], chunk_size=1 << 18, timeout=_TIMEOUT_SECONDS)(*arguments)

    pooch.get_logger().setLevel("WARNING")
    source = pooch.Pooch(folder, record["url"], {file["name"]: file["sha256"]}, retry_if_failed=_ATTEMPTS - 1)
    by_hand = (
        f"You can also fetch {' and '.join(other['name'] for other in record['files'])} from {record['url']} "
        f"yourself, and put them in {folder}."
    )
    failed = f"Cannot download {file['name']}"
    try:
        source.fetch(file["name"], downloader=attempt)
    except requests.HTTPError as error:
        status = getattr(error.response, "status_code", "an error")
        raise InputError(f"{failed}: the server answered {status}. {by_hand}") from error
    except requests.RequestException as error:
        if any(bar.total or bar.done for bar in bars):
            raise InputError(f"{failed}: the connection broke off, in {_ATTEMPTS} attempts. {by_hand}") from error
        raise InputError(f"{failed}: you seem to be offline, or the server is down. {by_hand}") from error
    except OSError as error:
        raise InputError(f"{failed} into {folder}: {error.strerror or error}.") from error
    except ValueError as error:
        raise InputError(f"{failed}: what arrived has the wrong checksum, and was deleted. {by_hand}") from error
