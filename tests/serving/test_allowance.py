"""What a visitor is refused. Jobs are posted to the real board; the lanes' locks are held, so that none starts."""

import pytest
from filelock import FileLock

from bossa_core.datasets import saved
from bossa_core.datasets.builtin.downloads import download_folder
from bossa_core.errors import InputError
from bossa_core.experiments.spec import make_spec
from bossa_core.jobs import board
from bossa_core.results import store
from bossa_core.serving import allowance
from bossa_core.serving.viewers import Viewer
from tests.support.sample_files import encoded, picture, write_files

OWNER, ANA, BEN = Viewer("owner", True), Viewer("ana", False), Viewer("ben", False)


@pytest.fixture(autouse=True)
def no_workers(home):
    with FileLock(home / "jobs" / "quick.lock"), FileLock(home / "jobs" / "long.lock"):
        yield


@pytest.fixture
def folder(tmp_path):
    files = {f"{'abc'[n % 3]}/{n}.png": encoded(picture(n, 400, 300)) for n in range(12)}
    return write_files(tmp_path / "my scans", files)


@pytest.fixture
def offered(folder):
    return saved.update(saved.add_path(folder, "scans").id, offered=True, classes=["a", "b"])


def submit(viewer, dataset, **fields):
    return allowance.submit_as(viewer, make_spec({"dataset": dataset, **fields}))


def test_a_visitor_cannot_name_a_path_and_learns_nothing_by_trying(offered, folder):
    refusals = set()
    for source in (str(folder), str(folder / "missing"), "..", "scans", f" {offered.id}", "TILES"):
        with pytest.raises(InputError, match="only the datasets that the owner offers") as refusal:
            submit(ANA, source)
        refusals.add(str(refusal.value))
    assert len(refusals) == 1
    assert store.list_sweeps() == []


def test_a_dataset_and_its_results_are_open_only_while_offered(offered):
    sweep = submit(ANA, offered.id)
    assert BEN.may_see(sweep)
    saved.update(offered.id, offered=False)
    assert not BEN.may_see(sweep)
    assert OWNER.may_see(sweep)
    for attempt in (lambda: submit(ANA, offered.id), lambda: allowance.resume_as(ANA, sweep)):
        with pytest.raises(InputError, match="offers"):
            attempt()


@pytest.mark.parametrize("choice", [{"classes": ["a", "c"]}, {"group": "pattern:(a+)+$"}])
def test_a_visitor_cannot_undo_the_owners_classes_or_groups(offered, choice):
    with pytest.raises(InputError, match="offers"):
        submit(ANA, {"source": offered.id, **choice})


def test_a_visitor_cannot_start_a_download():
    with pytest.raises(InputError, match="offers"):
        submit(ANA, "flowers17")
    assert not download_folder("flowers17").exists()


@pytest.mark.parametrize(
    ("fields", "words"),
    [
        ({"bins": range(1, 61)}, "61 configurations, and visitors may run 60"),
        ({"bins": range(1, 61), "words": range(1, 1000)}, "59,940 configurations"),
        ({"repeats": 11}, "up to 10 repeats"),
        ({"max_side": 4000}, "longest side of up to 1280"),
        ({"channels": [{}, {"descriptor": "dinov2"}]}, "pretrained network"),
        ({"step": 2, "words": range(9000, 9030), "repeats": 10}, "visitors may use 180 s"),
    ],
)
def test_each_limit_is_named(offered, fields, words):
    with pytest.raises(InputError, match=words):
        submit(ANA, offered.id, **fields)
    assert board.queue("quick") == board.queue("long") == []


def test_memory_is_limited_for_visitors_only(offered, monkeypatch):
    monkeypatch.setattr(allowance, "MAX_MEMORY", 1000)
    with pytest.raises(InputError, match="GB of memory"):
        submit(ANA, offered.id)
    assert submit(OWNER, offered.id, bins=range(1, 61), repeats=11).entries


def test_one_visitor_cannot_fill_the_queue(offered):
    first, _ = (submit(ANA, offered.id, bins=bins) for bins in (2, 3))
    with pytest.raises(InputError, match="You have 2 runs under way"):
        submit(ANA, offered.id, bins=4)
    assert submit(ANA, offered.id, bins=2).id == first.id
    assert board.status(submit(BEN, offered.id, bins=5).work).place == 3
    allowance.cancel_as(ANA, first.work)
    assert board.status(submit(ANA, offered.id, bins=4).work).place == 3


def test_new_identities_cannot_fill_it_either(offered, monkeypatch):
    monkeypatch.setattr(allowance, "MAX_QUEUE", 3)
    for bins in (1, 2, 3):
        submit(Viewer(f"visitor {bins}", False), offered.id, bins=bins)
    with pytest.raises(InputError, match="queue is full"):
        submit(ANA, offered.id, bins=4)
    assert board.status(submit(OWNER, offered.id, bins=4).work).state == "queued"


def test_equal_requests_are_one_job_that_only_its_last_requester_or_the_owner_ends(offered):
    job = submit(ANA, offered.id).work
    assert not allowance.may_cancel(BEN, job)
    allowance.cancel_as(BEN, job)
    assert board.queue("quick") == [job]
    assert submit(BEN, offered.id, name="Another sweep").work == job
    allowance.cancel_as(BEN, job)
    assert board.queue("quick") == [job]
    allowance.cancel_as(OWNER, job)
    assert board.queue("quick") == []


def test_an_equal_request_does_not_rename_a_sweep(offered):
    sweep = submit(OWNER, offered.id, name="Lecture", notes="Keep")
    submit(ANA, offered.id, name="Mine", notes="Now")
    assert store.load_sweep(sweep.id) == sweep


def test_a_short_run_does_not_queue_behind_a_long_one(offered):
    long = submit(OWNER, offered.id, step=2, words=range(9000, 9030), repeats=10)
    short = submit(ANA, offered.id)
    assert (board.queue("long"), board.queue("quick")) == ([long.work], [short.work])


def test_messages_lose_their_paths_for_visitors(offered, folder, home):
    message = (
        f"Cannot read {folder}/a/1.png: gone. Put it in {home}/downloads, /srv/x or C:\\data\\x. See a/1.png, 1/2."
    )
    hidden = "(a path on the server)"
    assert (
        ANA.redact(message)
        == f"Cannot read {hidden}: gone. Put it in {hidden}, {hidden} or {hidden}. See a/1.png, 1/2."
    )
    assert OWNER.redact(message) == message


def test_work_on_classes_that_the_owner_has_since_left_out_is_hidden(folder):
    record = saved.update(saved.add_path(folder, "scans").id, offered=True)
    sweep = submit(OWNER, record.id)
    assert ANA.may_see(sweep)
    saved.update(record.id, classes=["a", "b"])
    assert not ANA.may_see(sweep)
