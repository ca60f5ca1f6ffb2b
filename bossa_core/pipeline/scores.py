"""The last stage: train and test one configuration in each fold, and make the folds one result."""

from collections.abc import Callable, Sequence
from datetime import UTC, datetime
from typing import NamedTuple

import numpy as np

from bossa_core.classify.classifier import Classifier, Problem, Trainer, train
from bossa_core.classify.kernels import similarity, weighted_sum
from bossa_core.evaluation.metrics.registry import METRICS
from bossa_core.evaluation.predictions import Predictions
from bossa_core.evaluation.retrieval import retrieval_scores
from bossa_core.experiments.config import Config
from bossa_core.features.corruption import CLEAN
from bossa_core.features.places import public_name
from bossa_core.pipeline.costs import Ledger, total
from bossa_core.pipeline.distances import DistanceStage
from bossa_core.pipeline.stage_cache import Output
from bossa_core.results.decision_values import DecisionValues, FoldValues, measured, metric_versions, positive_class
from bossa_core.results.machine import this_machine, versions
from bossa_core.results.partition import Fold, Partition
from bossa_core.results.records import STAGES, ChannelScore, FoldScore, Machine, Result


class FoldOutcome(NamedTuple):
    score: FoldScore
    values: FoldValues
    ledger: Ledger
    machine: Machine
    versions: dict[str, str]


def score_fold(stage: DistanceStage, configs: Sequence[Config], fold: Fold) -> list[FoldOutcome]:
    """Train once, and test each of the configurations, which differ only in how the test images are corrupted."""
    config, partition, n_test = configs[0], stage.partition, len(fold.test)
    (rows, n_reference), (problem, outputs) = stage.rows(fold, config.solver), stage.problem(config, fold)
    training = total(output.ledger for output in outputs)
    classifier, trainer = training.run("train", train, problem, config.c, config.weights)
    # With C given, validation only serves a later choice among configurations, so it is not this one's cost.
    held_out = trainer.validation(classifier.c)
    shares, factors = trainer.shares, trainer.factors
    del trainer  # Its kernel is the largest thing in memory.
    channel_scores = _channel_tests(problem, shares, classifier.c, partition, fold)

    def test(config: Config) -> FoldOutcome:
        tested = outputs if config.corrupt == CLEAN else stage.corrupted(config, fold, outputs)
        matrices, ledger = [output.arrays["distances"][-n_test:] for output in tested], Ledger(training)
        to_training = weighted_sum(matrices, factors)
        retrieval: tuple[float | None, float | None] = None, None
        if n_reference == len(fold.train):
            retrieval = retrieval_scores(to_training, partition.labels[fold.test], problem.labels[:n_reference])
        scores = ledger.run("predict", classifier.scores, similarity(to_training, problem.exponential))
        values = FoldValues(
            scores, *((rows[held_out.rows], held_out.predictions.scores) if held_out else (rows[:0], scores[:0]))
        )
        score = FoldScore(
            **measured(partition, fold.test, values),
            c=classifier.c,
            converged=classifier.converged,
            retrieval_map=retrieval[0],
            retrieval_precision_at_10=retrieval[1],
            channels=channel_scores(matrices),
        )
        _add_derived_costs(ledger, outputs, partition, n_test, int(classifier.coefficients.any(axis=1).sum()))
        ledger["empty"] = max(output.ledger["empty"] for output in (*outputs, *tested))
        return FoldOutcome(score, values, ledger, this_machine(), _versions(config))

    return [test(config) for config in configs]


def make_result(
    identifier: str, partition: Partition, config: Config, outcomes: list[FoldOutcome]
) -> tuple[Result, DecisionValues]:
    mean = {name: amount / len(outcomes) for name, amount in total(outcome.ledger for outcome in outcomes).items()}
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
        machine=outcomes[0].machine,
        versions=outcomes[0].versions,
        plugins=config.plugins(),
        created=datetime.now(UTC).isoformat(),
    )
    return result, DecisionValues.of([outcome.values for outcome in outcomes])


def _versions(config: Config) -> dict[str, str]:
    """The versions of the libraries, and of the configuration's networks."""
    sources = {public_name(each.extractor.descriptor): each.extractor.method.source for each in config.channels}
    return versions() | {name: source.provenance() for name, source in sources.items() if source}


def _add_derived_costs(
    ledger: Ledger, outputs: list[Output], partition: Partition, n_test: int, n_support: int
) -> None:
    """Add one query's time, and the bytes of the signatures and the model."""
    n_rows, n_reference = outputs[0].arrays["distances"].shape
    for name in ("images", "files"):  # Channels share their images, so these do not add up.
        ledger[name] = max(output.ledger[name] for output in outputs)
    per_image = sum(ledger[stage] for stage in ("read", "reduce", "describe", "encode")) / len(partition.labels)
    ledger["query"] = per_image + ledger["kernel"] / (n_rows - n_reference / 2) + ledger["predict"] / n_test
    ledger["signatures"] = 4 * ledger["length"] * len(partition.labels)
    ledger["model"] = ledger["codebook"] + n_support * (4 * ledger["length"] + 8 * len(partition.classes))


def _channel_tests(
    problem: Problem, shares: np.ndarray, c: float, partition: Partition, fold: Fold
) -> Callable[[Sequence[np.ndarray]], list[ChannelScore]]:
    """Train with each channel alone and without it. Returns what scores those classifiers on test distances."""

    def fitted(kept: np.ndarray) -> tuple[Classifier, np.ndarray]:
        trainer = Trainer(problem, kept / kept.sum())
        return trainer.fit(c), trainer.factors

    def scored(matrices: Sequence[np.ndarray]) -> list[ChannelScore]:
        def score_of(classifier: Classifier, factors: np.ndarray) -> float:
            scores = classifier.scores(similarity(weighted_sum(matrices, factors), problem.exponential))
            labels, items = partition.labels[fold.test], partition.items[fold.test]
            predictions = Predictions(scores, labels, items, positive_class(partition))
            return METRICS[problem.objective.metric].compute(predictions) or 0

        return [
            ChannelScore(weight=share, alone=score_of(*alone), without=score_of(*without))
            for share, (alone, without) in zip(shares, pairs, strict=False)
        ]

    def without(only: np.ndarray) -> np.ndarray:
        return rest if (rest := shares * (1 - only)).any() else 1 - only  # Greedy weights may keep one channel alone.

    pairs = [(fitted(only), fitted(without(only))) for only in np.eye(len(shares)) if len(shares) > 1]
    return scored
