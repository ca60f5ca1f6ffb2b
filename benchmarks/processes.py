"""Time whole processes, from start to exit, with their peak memory. Needs a Unix."""

import json
import os
import subprocess
import sys
import tempfile
import time
from typing import Any, NamedTuple

from bossa_core.analysis.labels import machine_label
from bossa_core.results.machine import this_machine

BOSSA_LAB = (sys.executable, "-m", "bossa_core")


class Measured(NamedTuple):
    seconds: float
    gigabytes: float
    output: Any  # Parsed, if it is JSON.

    def accuracies(self) -> str:
        return " / ".join(f"{100 * result['accuracy']:.1f}" for result in self.output["results"])


def measure(*command: object, home: str | None = None) -> Measured:
    """Without `home` the run is cold: BOSSA_HOME is empty."""
    with tempfile.TemporaryDirectory() as empty, tempfile.TemporaryFile() as errors:
        environment, start = os.environ | {"BOSSA_HOME": home or empty}, time.perf_counter()
        with subprocess.Popen(
            list(map(str, command)), env=environment, stdout=subprocess.PIPE, stderr=errors
        ) as process:
            assert process.stdout
            output = process.stdout.read()
            _, status, usage = os.wait4(process.pid, 0)
        seconds = time.perf_counter() - start
        if status:
            errors.seek(0)
            raise SystemExit(errors.read().decode())
    gigabytes = usage.ru_maxrss / (1e9 if sys.platform == "darwin" else 1e9 / 1024)
    return Measured(seconds, gigabytes, json.loads(output) if output.startswith(b"{") else output)


def run_cold(dataset: object, options: str) -> Measured:
    return measure(*BOSSA_LAB, "run", dataset, *options.split(), "--json")


def compile_kernels(options: str) -> None:
    """A cold run has its kernels already compiled, so run the same settings once on a few images."""
    run_cold("tiles", f"{options} --limit 96 --protocol cv:2")


def print_machine() -> None:
    machine = this_machine()
    lacking = "" if "vnni" in (machine.integer_instructions or "") else " (no 8-bit dot-product instructions)"
    print(f"{machine_label(machine)}{lacking}\n")


def print_row(*cells: object, heading: bool = False) -> None:
    print("| " + " | ".join(map(str, cells)) + " |" + ("\n|" + "---|" * len(cells) if heading else ""), flush=True)
