"""The project as users get it: a wheel, or a git address, installed away from the checkout."""

import json
import os
import socket
import subprocess
import sys
import time
import tomllib
import urllib.request
import venv
from pathlib import Path

import psutil
import pytest

from tests.support.student import Tab, new_visitor

PROJECT = Path(__file__).parents[1]
PLATFORMS = {
    "Linux with glibc 2.28 or later on x86-64 and Arm": ["x86_64-manylinux_2_28", "aarch64-manylinux_2_28"],
    "Windows on x86-64": ["x86_64-pc-windows-msvc"],
    "macOS 15 or later on Apple silicon": ["aarch64-apple-darwin"],
}


def pip(*words, python=sys.executable):
    subprocess.run([python, "-m", "pip", "-q", *map(str, words)], check=True)


@pytest.mark.slow
def test_a_wheel_holds_one_package_that_runs_and_serves_where_only_bossa_home_can_be_written(tmp_path, home):
    """Only the project is installed anew; its dependencies are those of this environment."""
    pip("wheel", "--no-deps", "--no-build-isolation", "-w", tmp_path, PROJECT)
    site = tmp_path / "site"
    pip("install", "--no-deps", "--no-compile", "--target", site, *tmp_path.glob("*.whl"))
    assert {path.name.split("-")[0] for path in site.iterdir()} == {"bossa_core", "bossa_lab", "bin"}
    # A file in a folder's place stops root too, as permissions would not.
    for module in site.rglob("*.py"):
        module.with_name("__pycache__").touch()
    (missing := tmp_path / "user").symlink_to(tmp_path / "gone")  # No folder can be made through it.
    nowhere = dict.fromkeys(("HOME", "XDG_CACHE_HOME", "XDG_DATA_HOME"), str(missing)) | {"NUMBA_CACHE_DIR": ""}
    options = {"cwd": tmp_path, "env": os.environ | nowhere | {"PYTHONPATH": str(site)}}
    where = subprocess.check_output([sys.executable, "-c", "import bossa_core; print(bossa_core.__file__)"], **options)
    assert Path(where.decode().strip()).is_relative_to(site)
    check_that_it_runs_and_serves(site, options)
    if sys.platform == "linux":  # Elsewhere these variables do not move the user's folders.
        assert list((home / "cache" / "compiled").rglob("*.nbc"))
        options["env"]["BOSSA_HOME"] = ""
        refused = subprocess.run(
            [site / "bin" / "bossa-lab", "run", "tiles"], capture_output=True, text=True, **options
        )
        assert "BOSSA_HOME can name another folder" in refused.stderr
        assert "Traceback" not in refused.stderr


@pytest.mark.slow
def test_a_git_address_installs_with_its_dependencies(tmp_path, monkeypatch):
    monkeypatch.delenv("PYTHONPATH", raising=False)
    (builder := venv.EnvBuilder(with_pip=True)).create(tmp_path / "env")
    pip("install", f"git+{PROJECT.as_uri()}", python=builder.ensure_directories(tmp_path / "env").env_exe)
    check_that_it_runs_and_serves(tmp_path / "env", {"cwd": tmp_path})


@pytest.mark.slow
@pytest.mark.parametrize("platform", PLATFORMS)
def test_every_pinned_package_has_a_wheel_where_the_readme_says(platform):
    readme = " ".join((PROJECT / "README.md").read_text(encoding="utf-8").split())
    assert platform in readme and "With Python 3.15," in readme
    for target in PLATFORMS[platform]:
        words = f"pip compile -q requirements.txt --only-binary :all: --python-platform {target} --python-version 3.15"
        environment = os.environ | {"MACOSX_DEPLOYMENT_TARGET": "15.0"}
        subprocess.run([sys.executable, "-m", "uv", *words.split()], cwd=PROJECT, env=environment, check=True)


def test_the_pins_that_are_tested_are_the_lowest_declared_versions():
    declared = tomllib.loads((PROJECT / "pyproject.toml").read_text(encoding="utf-8"))["project"]["dependencies"]
    pins = (PROJECT / "requirements.txt").read_text(encoding="utf-8").split()
    assert [bound for bound in declared if bound.replace(">=", "==") not in pins] == []


def check_that_it_runs_and_serves(installed, options):
    [command] = installed.glob("*/bossa-lab*")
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
