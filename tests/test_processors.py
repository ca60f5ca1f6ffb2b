"""Other processors' code paths give this one's descriptors, vocabularies, codes and scores, bit for bit.

Each path is a process that compiles its own kernels. This processor's path is the VNNI one where it has VNNI.
"""

import json
import os
import platform
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from PIL import Image
from skimage import data

from bossa_core.compiled import FEATURES
from bossa_core.export.bundles import import_bundle
from bossa_core.results import store
from tests.support.needs import need
from tests.support.stage_digests import OTHERS, SEARCHES, stage_digests

pytestmark = [pytest.mark.slow, pytest.mark.skipif(platform.machine() != "x86_64", reason="It starts from x86-64")]
# Numba, OpenCV, NumPy, OpenBLAS and libjpeg each choose their own code.
GENERIC = {
    "NUMBA_CPU_NAME": "generic",
    "NUMBA_CPU_FEATURES": "",
    "OPENCV_CPU_DISABLE": "AVX,AVX2,FMA3,FP16,AVX512-SKX",
    "NPY_DISABLE_CPU_FEATURES": "X86_V3 X86_V4",
    "OPENBLAS_CORETYPE": "Nehalem",
    "JSIMD_FORCENONE": "1",
}
AVX2 = {"NUMBA_CPU_NAME": "haswell", "NUMBA_CPU_FEATURES": "+avx,+avx2,+fma", "OPENBLAS_CORETYPE": "Haswell"}


def output_of(python, variables, *words):
    command = [python, "-m", *map(str, words)]
    return subprocess.check_output(command, cwd=Path(__file__).parents[1], env=os.environ | variables)


@pytest.mark.parametrize("instructions", [None, "avx2", "dotprod"], ids=["generic", "avx2", "arm"])
def test_every_stage_is_equal(instructions, tmp_path):
    python, variables = sys.executable, AVX2 if instructions else GENERIC
    if instructions == "avx2" and "avx2" not in FEATURES:
        pytest.skip("This processor has no AVX2")
    if instructions == "dotprod":
        python = need(os.environ.get("BOSSA_TEST_ARM"), "BOSSA_TEST_ARM is not set: see .ci/arm-python")
        variables = {"NUMBA_CPU_NAME": "neoverse-n1", "NUMBA_CPU_FEATURES": "+neon,+dotprod"}
    Image.fromarray(data.astronaut()).save(photograph := tmp_path / "photograph.png")
    theirs = json.loads(output_of(python, variables, "tests.support.stage_digests", photograph))
    assert theirs["instructions"] == instructions
    assert theirs["digests"] == stage_digests(photograph, SEARCHES + OTHERS)


def test_a_bundle_from_another_code_path_reruns_to_its_scores(run, photographs, tmp_path, monkeypatch):
    theirs, bundle = GENERIC | {"BOSSA_HOME": str(tmp_path / "theirs")}, tmp_path / "bundle.zip"
    options = "--pooling", "bow,bossa,fisher", "--words", 16, "--json"
    sweep = json.loads(output_of(sys.executable, theirs, "bossa_core", "run", photographs, *options))["sweep"]
    output_of(sys.executable, theirs, "bossa_core", "export", sweep, "-o", bundle)
    ours = {result.id: store.load_scores(result.id) for result in run(str(photographs), pooling=options[1].split(","))}
    monkeypatch.setenv("BOSSA_HOME", str(tmp_path / "imported"))
    import_bundle(bundle.read_bytes())
    imported = store.results_of(store.find_sweep(sweep))
    assert [result.id for result in imported] == list(ours)
    for result in imported:
        np.testing.assert_allclose(store.load_scores(result.id), ours[result.id], atol=1e-5)
