"""Three small datasets whose defaults settle differently, and a sweep over them."""

import numpy as np
import pytest
from PIL import Image

from bossa_core.experiments.plan import make_plan
from bossa_core.experiments.spec import make_spec
from bossa_core.jobs.foreground import run_here

GRID = {"level": 0, "words": 8, "pooling": "bow,bossa,vlad", "protocol": "cv:2"}


@pytest.fixture
def three_datasets(tmp_path):
    """Folders of noisy stripes: one plain, one of small images, and one with unequal classes."""
    random = np.random.default_rng(0)
    for name, side, counts in (("plain", 64, (12, 12)), ("small", 28, (12, 12)), ("unequal", 48, (20, 8))):
        for label, count in enumerate(counts):
            (folder := tmp_path / "private" / name / f"class{label}").mkdir(parents=True)
            for number in range(count):
                stripes = 5 * np.sin(np.indices((side, side))[label] / 2 + random.uniform(0, 6))
                pixels = np.clip(random.normal(128, 40, (side, side)) + stripes, 0, 255).astype(np.uint8)
                Image.fromarray(pixels).save(folder / f"{label}{number:02}.png")
    return [tmp_path / "private" / name for name in ("plain", "small", "unequal")]


def run_on(datasets, **fields):
    return run_here(make_plan(make_spec({"dataset": datasets} | GRID | fields)))
