import os
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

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
