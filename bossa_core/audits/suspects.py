"""Likely wrong labels: the files whose label is improbable to a classifier that was not trained on them."""

from typing import NamedTuple

import numpy as np

from bossa_core.classify.calibration import calibrate
from bossa_core.datasets.dataset import Dataset
from bossa_core.errors import InputError
from bossa_core.evaluation.predictions import Predictions
from bossa_core.evaluation.splits import groups_per_class
from bossa_core.experiments.plan import Plan, make_plan
from bossa_core.experiments.spec import Spec
from bossa_core.pipeline import runner
from bossa_core.progress import Progress, no_progress
from bossa_core.storage import cache

_FOLDS = 5
_LONGEST_SIDE = 192
_STEPS_ACROSS = 48
_MOST_FOR_EXACT_SOLVER = 6000


class Suspect(NamedTuple):
    """A file that the classifier puts in another class than its label."""

    path: str
    label: str
    suggested: str
    probability: float  # That `label` is right.


def label_plan(dataset: Dataset, spec: Spec, progress: Progress = no_progress) -> Plan | None:
    """The cross-validation that scores the labels. Its settings follow from the images' size and number alone.

    Classes with fewer groups than it has folds are left out. None if no two classes have two groups.
    """
    counts = groups_per_class(np.array(dataset.labels), np.array(dataset.groups))
    if len(counts) < 2 or (folds := min(_FOLDS, int(np.sort(counts)[-2]))) < 2:
        return None
    classes = tuple(name for name, count in zip(dataset.classes, counts, strict=True) if count >= folds)
    max_side = min(spec.max_side, _LONGEST_SIDE)
    side = min(max_side, float(np.median([max(image.width, image.height) for image in dataset.images])))
    step = max(2, round(side / _STEPS_ACROSS))
    wanted = Spec(dataset=spec.dataset, seed=spec.seed, max_side=max_side, protocol=f"cv:{folds}").override(
        dataset=spec.dataset.model_copy(update={"classes": classes}) if len(classes) < len(counts) else None,
        pooling="fisher",
        step=step,
        scales=3,
        c=1.0,  # A large C would let the SVM learn the wrong labels too.
        solver="exact" if len(dataset.images) <= _MOST_FOR_EXACT_SOLVER else "map",
        channels=[
            {"descriptor": "rootsift", "words": 64, "pca": 48, "position": 0.5},
            {"descriptor": "colour", "words": 32, "pca": 32, "position": 0.25},
        ],
    )
    return make_plan(wanted, progress)


def find_suspects(plan: Plan, progress: Progress = no_progress) -> list[Suspect]:
    """The files whose likeliest class is not their label, from the least probable label on."""
    (partition,) = plan.partitions.values()
    _, images = partition.test_rows
    tested = Predictions(_out_of_fold_scores(plan, progress), partition.labels[images], partition.items[images])
    calibration = calibrate(tested)
    assert calibration, "Every fold tests two classes or more."
    rows = zip(images[tested.first], tested.truth, calibration.probabilities(tested.item_scores), strict=True)
    found = [
        Suspect(partition.names[image], partition.classes[label], partition.classes[row.argmax()], float(row[label]))
        for image, label, row in rows
        if row[label] < row.max()
    ]
    return sorted(found, key=lambda suspect: (suspect.probability, suspect.path))


def _out_of_fold_scores(plan: Plan, progress: Progress) -> np.ndarray:
    """The decision values for the partition's `test_rows`. They are cached, and join none of the user's sweeps."""
    (entry,) = plan.sweep.entries
    if stored := cache.get_arrays(key := f"audit-scores-{entry.result}"):
        return stored["scores"]
    outcomes: dict[str, runner.Outcome] = {}
    runner.run(plan, progress, entries=[entry], deliver=outcomes.__setitem__)
    if isinstance(outcome := outcomes[entry.result], str):
        raise InputError(f"The labels could not be checked. {outcome}")
    cache.put_arrays(key, {"scores": outcome[1].scores})
    return outcome[1].scores
