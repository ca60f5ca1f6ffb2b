"""The project as users get it: a wheel, or a git address, installed away from the checkout."""

import json
import os
import socket
import subprocess
import sys
import time
import urllib.request
from pathlib import Path

import psutil
import pytest

from tests.support.student import Tab, new_visitor

PROJECT = Path(__file__).parents[1]


def pip(*words):
    subprocess.run([sys.executable, "-m", "pip", "-q", *map(str, words)], check=True)


@pytest.fixture(params=["wheel", "git"])
def installed(request, tmp_path):
    """Only the project is installed anew; its dependencies are those of this environment."""
    if request.param == "wheel":
        pip("wheel", "--no-deps", "--no-build-isolation", "-w", tmp_path, PROJECT)
        [source] = tmp_path.glob("*.whl")
    elif (PROJECT / ".git").exists():
        source = f"git+{PROJECT.as_uri()}"
    else:
        pytest.skip("This copy is not a git checkout")
    pip("install", "--no-deps", "--no-build-isolation", "--target", tmp_path / "site", source)
    return tmp_path / "site"


def test_an_installed_copy_runs_and_serves(installed, tmp_path):
    assert {path.name.split("-")[0] for path in installed.iterdir()} == {"bossa_core", "bossa_lab", "bin"}
    options = {"cwd": tmp_path, "env": os.environ | {"PYTHONPATH": str(installed)}}
    where = subprocess.check_output([sys.executable, "-c", "import bossa_core; print(bossa_core.__file__)"], **options)
    assert Path(where.decode().strip()).is_relative_to(installed)
    [command] = (installed / "bin").glob("bossa-lab*")
    output = json.loads(subprocess.check_output([command, "run", "tiles", "--preset", "fast", "--json"], **options))
    assert 0.6 < output["results"][0]["accuracy"] < 0.95

    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    server = psutil.Popen([command, "--port", str(port), "--no-browser"], **options)
    try:
        for _ in range(600):
            try:
                page = urllib.request.urlopen(f"http://127.0.0.1:{port}", timeout=10).read()
                break
            except OSError:
                assert server.poll() is None
                time.sleep(0.1)
        assert b"<html" in page
        url = f"http://127.0.0.1:{port}"
        with Tab(url, new_visitor(url)) as tab:
            tab.wait_until_finished()
            assert (tab.errors, tab.charts) == ([], 5)
    finally:
        for process in (*server.children(recursive=True), server):
            process.kill()
