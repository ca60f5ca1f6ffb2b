"""Paths as people type and paste them."""

import os
from pathlib import Path


def typed_path(text: str | Path) -> Path:
    """An absolute path. Stray spaces and the quotation marks of "Copy as path" go, unless the name really has them."""
    text = os.fspath(text)
    if not os.path.lexists(text):
        text = os.path.expanduser(text.strip().strip("\"'"))  # noqa: PTH111 (Path's raises for an unknown ~name)
    return Path(os.path.abspath(text))  # noqa: PTH100 (unlike resolve, it keeps the name of a link)
