"""Stored machine code is used again, but never after a change to what went into it."""

import os
import subprocess
import sys

import pytest

pytestmark = pytest.mark.slow

FILES = {
    "__init__.py": "",
    "limits.py": "OFFSET = 100\nUNUSED = 1\n",
    "inner.py": "from bossa_core.compiled import compiled\nfrom kernels import limits\n"
    "@compiled\ndef shifted(x): return x + limits.OFFSET\n"
    "def unused(): return 5\n",
    "writer.py": "class Writer:\n    def scaled(self, builder, x): return builder.mul(x, x.type(2))\n",
    "instruction.py": "from numba.extending import intrinsic\nfrom kernels.writer import Writer\n"
    "@intrinsic\ndef scaled(typing, x):\n"
    "    return x(x), lambda context, builder, signature, values: Writer().scaled(builder, *values)\n",
    "__main__.py": "from bossa_core.compiled import compiled\n"
    "from kernels.inner import shifted\nfrom kernels.instruction import scaled\n"
    "@compiled\ndef outer(x): return shifted(scaled(x))\n"
    "print(outer(1), 'loaded' if outer.stats.cache_hits else 'compiled')\n",
}


@pytest.fixture
def package(tmp_path):
    (folder := tmp_path / "kernels").mkdir()
    for name, text in FILES.items():
        (folder / name).write_text(text)
    return folder


def call(package, **variables):
    environment = os.environ | {"PYTHONPATH": os.pathsep.join(sys.path), "NUMBA_CACHE_DIR": ""} | variables
    command = [sys.executable, "-B", "-m", "kernels"]
    finished = subprocess.run(command, cwd=package.parent, env=environment, capture_output=True, text=True)
    assert finished.stderr == ""
    return finished.stdout.strip()


def test_a_change_in_another_file_is_noticed_if_the_code_depends_on_it(package):
    def after(name, old, new):
        (package / name).write_text((package / name).read_text().replace(old, new))
        return call(package)

    assert call(package) == "102 compiled"
    (package / "inner.py").write_text(FILES["inner.py"].replace("return 5", "return 6  # A comment."))
    assert after("limits.py", "UNUSED = 1", "UNUSED = 2") == "102 loaded"
    assert after("limits.py", "100", "200") == "202 compiled"
    assert after("inner.py", "x + limits", "x - limits") == "-198 compiled"
    assert after("writer.py", "type(2)", "type(3)") == "-197 compiled"


@pytest.mark.skipif(sys.platform != "linux", reason="It moves the user's cache with XDG_CACHE_HOME")
def test_without_a_writable_installation_or_user_folder_the_code_is_kept_in_bossa_home_or_nowhere(package, home):
    (blocked := package / "__pycache__").touch()  # A file in a folder's place stops root too.
    nowhere = {"HOME": str(blocked), "XDG_CACHE_HOME": str(blocked)}
    assert [call(package, **nowhere) for _ in range(2)] == ["102 compiled", "102 loaded"]
    assert list((home / "cache" / "compiled").rglob("*.nbc"))
    for unusable in (blocked, blocked / "home"):
        assert call(package, **nowhere, BOSSA_HOME=str(unusable)) == "102 compiled"
