"""A pooling and a metric each take one file and one line, in a copy of the source, and then show in every interface."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from bossa_core import compare

PROJECT = Path(__file__).parents[1]
POOLING = """
import numpy as np
from bossa_core import Parameter, Pooling
from bossa_core.encoding.poolings.bow import pool_bow

def pool(codes, region, n_regions, codebook, *, copies):
    return [np.tile(pool_bow(codes, region, n_regions, codebook)[0], copies)]

TILED = Pooling("Tiled", "BoW, repeated.", pool, settings={"copies": Parameter("Copies", "How often.", int, 2, (2, 3))})
"""
METRIC = """
from bossa_core.evaluation.metrics.metric import Metric

ERROR = Metric("Error rate", "The wrong share.", lambda found: 1 - found.confusion.trace() / found.confusion.sum())
"""
IN_PYTHON_AND_ON_PAGES = """
import json, sys
from streamlit.testing.v1 import AppTest
import bossa_core
from bossa_core.serving.viewers import Viewer
from pages.parts.widgets import rights

rights.has_passed, rights.identify = lambda _: True, lambda *_: Viewer("owner", is_owner=True)

def opened(page, **address):
    app = AppTest.from_file(sys.argv[3], default_timeout=120).switch_page(f"pages/{page}.py")
    app.query_params.update(address)
    assert not app.run().exception, app.exception
    return app

table = bossa_core.compare(sys.argv[1], pooling="tiled", copies=[2, 3], words=8)
print(json.dumps({
    "python": table[["copies", "signature_length", "accuracy", "error"]].to_dict("list"),
    "controls": [each.label for each in opened("sweeps", view="new").multiselect],
    "table": list(opened("results", sweep=table.attrs["sweep"], view="table").dataframe[0].value),
    "earlier": opened("results", sweep=sys.argv[2], view="table").dataframe[0].value["Error rate"].tolist(),
}))
"""


def test_a_new_pooling_and_a_new_metric_appear_in_all_three_interfaces(photographs, tmp_path):
    earlier, copy = compare(photographs, words=8, pooling="bow"), tmp_path / "source"
    for folder in ("bossa_core", "pages", "data"):
        shutil.copytree(PROJECT / folder, copy / folder)
    shutil.copy(PROJECT / "streamlit_app.py", copy)
    for file, text, registry, first_entry, line in (
        ("encoding/poolings/tiled.py", POOLING, "encoding/registry.py", '"bow":', '"tiled": "tiled:TILED",'),
        ("evaluation/metrics/error.py", METRIC, "evaluation/metrics/registry.py", '"map":', '"error": "error:ERROR",'),
    ):
        (copy / "bossa_core" / file).write_text(text)
        listed = copy / "bossa_core" / registry
        listed.write_text(listed.read_text(encoding="utf-8").replace(first_entry, line + first_entry), encoding="utf-8")

    def python(*words):
        options = {"cwd": copy, "env": os.environ | {"PYTHONPATH": str(copy)}, "capture_output": True}
        finished = subprocess.run([sys.executable, *map(str, words)], **options)
        assert finished.returncode == 0, finished.stderr.decode()
        return json.loads(finished.stdout)

    words = "run", photographs, "--pooling", "tiled", "--copies", "2,3", "--words", 8, "--json"
    results = python("-m", "bossa_core", *words)["results"]
    assert [(each["config"]["copies"], each["signature_length"]) for each in results] == [(2, 16), (3, 24)]
    assert [each["error"] for each in results] == pytest.approx([1 - each["accuracy"] for each in results])
    seen = python("-c", IN_PYTHON_AND_ON_PAGES, photographs, earlier.attrs["sweep"], copy / "streamlit_app.py")
    assert (seen["python"]["copies"], seen["python"]["signature_length"]) == ([2, 3], [16, 24])
    assert seen["python"]["error"] == [each["error"] for each in results]
    assert "Copies" in seen["controls"]
    assert {"Copies", "Error rate"} <= {*seen["table"]}
    assert seen["earlier"] == pytest.approx([100 * (1 - earlier["accuracy"][0])], abs=0.06)
