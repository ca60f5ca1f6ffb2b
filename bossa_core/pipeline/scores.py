"""The last stage: train and test one configuration in each fold, and make the folds one result."""

from datetime import UTC, datetime
from typing import NamedTuple

import numpy as np

from bossa_core.classify.classifier import Problem, Trainer, train
from bossa_core.classify.kernels import weighted_sum
from bossa_core.evaluation.metrics.registry import METRICS
from bossa_core.evaluation.predictions import Predictions
from bossa_core.evaluation.retrieval import retrieval_scores
from bossa_core.experiments.config import Config
from bossa_core.pipeline.costs import Ledger, total
from bossa_core.pipeline.distances import DistanceStage
from bossa_core.pipeline.stage_cache import Output
from bossa_core.results.decision_values import DecisionValues, FoldValues, measured, metric_versions
from bossa_core.results.machine import this_machine, versions
from bossa_core.results.partition import Fold, Partition
from bossa_core.results.records import STAGES, ChannelScore, FoldScore, Result


class FoldOutcome(NamedTuple):
    score: FoldScore
    values: FoldValues
    ledger: Ledger


def score_fold(stage: DistanceStage, config: Config, fold: Fold) -> FoldOutcome:
    partition, n_test, (rows, n_reference) = stage.partition, len(fold.test), stage.rows(fold, config.solver)
    problem, outputs = stage.problem(config, fold)
    ledger = total(output.ledger for output in outputs)
    classifier, trainer = ledger.run("train", train, problem, config.c, config.weights)
    scores = ledger.run("predict", classifier.scores, trainer.kernel[-n_test:])
    # With C given, validation only serves a later choice among configurations, so it is not this one's cost.
    held_out = trainer.validation(classifier.c)
    values = FoldValues(
        scores, *((rows[held_out.rows], held_out.predictions.scores) if held_out else (rows[:0], scores[:0]))
    )
    shares, factors = trainer.shares, trainer.factors
    del trainer  # Its kernel is the largest thing in memory.
    retrieval: tuple[float | None, float | None] = None, None
    if n_reference == len(fold.train):
        to_training = weighted_sum([matrix[-n_test:] for matrix in problem.channels], factors)
        retrieval = retrieval_scores(to_training, partition.labels[fold.test], problem.labels[:n_reference])
    score = FoldScore(
        **measured(partition, fold.test, values),
        c=classifier.c,
        converged=classifier.converged,
        retrieval_map=retrieval[0],
        retrieval_precision_at_10=retrieval[1],
        channels=_channel_scores(problem, shares, classifier.c, partition, fold) if len(shares) > 1 else [],
    )
    _add_derived_costs(ledger, outputs, partition, n_test, int(classifier.coefficients.any(axis=1).sum()))
    return FoldOutcome(score, values, ledger)


def make_result(
    identifier: str, partition: Partition, config: Config, outcomes: list[FoldOutcome]
) -> tuple[Result, DecisionValues]:
    mean = {name: amount / len(outcomes) for name, amount in total(outcome.ledger for outcome in outcomes).items()}
    weights = {each.extractor.descriptor: each.extractor.load_weights() for each in config.channels}
    result = Result(
        id=identifier,
        partition=partition.id,
        config=config.record(),
        folds=[outcome.score for outcome in outcomes],
        metrics=metric_versions(),
        descriptor_count=round(mean["descriptor_count"]),
        empty_images=round(mean["empty"]),
        signature_length=round(mean["length"]),
        seconds={stage: mean[stage] for stage in STAGES},
        query_seconds=mean["query"],
        bytes={name: round(mean[name]) for name in ("images", "files", "descriptors", "signatures", "model")},
        machine=this_machine(),
        versions=versions() | {name: digest for name, digest in weights.items() if digest},
        created=datetime.now(UTC).isoformat(),
    )
    return result, DecisionValues.of([outcome.values for outcome in outcomes])


def _add_derived_costs(
    ledger: Ledger, outputs: list[Output], partition: Partition, n_test: int, n_support: int
) -> None:
    """Add one query's time, and the bytes of the signatures and the model."""
    n_rows, n_reference = outputs[0].arrays["distances"].shape
    for name in ("empty", "images", "files"):  # Channels share their images, so these do not add up.
        ledger[name] = max(output.ledger[name] for output in outputs)
    per_image = sum(ledger[stage] for stage in ("read", "reduce", "describe", "encode")) / len(partition.labels)
    ledger["query"] = per_image + ledger["kernel"] / (n_rows - n_reference / 2) + ledger["predict"] / n_test
    ledger["signatures"] = 4 * ledger["length"] * len(partition.labels)
    ledger["model"] = ledger["codebook"] + n_support * (4 * ledger["length"] + 8 * len(partition.classes))


def _channel_scores(
    problem: Problem, shares: np.ndarray, c: float, partition: Partition, fold: Fold
) -> list[ChannelScore]:
    def score_with(kept: np.ndarray) -> float:
        trainer = Trainer(problem, kept / kept.sum())
        scores = trainer.fit(c).scores(trainer.kernel[-len(fold.test) :])
        predictions = Predictions(scores, partition.labels[fold.test], partition.items[fold.test])
        return METRICS[trainer.objective.metric].compute(predictions) or 0

    return [
        ChannelScore(weight=share, alone=score_with(only), without=score_with(shares * (1 - only)))
        for share, only in zip(shares, np.eye(len(shares)), strict=True)
    ]
