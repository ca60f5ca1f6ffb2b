import os
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

from tests.support.needs import need

pytest_plugins = [
    "tests.support.clinic",
    "tests.support.runs",
    "tests.support.finished_sweep",
    "tests.support.three_datasets",
]

settings.register_profile(
    "seeded",
    derandomize=True,
    max_examples=30,
    deadline=None,
    database=None,
    suppress_health_check=[HealthCheck.function_scoped_fixture, HealthCheck.too_slow],
)
settings.load_profile("seeded")


@pytest.fixture(autouse=True)
def home(tmp_path_factory, monkeypatch):
    """Every test gets an empty BOSSA_HOME."""
    folder = tmp_path_factory.mktemp("home")
    monkeypatch.setenv("BOSSA_HOME", str(folder))
    return folder


@pytest.fixture(scope="session")
def real_data():
    """The folder with Flowers 17, the radiographs and the videos, which are not part of the project."""
    if not os.environ.get("BOSSA_TEST_DATA"):
        pytest.skip("BOSSA_TEST_DATA does not name a folder of real data")
    return Path(os.environ["BOSSA_TEST_DATA"]).resolve()


@pytest.fixture(scope="session")
def vlfeat():
    from tests.support import vlfeat

    need(vlfeat.library(), "VLFeat is not installed (Debian: libvlfeat-dev)")
    return vlfeat


@pytest.fixture
def photographs(tmp_path):
    """A folder per class: twelve 80 px crops from each of four photographs, with noise so that none is perfect."""
    import cv2
    import numpy as np
    from skimage import data

    rng = np.random.default_rng(0)
    for name in ("astronaut", "chelsea", "coffee", "rocket"):
        photograph, folder = getattr(data, name)(), tmp_path / "photographs" / name
        folder.mkdir(parents=True)
        for number in range(12):
            top, left = (rng.integers(side - 80) for side in photograph.shape[:2])
            crop = photograph[top : top + 80, left : left + 80, ::-1] + rng.normal(0, 2, (80, 80, 3))
            cv2.imwrite(str(folder / f"{number:02}.png"), crop.clip(0, 255).astype(np.uint8))
    return tmp_path / "photographs"
