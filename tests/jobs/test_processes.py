"""Real processes, really killed."""

import os
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import psutil
import pytest

from bossa_core.experiments.plan import make_plan
from bossa_core.experiments.spec import make_spec
from bossa_core.jobs import board
from bossa_core.jobs.background import ensure_workers, submit, submit_sweep, sweep_status
from bossa_core.jobs.foreground import run_here
from bossa_core.results import store

GRID = {"level": "0,1,2", "words": "32,64", "bins": "2,4,6", "radius": "1,2", "limit": "144"}


def plan(**changes):
    return make_plan(make_spec(GRID | changes))


def start(**changes):
    options = [word for name, value in (GRID | changes).items() for word in (f"--{name}", value)]
    return subprocess.Popen([sys.executable, "-m", "bossa_core", "run", "tiles", *options], stdout=subprocess.DEVNULL)


def wait_until(condition):
    deadline = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.005)


def stored(home):
    return len(list(home.glob("results/*.json")))


def all_scores(sweep):
    return [store.load_scores(entry.result) for entry in sweep.entries]


def workers(home):
    children = (child for child in psutil.Process().children() if child.status() != psutil.STATUS_ZOMBIE)
    return [
        child
        for child in children
        if "bossa_core.worker" in child.cmdline() and child.environ().get("BOSSA_HOME") == str(home)
    ]


@pytest.fixture(autouse=True)
def no_worker_left(home):
    yield
    for worker in workers(home):
        worker.kill()


@pytest.fixture(scope="module")
def unbroken(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("BOSSA_HOME", str(tmp_path_factory.mktemp("unbroken")))
        return all_scores(run_here(plan()))


def test_a_sweep_killed_three_times_ends_with_the_scores_of_an_unbroken_one(home, unbroken):
    for count in (3, 12, 22):
        process = start()
        wait_until(lambda count=count: stored(home) >= count)
        process.kill()
        process.wait()
        assert sweep_status(store.list_sweeps()[0]).state == "stopped"
    before = store.results_of(store.list_sweeps()[0])
    assert start().wait() == 0
    assert [store.load_result(result.id) for result in before] == before
    np.testing.assert_array_equal(all_scores(store.list_sweeps()[0]), unbroken)


def test_overlapping_sweeps_in_two_processes_damage_nothing(unbroken):
    processes = [start(level="0,1"), start(level="1,2")]
    assert [process.wait() for process in processes] == [0, 0]
    np.testing.assert_array_equal(all_scores(plan().sweep), unbroken)


def test_equal_requests_at_one_moment_all_store_and_read_their_sweep():
    def request(seed):
        sweep = plan(seed=seed, level=2).save()
        return store.load_partition(store.load_sweep(sweep.id).entries[0].partition).seed

    seeds = sorted([*range(6)] * 10)
    with ThreadPoolExecutor(10) as students:
        assert list(students.map(request, seeds)) == seeds


def test_a_killed_worker_is_replaced_and_equal_requests_compute_once(home, unbroken):
    sweep = submit_sweep(plan(), "one")
    assert submit_sweep(plan(), "another").id == sweep.id
    wait_until(lambda: stored(home) >= 5)
    [worker] = workers(home)
    worker.kill()
    wait_until(lambda: ensure_workers() or sweep_status(sweep).state == "finished")
    computed = [line.split()[-1] for log in home.glob("jobs/*.log") for line in log.read_text().splitlines()]
    assert len(computed) == len(set(computed)) > 30
    np.testing.assert_array_equal(all_scores(sweep), unbroken)


def test_a_short_job_passes_a_long_one_which_stops_once_nobody_wants_it():
    long = plan(repeats=40).save()
    for requester in ("one", "another"):
        submit(long.work, {"kind": "sweep", "sweep": long.id}, 3600, requester)
    wait_until(lambda: sweep_status(long).state == "running")
    board.withdraw(long.work, "one")
    short = submit_sweep(plan(level=2, words=8, bins=2), "one")
    wait_until(lambda: sweep_status(short).state == "finished")
    assert sweep_status(long).state == "running"
    board.withdraw(long.work, "another")
    wait_until(lambda: sweep_status(long).state == "stopped")


def test_a_terminals_sweep_can_be_cancelled_from_elsewhere(home):
    process = start(repeats="40")
    wait_until(lambda: any(sweep_status(sweep).state == "running" for sweep in store.list_sweeps()))
    board.cancel(store.list_sweeps()[0].work)
    assert process.wait() == 130


def test_dask_gives_the_local_scores_though_a_worker_is_killed(home, unbroken, tmp_path):
    distributed = pytest.importorskip("distributed")
    with distributed.LocalCluster(
        n_workers=0, host="127.0.0.1", dashboard_address="127.0.0.1:0", processes=True
    ) as cluster:
        address, homes = cluster.scheduler_address, [tmp_path / "first", tmp_path / "second"]
        words = [
            sys.executable,
            "-m",
            "dask",
            "worker",
            address,
            "--no-nanny",
            "--no-dashboard",
            "--host",
            "127.0.0.1",
            "--nthreads",
            "1",
        ]
        doomed = subprocess.Popen(words, env=os.environ | {"BOSSA_HOME": str(homes[0])})
        client, spare = start(scheduler=address), None
        try:
            wait_until(lambda: stored(home) and len(list(homes[0].rglob("*.val"))))
            doomed.kill()
            assert stored(home) < len(unbroken)
            spare = subprocess.Popen(words, env=os.environ | {"BOSSA_HOME": str(homes[1])})
            assert client.wait(180) == 0
        finally:
            for process in filter(None, (doomed, spare, client)):
                process.kill()
                process.wait()
    assert not list((home / "cache").glob("stages/*/*/*.val"))[3:]  # Nothing but the scan was computed here.
    np.testing.assert_array_equal(all_scores(plan().sweep), unbroken)
