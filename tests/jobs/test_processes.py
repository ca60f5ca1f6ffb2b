"""Real processes, really killed."""

import os
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import psutil
import pytest

from bossa_core.datasets.cached_files import clear_cache
from bossa_core.experiments.plan import make_plan
from bossa_core.experiments.spec import make_spec
from bossa_core.jobs import board
from bossa_core.jobs.background import ensure_workers, submit, submit_sweep, sweep_status
from bossa_core.jobs.foreground import run_here
from bossa_core.results import store

pytestmark = pytest.mark.slow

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


@pytest.fixture
def cluster(tmp_path):
    """A scheduler on loopback, and a function that starts a worker with a home and a local disk of its own."""
    distributed, started = pytest.importorskip("distributed"), []

    def start_worker(name, *options):
        words = ["dask", "worker", scheduler.scheduler_address, "--no-nanny", "--no-dashboard", "--nthreads", "1"]
        words += ["--host", "127.0.0.1", "--local-directory", tmp_path / name, *options]
        started.append(subprocess.Popen([sys.executable, "-m", *words], env=os.environ | {"BOSSA_HOME": str(shared)}))
        return started[-1]

    shared = tmp_path / "shared-home"
    options = {"n_workers": 0, "host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "processes": True}
    with distributed.LocalCluster(**options) as scheduler:
        yield scheduler, start_worker
        for process in started:
            process.kill()
            process.wait()


def cached(folder):
    return len(list(folder.glob("**/stages/*/*/*.val")))


def test_dask_gives_the_local_scores_though_a_worker_is_killed(home, unbroken, cluster, tmp_path):
    scheduler, start_worker = cluster
    doomed, client = start_worker("first"), start(scheduler=scheduler.scheduler_address)
    try:
        wait_until(lambda: stored(home))
        doomed.kill()
        assert stored(home) < len(unbroken)
        start_worker("second")
        assert client.wait(180) == 0
    finally:
        client.kill()
        client.wait()
    assert cached(home) <= 3  # Nothing but the scan was computed here.
    assert cached(tmp_path / "second") > 0 == cached(tmp_path / "shared-home")
    np.testing.assert_array_equal(all_scores(plan().sweep), unbroken)


def test_two_workers_share_one_configuration_and_one_finishes_it_alone(cluster, tmp_path, monkeypatch):
    scheduler, start_worker = cluster
    spec = make_spec({"pooling": "bossa", "words": 32, "level": 1, "repeats": 2})
    workers = [start_worker(name) for name in ("first", "second")]
    wait_until(lambda: len(scheduler.scheduler.workers) == 2)

    def kill_one_once_both_have_coded(*_):
        if min(cached(tmp_path / name) for name in ("first", "second")) > 8:  # More than the vocabularies.
            workers[0].kill()

    remote = all_scores(
        run_here(make_plan(spec, here=False), kill_one_once_both_have_coded, scheduler=scheduler.scheduler_address)
    )
    assert [worker.poll() is None for worker in workers] == [False, True]
    monkeypatch.setenv("BOSSA_HOME", str(tmp_path / "local"))
    np.testing.assert_array_equal(remote, all_scores(run_here(make_plan(spec))))


def test_a_worker_plans_by_its_memory_limit_and_finds_its_own_copy_of_the_images(home, cluster):
    scheduler, start_worker = cluster
    start_worker("small", "--memory-limit", "1.5GB")
    planned = make_plan(make_spec({"pooling": "bossa", "words": [8, 60_000], "level": 1, "c": 1}), here=False)
    clear_cache()  # The tiles are no longer where the plan has them.
    sweep = run_here(planned, scheduler=scheduler.scheduler_address)
    assert [result.signature_length for result in store.results_of(sweep)] == [56]
    [reason] = store.failures_of(sweep).values()
    assert reason.startswith("On a Dask worker: This needs about")
    assert "1.2 GB can be used" in reason
