"""Defaults follow the images' size, and levels without room for a descriptor are refused beforehand."""

import pickle
import re

import numpy as np
import pytest

from bossa_core import InputError, LocalDescriptors, Pooler, WaveletReducer, compare, train
from bossa_core.experiments.plan import make_plan
from bossa_core.experiments.spec import make_spec
from bossa_core.export.rerun import rerun_command, shared_spec


def planned(dataset, **settings):
    return make_plan(make_spec({"dataset": dataset, "pooling": "bow"} | settings))


def values_of(plan, name):
    return [entry.config[name] for entry in plan.sweep.entries]


def test_the_default_step_follows_the_original_size_at_every_level(photographs):
    plan = planned(photographs, level=[0, 1, 2], words=8)
    assert values_of(plan, "step") == [4, 4, 4]
    assert "--step 4" in rerun_command(shared_spec(plan.save()))
    assert values_of(planned(photographs, step=6), "step") == [6]
    assert values_of(planned("tiles", level=[0, 2], limit=120), "step") == [6, 6]


def test_models_and_estimators_take_the_runners_step_and_vocabulary(photographs):
    files = sorted(photographs.glob("*/*.png"))
    with pytest.warns(UserWarning, match="default of 512 words, so there are 64"):
        [channel] = train(photographs, level=2, pooling="bow").channels
    reduced = pickle.loads(pickle.dumps(WaveletReducer(2).transform(files)))
    with pytest.warns(UserWarning, match="default of 512 words, so there are 64"):
        pooler = Pooler("bow").fit(LocalDescriptors().fit_transform(reduced))
    assert channel.fitted.channel.values()["step"] == 4
    np.testing.assert_array_equal(pooler.codebook_.centres, channel.fitted.codebook.centres)


def test_only_a_default_vocabulary_shrinks_and_it_says_so(photographs):
    plan = planned(photographs, level=[0, 2])
    assert values_of(plan, "words") == [512, 64]
    assert any("so there are 64 at level 2" in warning for warning in plan.warnings())
    assert any("so there are 64" in caution.fact for caution in plan.sweep.cautions)
    with pytest.raises(InputError, match="There are 512 words but only 144"):
        compare(photographs, level=2, words=512)


@pytest.mark.filterwarnings("ignore:The training images give")
def test_an_unavailable_level_is_known_beforehand_and_its_advice_works(photographs):
    fitting, unavailable = planned(photographs, level=[2, 4]).sweep.entries
    assert not fitting.objection
    level, step = re.search(r"unavailable.*Use level (\d) or lower, or a step of (\d)", unavailable.objection).groups()
    assert len(compare(photographs, level=level)) == len(compare(photographs, level=4, step=step)) == 2


@pytest.mark.filterwarnings("ignore:The training images give")
def test_patches_go_through_every_pooling(photographs):
    poolings = ["bow", "bossa", "soft", "soft-max", "llc", "vlad", "fisher", "mean"]
    table = compare(photographs, descriptor="patch", level=1, pooling=poolings, words=16, c=10)
    assert table["pooling"].tolist() == poolings
    assert table["accuracy"].min() > 0.4
