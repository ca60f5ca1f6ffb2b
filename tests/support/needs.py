"""What a test needs of the machine. Without it the test is skipped, except in CI, where it fails."""

import os
import shutil

import pytest


def need(found, missing):
    """Return `found`, or end the test with the sentence `missing`."""
    if not found:
        (pytest.fail if os.environ.get("CI") else pytest.skip)(missing)
    return found


def program(name, package):
    return need(shutil.which(name), f"{name} is not installed (Debian: {package})")
