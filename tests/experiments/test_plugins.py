"""Plug-ins, each in processes of its own, since loading one changes a process."""

import json
import os
import shlex
import subprocess
import sys

import pytest

from bossa_core import InputError, compare, load_model
from bossa_core.experiments.plan import plan_again
from bossa_core.export.bundles import export_bundle, import_bundle
from bossa_core.export.html import html_report
from bossa_core.export.rerun import rerun_command, shared_spec
from bossa_core.results import store
from tests.support.manual import write_plugin

SMALL = "--words", 8, "--c", 1, "--protocol", "cv:2"
DESCRIPTOR = """
import numpy as np
from bossa_core import DESCRIPTORS, Descriptor, LocalFeatures

def strips(grey, *, width):
    return LocalFeatures(grey[:, :width] / 255, np.full((len(grey), 2), 0.5))

def register():
    DESCRIPTORS["strips"] = Descriptor("Strips", "", strips, 4, {"width": 4})
"""


def bossa_lab(*words, status=0, **options):
    finished = subprocess.run([sys.executable, "-m", "bossa_core", *map(str, words)], capture_output=True, **options)
    assert finished.returncode == status, finished.stderr.decode()
    return json.loads(finished.stdout) if "--json" in words else finished.stderr.decode()


def test_a_result_follows_the_plugins_content_and_opens_without_it(photographs, tmp_path, monkeypatch):
    plugin = write_plugin(tmp_path)
    words = "run", photographs, "--plugin", plugin, "--pooling", "bow,damped", "--alpha", "1,3", *SMALL, "--json"
    first = bossa_lab(*words)
    bow, undamped, damped = first["results"]
    assert (undamped["map"], bow["plugins"], [*damped["plugins"]]) == (pytest.approx(bow["map"]), {}, ["damped.py"])
    sweep = store.load_sweep(first["sweep"])
    again = shlex.split(rerun_command(shared_spec(sweep), sweep.plugins).replace("DATASET", photographs.name))
    assert bossa_lab(*again[1:], "--json", cwd=tmp_path)["estimate"]["done"] == 3
    plugin.write_text(plugin.read_text().replace("1 / alpha)", "alpha)"))
    edited = bossa_lab(*words)["results"]
    assert [old["id"] == new["id"] for old, new in zip(first["results"], edited, strict=True)] == [True, False, False]
    assert edited[2]["map"] != damped["map"]
    with pytest.raises(InputError, match=r"needs the plug-in damped\.py"):
        plan_again(sweep)
    bundle = export_bundle(sweep)
    monkeypatch.setenv("BOSSA_HOME", str(tmp_path / "colleague"))
    assert "damped, alpha 3" in html_report(import_bundle(bundle).sweep)


def test_a_model_and_a_sweep_file_load_no_code(photographs, tmp_path):
    plugin, model = write_plugin(tmp_path), tmp_path / "damped.bossa"
    bossa_lab("train", photographs, "--plugin", plugin, "--pooling", "damped", "--words", 8, "-o", model)
    query = photographs / "rocket" / "01.png"
    assert bossa_lab("search", model, query, "--plugin", plugin, "--json")["matches"][0]["path"] == "rocket/01.png"
    with pytest.raises(InputError, match=r"needs the plug-in damped\.py"):
        load_model(model)
    (tmp_path / "sweep.toml").write_text(f"plugin = {json.dumps(str(plugin))}")
    with pytest.raises(InputError, match="never loads code"):
        compare(photographs, spec=tmp_path / "sweep.toml")


@pytest.mark.parametrize(
    ("code", "cause"),
    [
        ("\nraise ValueError('no')", "failed in line 2: ValueError: no"),
        ("def (", "SyntaxError"),
        (
            "from bossa_core import *\nPOOLINGS['x'] = Pooling('X', '', len, settings={'seed': 1})",
            "seed, and that name",
        ),
        ("x = 1", "adds nothing"),
        ("from bossa_core import POOLINGS\nPOOLINGS['bow'] = POOLINGS['vlad']", "replaces the method bow"),
    ],
)
def test_a_faulty_plugin_is_refused_and_changes_nothing(photographs, tmp_path, code, cause):
    (tmp_path / "bad.py").write_text(code)
    before = compare(photographs, pooling="bow", words=8, c=1)["id"][0]
    with pytest.raises(InputError, match=cause):
        compare(photographs, plugin=tmp_path / "bad.py")
    assert compare(photographs, pooling="bow", words=8, c=1)["id"][0] == before


def test_an_entry_point_adds_a_descriptor(photographs, tmp_path):
    site = tmp_path / "site"
    (site / "strips-1.dist-info").mkdir(parents=True)
    (site / "strips-1.dist-info" / "METADATA").write_text("Name: strips\nVersion: 1\n")
    (site / "strips-1.dist-info" / "entry_points.txt").write_text("[bossa_lab.plugins]\nstrips = strips:register\n")
    (site / "strips.py").write_text(DESCRIPTOR)
    installed = os.environ | {"PYTHONPATH": os.pathsep.join([str(site), *sys.path])}
    words = "run", photographs, "--descriptor", "strips", "--width", "3,5", "--pooling", "mean", "--json"
    results = bossa_lab(*words, env=installed)["results"]
    assert [(each["signature_length"], [*each["plugins"]]) for each in results] == [(3, ["strips"]), (5, ["strips"])]


@pytest.mark.slow
def test_a_dask_worker_is_sent_the_plugin(photographs, tmp_path):
    distributed = pytest.importorskip("distributed")
    options = {"n_workers": 1, "threads_per_worker": 1, "host": "127.0.0.1", "dashboard_address": "127.0.0.1:0"}
    with distributed.LocalCluster(**options) as cluster:
        words = "--plugin", write_plugin(tmp_path), "--pooling", "damped", "--scheduler", cluster.scheduler_address
        [result] = bossa_lab("run", photographs, *words, *SMALL, "--json")["results"]
    assert (result["config"]["alpha"], [*result["plugins"]]) == (2, ["damped.py"])
