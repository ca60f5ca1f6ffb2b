"""The paths in descriptors' names, as in `file:FEATURES.npz` and `net:FOLDER`."""

import os
from collections.abc import Callable, Mapping
from pathlib import Path, PureWindowsPath
from typing import Any


def is_path(place: str) -> bool:
    """Whether a network's place is a folder, and not a name on the model hub."""
    return place.startswith((".", "~")) or bool(PureWindowsPath(place).anchor) or os.path.isdir(place)  # noqa: PTH112


def absolute_name(descriptor: str, folder: Path = Path()) -> str:
    """The name with any path made absolute, from `folder`, so that it means the same to a worker."""
    family, _, place = descriptor.partition(":")
    if family == "file" or (family == "net" and (is_path(place) or (folder / place).is_dir())):
        return f"{family}:{(folder / Path(place).expanduser()).resolve()}"
    return descriptor


def public_name(descriptor: str) -> str:
    """The name with only the last part of any path, as results hold it and others may see it."""
    family, _, place = descriptor.partition(":")
    if family == "file" or (family == "net" and is_path(place)):
        return f"{family}:{'./' * (family == 'net')}{PureWindowsPath(place).name or Path(place).resolve().name}"
    return descriptor


def renamed(spec: Mapping[str, Any], rename: Callable[[str], str]) -> dict[str, Any]:
    """A spec's `grid` and `channels`, with each descriptor renamed."""
    grid = {name: [*map(rename, values)] if name == "descriptor" else values for name, values in spec["grid"].items()}
    channels = [
        {name: rename(value) if name == "descriptor" else value for name, value in channel.items()}
        for channel in spec["channels"]
    ]
    return {"grid": grid, "channels": channels}
