"""Train the classifier of one fold: weigh the channels, choose C, fit. It is never shown a test label."""

import functools
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

import numpy as np

from bossa_core.classify.feature_map import LANDMARKS, MappedSolver
from bossa_core.classify.kernels import mean_distance, similarity, weighted_sum
from bossa_core.classify.objective import Objective
from bossa_core.classify.svm import fit_exact
from bossa_core.evaluation.metrics.registry import METRICS
from bossa_core.evaluation.predictions import Predictions, rarer_class
from bossa_core.parameter import Number, Parameter, ranged
from bossa_core.threads import parallel_map

C_GRID = (0.1, 1.0, 10.0, 100.0, 1000.0)
USUAL_C = 10.0  # For weighing channels, and where there is nothing to validate on.
AMPLE = 10_000  # Held-out items that measure an accuracy to within a point, with 95% confidence.
# Bytes. It is fixed, and no share of the machine's memory, so that one command gives one result everywhere.
LARGEST_KERNEL = 1e9
_WORTHWHILE = 0.002  # The least gain in a score for which the map solver goes on to a larger C.
_ROWS = 512  # Of a kernel, handled at once to bound the copies.
NOT_CONVERGED = "The SVM's solver stopped at its limit of steps, so its scores are approximate. A smaller C converges."

C = Parameter(
    "C",
    "The SVM's penalty. auto tries 0.1 to 1,000 on the validation part or inner folds.",
    ranged(Number, ge=1e-6, le=1e6) | Literal["auto"],
    "auto",
    ("auto", *C_GRID),
    form="C={}",
)
SOLVER = Parameter(
    "Solver",
    f"exact uses the whole kernel. map is a linear SVM on a feature map of {LANDMARKS:,} landmarks. "
    f"auto is map where the whole kernel would be over {LARGEST_KERNEL / 1e9:g} GB, from about 18,000 images.",
    str,
    "auto",
    choices=lambda: ("auto", "exact", "map"),
    form="{} solver",
)
WEIGHTS = Parameter(
    "Channel weights",
    "For several channels: equal, learned on training data, or greedy, which joins only those that help there.",
    str,
    "equal",
    choices=lambda: ("equal", "learned", "greedy"),
    form="{} weights",
)


@dataclass(frozen=True)
class Problem:
    """What a classifier is trained on: distances whose rows are the training, validation and any other images."""

    # One matrix per channel, read only in slices of rows. Its columns are the leading training images.
    channels: Sequence[np.ndarray]
    labels: np.ndarray  # Of the training and validation rows.
    items: np.ndarray  # Of the same rows: a number that a video's key frames share.
    inner_folds: np.ndarray  # Per training row; −1 for one that is never held out.
    n_classes: int
    exponential: bool
    mapped: bool = False
    objective: Objective = field(default_factory=Objective)

    @functools.cached_property
    def scales(self) -> np.ndarray:
        """Each channel's factor: for an exponential kernel, the one that makes its mean distance 1."""
        return np.array([1 / mean_distance(matrix) if self.exponential else 1.0 for matrix in self.channels])

    def kernel(self, factors: np.ndarray, rows: range) -> np.ndarray:
        """These rows of the kernel in which each channel's distance has its factor."""
        kernel = np.empty((len(rows), self.channels[0].shape[1]), np.float32)

        def fill(at: int) -> None:
            part = slice(rows.start + at, min(rows.start + at + _ROWS, rows.stop))
            summed = weighted_sum([matrix[part] for matrix in self.channels], factors)
            kernel[at : at + _ROWS] = similarity(summed, self.exponential)

        parallel_map(fill, range(0, len(rows), _ROWS), at_once=None if len(rows) > 4 * _ROWS else 1)
        return kernel


@dataclass(frozen=True)
class Classifier:
    """One SVM per class against the rest."""

    c: float
    coefficients: np.ndarray  # (reference images, classes)
    biases: np.ndarray
    converged: bool = True

    def scores(self, kernel: np.ndarray) -> np.ndarray:
        """The decision values, of shape (rows, classes), for the kernel between some images and the reference ones."""
        # In float64, since large coefficients of both signs cancel; a few rows at a time, to bound the copy.
        parts = (kernel[at : at + _ROWS] @ self.coefficients for at in range(0, max(len(kernel), 1), _ROWS))
        return np.concatenate([part + self.biases for part in parts]).astype(np.float32)


class Validation(NamedTuple):
    """Predictions for rows that their classifier was not fitted on: the validation part, or the inner folds."""

    rows: np.ndarray
    predictions: Predictions


class Trainer:
    """Fits and validates classifiers on one kernel, in which each channel has its share of the mean distance."""

    def __init__(self, problem: Problem, shares: np.ndarray | None = None) -> None:
        n_channels, n_train = len(problem.channels), len(problem.inner_folds)
        self.problem, self.shares = problem, np.full(n_channels, 1 / n_channels) if shares is None else shares
        self.factors = self.shares * problem.scales
        self.kernel = problem.kernel(self.factors, range(len(problem.labels)))
        training = self.kernel[:n_train]
        solver = (
            MappedSolver(training) if problem.mapped else lambda *task: zip(*fit_exact(training, *task), strict=True)
        )
        self._solve = functools.partial(solver, problem.labels[:n_train], problem.n_classes)
        self.objective = problem.objective.settled(problem.labels[:n_train], problem.items[:n_train])
        self._validations: dict[float, Validation] = {}

    def fit(self, c: float | str) -> Classifier:
        """Fit on every training row. With "auto", C has the best metric in validation, and MAP settles a tie."""
        if c == "auto":
            self._validate(C_GRID)
            c = max(
                self._validations,
                key=lambda c: self.quality(c, self.objective.metric, "map", "accuracy"),
                default=USUAL_C,
            )
        return next(self._classifiers([float(c)], np.ones(len(self.problem.inner_folds), bool)))

    def validation(self, c: float) -> Validation | None:
        """None if there is nothing to validate on, because every class has a single training group."""
        if c not in self._validations:
            self._validate([c])
        return self._validations.get(c)

    def quality(self, c: float, *metrics: str) -> list[float]:
        """These metrics on the validation data, or no values if there is none."""
        validation = self.validation(c)
        return [METRICS[name].compute(validation.predictions) or 0 for name in metrics] if validation else []

    def _classifiers(self, cs: Sequence[float], used: np.ndarray) -> Iterator[Classifier]:
        weights = self.objective.row_weights(self.problem.labels[: len(used)], used)
        for c, (coefficients, biases, done) in zip(cs, self._solve(cs, weights), strict=True):
            yield Classifier(c, coefficients, biases, bool(done.all()))

    def _rounds(self) -> list[tuple[np.ndarray, np.ndarray]]:
        """For each round of validation, a mask of the training rows to fit on, and the rows to hold out."""
        inner, items = self.problem.inner_folds, self.problem.items
        if len(items) > len(inner):
            return [(np.ones(len(inner), bool), np.arange(len(inner), len(items)))]
        rounds = [(inner != fold, np.flatnonzero(inner == fold)) for fold in np.unique(inner[inner >= 0])]
        if self.problem.mapped and rounds:
            # Every class counts, so a rare one keeps all of the folds.
            first = rounds[0][1][np.unique(items[rounds[0][1]], return_index=True)[1]]
            sizes = np.bincount(self.problem.labels[first], minlength=self.problem.n_classes)
            return rounds[:1] if sizes.min() * len(sizes) >= AMPLE else rounds
        return rounds

    def _validate(self, cs: Sequence[float]) -> None:
        if not (rounds := self._rounds()):
            return
        labels, items = self.problem.labels, self.problem.items
        rows = np.concatenate([held_out for _, held_out in rounds])
        positive, before = rarer_class(labels[np.unique(items, return_index=True)[1]]), None
        for c, *classifiers in zip(cs, *(self._classifiers(cs, used) for used, _ in rounds), strict=True):
            scores = [
                classifier.scores(self.kernel[held_out[at : at + _ROWS]])
                for classifier, (_, held_out) in zip(classifiers, rounds, strict=True)
                for at in range(0, len(held_out), _ROWS)
            ]
            predictions = Predictions(np.concatenate(scores), labels[rows], items[rows], positive)
            self._validations[c] = Validation(rows, predictions)
            if self.problem.mapped:  # Each larger C takes it about three times as long, so it stops at the peak.
                quality = self.quality(c, self.objective.metric, "map")
                if before and (np.subtract(quality, before) < _WORTHWHILE).all():
                    break
                before = quality


def train(problem: Problem, c: float | str, weights: str | None = None) -> tuple[Classifier, Trainer]:
    """The classifier, and the trainer that holds its kernel. `weights` says how several channels are weighed."""
    weigh = {"learned": _learned_shares, "greedy": _greedy_shares}.get(weights or "")
    shares = weigh(problem, USUAL_C if c == "auto" else float(c)) if weigh else None
    trainer = Trainer(problem, shares)
    return trainer.fit(c), trainer


def _learned_shares(problem: Problem, c: float) -> np.ndarray:
    """The channels' shares, found by doubling or halving one at a time while validation MAP rises."""
    shares = np.full(len(problem.channels), 1 / len(problem.channels))
    best = Trainer(problem, shares).quality(c, "map")
    for _ in range(4):
        before = best
        for channel in range(len(shares)):
            for factor in (2.0, 0.5):
                candidate = shares * np.where(np.arange(len(shares)) == channel, factor, 1)
                candidate /= candidate.sum()
                if (found := Trainer(problem, candidate).quality(c, "map")) > best:
                    shares, best = candidate, found
                    break
        if best == before:
            break
    return shares


def _greedy_shares(problem: Problem, c: float) -> np.ndarray:
    """Equal shares for the best channel and for each next best that raises validation MAP, and 0 for the others."""
    singles = np.eye(len(problem.channels))
    alone = [Trainer(problem, only).quality(c, "map") for only in singles]
    if not alone[0]:  # There is nothing to validate on.
        return singles.mean(axis=0)
    first, *others = sorted(range(len(alone)), key=alone.__getitem__, reverse=True)
    kept, best = singles[first], alone[first]
    for channel in others:
        joined = kept + singles[channel]
        if (found := Trainer(problem, joined / joined.sum()).quality(c, "map")) > best:
            kept, best = joined, found
    return kept / kept.sum()
