"""Which methods are the user's own: those of a plug-in, and features from a file."""

from collections.abc import Mapping
from typing import Any

from bossa_core.encoding.registry import POOLINGS
from bossa_core.experiments.plugins import plugins_of
from bossa_core.features.registry import DESCRIPTORS


def is_own(config: Mapping[str, Any], kinds: tuple[str, ...] = ("pooling", "descriptor")) -> bool:
    """Whether any channel of a stored configuration has a pooling or descriptor of the user's own."""
    return any(_is_own(kind, each[kind]) for each in (config, *config["channels"]) for kind in kinds)


def _is_own(kind: str, name: str) -> bool:
    if ":" in name:
        return name.startswith("file:")
    registry: Mapping[str, Any] = POOLINGS if kind == "pooling" else DESCRIPTORS
    return name not in registry or bool(plugins_of([registry[name]]))  # Results open without their plug-in.
