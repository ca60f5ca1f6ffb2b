import shutil

import pytest

from bossa_core import worker
from bossa_core.datasets import saved
from bossa_core.errors import InputError
from bossa_core.experiments.spec import make_spec
from bossa_core.jobs import background, board
from bossa_core.models import library
from bossa_core.progress import no_progress
from bossa_core.serving import allowance
from bossa_core.serving.viewers import Viewer

VISITOR, OWNER = Viewer("visitor", is_owner=False), Viewer("owner", is_owner=True)


@pytest.fixture(autouse=True)
def no_workers(monkeypatch):
    """Jobs stay in the queue."""
    monkeypatch.setattr(background, "ensure_workers", lambda: None)


def small(**fields):
    return make_spec({"level": 2, "words": 8, "c": 1, **fields})


def test_a_visitor_cannot_name_a_path_or_train_past_the_limits(tmp_path, monkeypatch):
    monkeypatch.setenv("BOSSA_THREADS", "1")  # The estimate is divided by the cores.
    with pytest.raises(InputError, match="only the datasets that the owner offers"):
        allowance.train_as(VISITOR, small(dataset=tmp_path))
    with pytest.raises(InputError, match="visitors may use 180 s"):
        allowance.train_as(VISITOR, small(level=0, step=2, words=16_384, bins=1))
    assert not any(map(board.queue, board.LANES))


def test_a_visitors_third_model_has_to_wait():
    first, _ = (allowance.train_as(VISITOR, small(words=words)) for words in (8, 9))
    assert allowance.train_as(VISITOR, small(words=8)) == first
    with pytest.raises(InputError, match="2 runs under way"):
        allowance.train_as(VISITOR, small(words=10))
    assert allowance.train_as(OWNER, small(words=10)) in board.queue("quick")


def test_a_full_library_still_serves_its_own_models(monkeypatch):
    monkeypatch.setattr(allowance, "MAX_MODELS", 1)
    kept = allowance.train_as(VISITOR, small())
    library.train_and_keep(kept, small(), no_progress)
    assert allowance.train_as(VISITOR, small()) == kept
    with pytest.raises(InputError, match="only the owner can add more"):
        allowance.train_as(VISITOR, small(words=9))


def test_a_model_of_a_private_copy_does_not_stand_in_for_a_visitors(photographs, tmp_path):
    private = saved.add_path(shutil.copytree(photographs, tmp_path / "private"), "Private")
    offered = saved.add_path(photographs, "Offered")
    saved.update(offered.id, offered=True)
    worker.attempt(allowance.train_as(OWNER, small(dataset=private.id, level=0)))
    worker.attempt(asked := allowance.train_as(VISITOR, small(dataset=offered.id, level=0)))
    seen = {card.dataset: (card.id == asked, VISITOR.may_see_work_on(card.source)) for card in library.cards()}
    assert seen == {"Private": (False, False), "Offered": (True, True)}
