"""Score a trained model on a labelled dataset, and find the copies of its training images there."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from bossa_core.datasets.cautions import mask_patients
from bossa_core.datasets.copies.groups import copy_groups
from bossa_core.datasets.copies.search import fingerprints_of
from bossa_core.datasets.dataset import Caution, Dataset, sentences
from bossa_core.datasets.loader import load_dataset
from bossa_core.datasets.outside_tests import middle_images, tested_part, with_classes, with_scales
from bossa_core.datasets.spec import DatasetSpec
from bossa_core.evaluation import splits
from bossa_core.evaluation.metrics.registry import METRICS
from bossa_core.evaluation.predictions import Predictions
from bossa_core.evaluation.thresholds import USUAL_POINT, OperatingPoint
from bossa_core.library_threads import single_threaded_libraries
from bossa_core.models.model import Model, salted_digests
from bossa_core.progress import Progress, no_progress
from bossa_core.results.assessment import Measures, has_larger_groups, subgroup_measures
from bossa_core.results.decision_values import calibrated
from bossa_core.results.partition import Partition
from bossa_core.results.records import Subgroups
from bossa_core.results.subgroups import find_subgroups
from bossa_core.wording import counted, some_of


class EvaluationPlan(NamedTuple):
    """The images that a model is to be tested on."""

    dataset: Dataset  # With the model's names for its classes.
    partition: Partition  # One fold that tests them all.
    tested_on: str


def plan_evaluation(model: Model, dataset: Dataset, *, all_images: bool = False) -> EvaluationPlan:
    """The images of the model's classes. Of a given split they are its test part, unless `all_images` is set."""
    part, tested_on = tested_part(dataset, all_images)
    test = with_classes(part, model.classes)
    test = test if model.scales is None else with_scales(test, model.scales)
    partition = Partition(
        id="",
        dataset=test.name,
        description=test.description,
        credit=test.credit,
        protocol="test",
        repeats=1,
        seed=0,
        max_side=model.max_side,
        classes=model.classes,
        labels=np.array([model.classes.index(image.label) for image in test.images]),
        groups=np.array(test.groups),
        items=np.array(test.items),
        sizes=np.array([(image.width, image.height) for image in test.images]),
        parts=np.full((1, len(test.images)), splits.TEST),
        is_video=test.is_video,
        notes=[*test.cautions, *(Caution("Skipped a file", f"{file.path} ({file.reason})") for file in test.skipped)],
    )
    return EvaluationPlan(test, partition, tested_on)


def evaluate_model(
    model: Model,
    spec: DatasetSpec,
    progress: Progress = no_progress,
    *,
    all_images: bool = False,
    point: OperatingPoint = USUAL_POINT,
    by: str | None = None,
) -> dict[str, Any]:
    """Every metric with its interval, as plain values. `bossa_core.evaluate` lists the keys."""
    point = model.point if point == USUAL_POINT else point
    validation = model.validation_at(point)  # A threshold that cannot be chosen is refused before any image is read.
    test, partition, tested_on = plan_evaluation(model, load_dataset(spec, progress), all_images=all_images)
    subgroups = find_subgroups(test, test.images, by) if by else None
    with single_threaded_libraries():
        scores, blank = model.decision_values(test.images, progress)
        copied = _copies_of_training(model, test, progress, near=spec.near_copies)
    tested, groups = Predictions(scores, partition.labels, partition.items, validation.positive), partition.groups
    predictions = calibrated(tested, validation, point)[0]
    leak_free = None
    if copied:
        clean = ~np.isin(groups, groups[copied])
        leak_free = Measures.of([predictions.subset(clean)], [groups[clean]]).summary() if clean.any() else {"items": 0}
    cautions = mask_patients([*_cautions(model, test, copied, int(blank.sum())), *partition.cautions], test.patients)
    return {
        "dataset": test.name,
        "tested_on": tested_on,
        **_baseline(model, predictions),
        **Measures.of([predictions], [groups]).summary(),
        **_operating_point(model, point, predictions),
        **_parts(partition, predictions, subgroups),
        "classes": model.classes,
        "confusion": predictions.confusion.tolist(),
        "copies": [test.images[index].name for index in copied],
        "leak_free": leak_free,
        "undermined_by": [f"{caution.fact}." for caution in cautions if caution.undermines],
        "warnings": sentences(cautions),
    }


def _baseline(model: Model, predictions: Predictions) -> dict[str, Any]:
    """The leading metric, and its score for always answering the commonest class in training."""
    commonest = int(np.bincount(model.labels).argmax())
    baseline, metric = predictions.always(commonest), model.config.metric
    if len(np.unique(predictions.labels)) < 2:  # The other metrics compare classes.
        metric = "accuracy"
    return {"metric": metric, "majority": METRICS[metric].compute(baseline), "majority_class": model.classes[commonest]}


def _operating_point(model: Model, point: OperatingPoint, predictions: Predictions) -> dict[str, Any]:
    """The positive class, the target, and the threshold as a probability. Each is None where it does not apply."""
    if not predictions.is_binary:
        return point._asdict() | {"threshold": None}
    calibration, positive = model.calibration, predictions.positive
    threshold = calibration and calibration.probability_at(predictions.threshold or 0, positive)
    return point._asdict() | {"positive": model.classes[positive], "threshold": threshold}


def _parts(partition: Partition, predictions: Predictions, subgroups: Subgroups | None) -> dict[str, Any]:
    """The measures per group, at the items' threshold since a model knows no groups, and those of any subgroups."""
    merged, found = predictions.by_group(partition.groups), dict[str, Any](per_group=None)
    if has_larger_groups(partition) and len(merged.labels):
        found["per_group"] = Measures.of_part([merged], [merged.items]).summary()
    if subgroups:
        measured = subgroup_measures(partition, [(partition.test_rows[1], predictions)], subgroups)
        found["subgroups"] = {value: each.summary() for value, each in measured.items()}
    return found


def _copies_of_training(model: Model, test: Dataset, progress: Progress, *, near: bool) -> list[int]:
    """The position of one image of each test file that is a training file, or a near copy of one."""
    files = middle_images(test.images)
    images, n_known = [test.images[index] for index in files], len(model.fingerprints)
    copied = np.isin(salted_digests(images, model.names_id), model.digests)
    if near and n_known:
        for same in copy_groups([*model.fingerprints, *fingerprints_of(images, test.name, progress)]):
            copied[[place - n_known for place in same if place >= n_known > min(same)]] = True
    return [files[place] for place in np.flatnonzero(copied)]


def _cautions(model: Model, test: Dataset, copied: list[int], n_blank: int) -> Iterator[Caution]:
    if copied:
        fact = f"The model was trained on copies of {counted(len(copied), 'test file')}, which flatters its scores"
        yield Caution(fact, some_of(test.images[index].name for index in copied), undermines=True)
    if not len(model.digests):
        yield Caution("This model is from an earlier release, so copies of its training images cannot be found")
    elif not model.fingerprints:
        yield Caution("Only identical files were looked for. Near copies need the computer that trained the model")
    if not len(model.validation.labels):
        yield Caution("The model holds no validation scores to calibrate on, so it has no Brier score")
    if n_blank:
        yield Caution(f"{counted(n_blank, 'image')} gave no descriptors, and the answers say nothing about them")
