"""Evaluate one configuration: fold by fold, and then as one result."""

from datetime import UTC, datetime
from typing import NamedTuple

import numpy as np

from bossa_core.classify.classifier import Classifier, Problem, train
from bossa_core.classify.kernels import weighted_sum
from bossa_core.evaluation.metrics import measure
from bossa_core.evaluation.retrieval import retrieval_scores
from bossa_core.experiments.folds import Fold, Study
from bossa_core.experiments.settings import Config
from bossa_core.pipeline.distances import Workbench
from bossa_core.pipeline.stage_cache import Cost, add_costs
from bossa_core.results.machine import this_machine, versions
from bossa_core.results.records import STAGES, ChannelScore, FoldScore, Result
from bossa_core.threads import timed


class FoldOutcome(NamedTuple):
    score: FoldScore
    scores: np.ndarray
    cost: Cost


def score_fold(bench: Workbench, config: Config, fold: Fold) -> FoldOutcome:
    study, n_test = bench.study, len(fold.test)
    problem, outputs = bench.problem(config, fold)
    classifier, kernel = train(problem, config.c, shares=config.weights or "equal")
    scores, predicting = timed(classifier.scores, kernel[-n_test:])
    n_rows, n_reference = kernel.shape
    del kernel
    metrics = measure(scores, study.labels[fold.test], study.items[fold.test])
    retrieval: tuple[float | None, float | None] = None, None
    if n_reference == len(fold.train):
        to_training = weighted_sum(
            [matrix[-n_test:] for matrix in problem.channels], classifier.shares * problem.scales
        )
        retrieval = retrieval_scores(to_training, study.labels[fold.test], problem.labels[:n_reference])
    validation = classifier.validation or (None, None)
    score = FoldScore(
        accuracy=metrics.accuracy,
        balanced_accuracy=metrics.balanced_accuracy,
        map=metrics.map,
        c=classifier.c,
        validation_accuracy=validation[0],
        validation_map=validation[1],
        retrieval_map=retrieval[0],
        retrieval_precision_at_10=retrieval[1],
        channels=_channel_scores(problem, classifier, study, fold) if config.channels else [],
    )
    cost = add_costs(output.cost for output in outputs)
    for name in ("empty", "images", "files"):  # Channels share their images, so these do not add up.
        cost[name] = max(output.cost[name] for output in outputs)
    per_image = sum(cost[stage] for stage in ("read", "reduce", "describe", "encode")) / len(study.labels)
    support = np.count_nonzero(classifier.coefficients.any(axis=1))
    cost |= {
        "train": classifier.seconds,
        "predict": predicting,
        "query": per_image + cost["kernel"] / (n_rows - n_reference / 2) + predicting / n_test,
        "signatures": 4 * cost["length"] * len(study.labels),
        "model": cost["codebook"] + support * (4 * cost["length"] + 8 * len(study.classes)),
    }
    return FoldOutcome(score, scores, cost)


def make_result(
    identifier: str, study: Study, config: Config, outcomes: list[FoldOutcome]
) -> tuple[Result, np.ndarray]:
    mean = {name: total / len(outcomes) for name, total in add_costs(outcome.cost for outcome in outcomes).items()}
    result = Result(
        id=identifier,
        study=study.id,
        config=config.model_dump(mode="json"),
        folds=[outcome.score for outcome in outcomes],
        descriptor_count=round(mean["descriptor_count"]),
        empty_images=round(mean["empty"]),
        signature_length=round(mean["length"]),
        seconds={stage: mean[stage] for stage in STAGES},
        query_seconds=mean["query"],
        bytes={name: round(mean[name]) for name in ("images", "files", "descriptors", "signatures", "model")},
        machine=this_machine(),
        versions=versions(),
        created=datetime.now(UTC).isoformat(),
    )
    return result, np.concatenate([outcome.scores for outcome in outcomes])


def _channel_scores(problem: Problem, classifier: Classifier, study: Study, fold: Fold) -> list[ChannelScore]:
    def accuracy(shares: np.ndarray) -> float:
        other, kernel = train(problem, classifier.c, shares=shares / shares.sum(), validate=False)
        return measure(
            other.scores(kernel[-len(fold.test) :]), study.labels[fold.test], study.items[fold.test]
        ).accuracy

    return [
        ChannelScore(weight=share, alone=accuracy(only), without=accuracy(classifier.shares * (1 - only)))
        for share, only in zip(classifier.shares, np.eye(len(classifier.shares)), strict=True)
    ]
