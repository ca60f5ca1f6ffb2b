"""Sweeps are named by what they vary, follow their dataset's name, and claim no items that it lacks."""

import pytest

from bossa_core.analysis.dataset_table import dataset_table
from bossa_core.analysis.labels import entry_labels
from bossa_core.analysis.sweep_titles import sweep_titles
from bossa_core.datasets import saved
from bossa_core.experiments.plan import make_plan, plan_again
from bossa_core.experiments.spec import make_spec
from bossa_core.results import store
from bossa_core.results.renaming import rename_dataset
from tests.support.three_datasets import run_on


def planned(**fields):
    return make_plan(make_spec(fields))


@pytest.mark.parametrize(
    ("fields", "name"),
    [
        ({"words": 8}, "BoW against BOSSA on tiles"),
        ({"level": "0,1", "c": "1,10"}, "BoW against BOSSA on tiles, by wavelet level and C"),
        ({"pooling": "bow", "bins": "3,6", "words": "8,16"}, "BoW on tiles, by words"),
        ({"pooling": "bow,bossa,vlad", "descriptor": "sift,surf"}, "BoW, BOSSA and VLAD on tiles, by descriptor"),
    ],
)
def test_a_sweep_is_named_by_what_varies(fields, name):
    assert planned(**fields).sweep.name == name


def test_namesakes_are_told_apart_by_their_settings():
    sweeps = [planned(level="0,1", **fields).sweep for fields in ({"bins": 4}, {"bins": 6}, {"bins": 6, "seed": 7})]
    details = [title.split(" · ")[1:] for title in sweep_titles(sweeps).values()]
    assert details == [["B=4"], ["B=6"], ["B=6", "seed 7"]]


def test_sweeps_follow_a_renamed_dataset_and_never_show_a_removed_ones_id(three_datasets):
    plain, small, _ = (saved.add_path(each).id for each in three_datasets)
    requests = [{"dataset": plain}, {"dataset": [small, plain]}, {"dataset": small, "test": plain}]
    requests += [{"dataset": plain, "name": "My run on plain"}]
    before = [planned(**fields).save() for fields in requests]
    rename_dataset(plain, "Stripes")
    after = [store.load_sweep(each.id) for each in before]
    assert [each.dataset for each in after] == ["Stripes", "small, Stripes", "small, tested on Stripes", "Stripes"]
    titles = [each.name.removeprefix("BoW against BOSSA on ") for each in after]
    assert titles == ["Stripes", "small and Stripes", "small, tested on Stripes", "My run on plain"]
    assert store.partition_of(after[0], after[0].entries[0].partition).dataset == "Stripes"
    assert plan_again(after[1]).missing()
    saved.remove(plain)
    assert planned(dataset=[small, plain]).sweep.dataset == "small, A removed dataset"


def test_a_limit_above_the_size_is_all_items(three_datasets):
    plan = planned(dataset=three_datasets[0], pooling="bow", protocol="cv:2", limit=[12, 500, 900])
    assert list(entry_labels(plan.sweep).values()) == ["12 items", "all items"]
    assert "The limit of 500 is above the dataset's 24 items, so all of them are used." in plan.warnings()
    table = dataset_table(run_on(three_datasets[::2], limit=[12, 26], pooling="bow,bossa"))  # Of 24 and 28 items.
    assert (table.condition, table.labels, table.scores.shape) == ("26 items", ["BoW", "BOSSA"], (2, 2))
