"""One configuration on one and on two single-threaded Dask workers, and on two of which one is killed halfway."""

import argparse
import contextlib
import os
import statistics
import subprocess
import sys
import tempfile
import threading
from pathlib import Path

from distributed import Client, LocalCluster

from benchmarks.processes import Measured, compile_kernels, print_machine, print_row, run_cold


def on_workers(dataset: Path, options: str, n_workers: int, kill_after: float | None = None) -> Measured:
    """A cold run of the command line, on a new cluster whose workers have loaded their kernels on other images."""
    with contextlib.ExitStack() as stack:
        folder = stack.enter_context(tempfile.TemporaryDirectory())
        cluster = stack.enter_context(LocalCluster(n_workers=0, host="127.0.0.1", dashboard_address="127.0.0.1:0"))
        address = cluster.scheduler_address
        command = (
            f"-m dask worker {address} --nthreads 1 --memory-limit 0.45 --host 127.0.0.1 --no-nanny --no-dashboard"
        )
        environment = os.environ | {"BOSSA_THREADS": "1", "BOSSA_HOME": folder, "DASK_TEMPORARY_DIRECTORY": folder}
        for _ in range(n_workers):
            worker = subprocess.Popen([sys.executable, *command.split()], env=environment, stderr=subprocess.DEVNULL)
            stack.callback(stack.enter_context(worker).kill)
        with Client(address) as client:
            client.wait_for_workers(n_workers, timeout=120)
        options += f" --scheduler {address}"
        run_cold("tiles", options)
        if kill_after:
            threading.Timer(kill_after, worker.kill).start()
        run = run_cold(dataset, options)
        if kill_after and worker.poll() is None:
            raise SystemExit("The run ended before the worker was killed.")
        return run


def scores(run: Measured) -> list[tuple[float, float]]:
    return [(result["accuracy"], result["map"]) for result in run.output["results"]]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("dataset", type=Path)
    parser.add_argument("--options", default="--pooling bossa", help="Those of `run`, for one configuration.")
    parser.add_argument("--runs", type=int, default=3, help="Times are the median of this many.")
    asked = parser.parse_args()
    print_machine()
    compile_kernels(asked.options)
    local = run_cold(asked.dataset, asked.options)
    rounds = [[on_workers(asked.dataset, asked.options, count) for count in (1, 2)] for _ in range(asked.runs)]
    one, two = zip(*rounds, strict=True)
    alone, together = (statistics.median(run.seconds for run in runs) for runs in (one, two))
    killed = on_workers(asked.dataset, asked.options, 2, kill_after=together / 2)
    print_row("Workers", "Time", "Speed-up", "Accuracy %", "Scores equal a local run's", heading=True)
    for name, runs in {"No cluster": [local], "One": one, "Two": two, "Two, one killed halfway": [killed]}.items():
        seconds, equal = (
            statistics.median(run.seconds for run in runs),
            all(scores(run) == scores(local) for run in runs),
        )
        print_row(name, f"{seconds:.1f} s", f"{alone / seconds:.2f}×", runs[0].accuracies(), "yes" if equal else "NO")


if __name__ == "__main__":
    main()
