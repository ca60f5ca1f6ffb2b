"""The manual's own examples, for tests that follow it."""

import re
from pathlib import Path


def write_plugin(folder):
    """Save the manual's plug-in as damped.py, and return its path."""
    page = (Path(__file__).parents[2] / "docs" / "own-methods.md").read_text(encoding="utf-8")
    (folder / "damped.py").write_text(re.search(r"```python\n(.*?)```", page, re.DOTALL)[1], encoding="utf-8")
    return folder / "damped.py"
