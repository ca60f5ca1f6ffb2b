"""Drop-down lists whose entries have names."""

from collections import Counter
from collections.abc import Mapping
from typing import Any

import streamlit as st

from bossa_core.experiments.spec import preset_names


def choose_named(label: str, names: Mapping[Any, str], **options: Any) -> Any:
    """The key of `names` whose name is chosen. `options` go to `st.selectbox`."""
    return st.selectbox(label, list(names), format_func=names.__getitem__, **options)


def choose_preset(key: str, explanation: str, **options: Any) -> str | None:
    """The chosen preset's name. The list starts empty."""
    return st.selectbox(
        "Preset", preset_names(), None, key=key, help=explanation, placeholder="Start from a preset", **options
    )


def told_apart(names: Mapping[str, str]) -> dict[str, str]:
    """`names`, by id, with the start of the id added to equal ones, since a list tells options apart by text."""
    counts = Counter(names.values())
    return {key: f"{name} ({key[:6]})" if counts[name] > 1 else name for key, name in names.items()}
