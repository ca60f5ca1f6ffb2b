"""The majority baseline: the score of always answering the class that is commonest in training."""

from typing import NamedTuple

import numpy as np

from bossa_core.analysis.measures import metric_titles
from bossa_core.analysis.percentages import rounded_percent
from bossa_core.evaluation import splits
from bossa_core.evaluation.metrics.metric import mean_of_defined
from bossa_core.evaluation.metrics.registry import METRICS
from bossa_core.evaluation.predictions import Predictions
from bossa_core.results import store
from bossa_core.results.decision_values import positive_class
from bossa_core.results.records import Result


class Majority(NamedTuple):
    """The baseline in one metric, as the mean over a partition's folds."""

    score: float
    answer: str  # The class, or words for it where the folds differ.

    def is_beaten_by(self, score: float) -> bool:
        """Whether a score is higher as it is shown, to a tenth of a point."""
        return rounded_percent(score) > rounded_percent(self.score)


def majority(result: Result, metric: str) -> Majority | None:
    """The baseline on a result's folds. None for a score that chooses nothing, or that it lacks, such as retrieval."""
    if metric not in metric_titles():
        return None
    partition, answers, folds = store.load_partition(result.partition), set(), []
    positive = positive_class(partition, result.operating_point.positive)
    for part in partition.parts:
        train, test = part == splits.TRAIN, part == splits.TEST
        sizes = np.bincount(partition.labels[train][np.unique(partition.items[train], return_index=True)[1]])
        scores = np.zeros((test.sum(), len(partition.classes)), np.float32)
        answers.add(partition.classes[sizes.argmax()])
        folds.append(
            Predictions(scores, partition.labels[test], partition.items[test], positive).always(int(sizes.argmax()))
        )
    score = float(mean_of_defined(np.array([METRICS[metric].compute(fold) for fold in folds], float)))
    answer = answers.pop() if len(answers) == 1 else "the largest class"
    return None if np.isnan(score) else Majority(score, answer)
