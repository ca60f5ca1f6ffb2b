"""Train the classifier of one fold: weigh the channels, choose C, fit. It is never shown a test label."""

import functools
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from bossa_core.classify.feature_map import MappedSolver
from bossa_core.classify.kernels import mean_distance, similarity, weighted_sum
from bossa_core.classify.svm import fit_exact
from bossa_core.evaluation.metrics import mean_average_precision
from bossa_core.threads import timed

C_GRID = (0.1, 1.0, 10.0, 100.0, 1000.0)
USUAL_C = 10.0  # For weighing channels, and where there is nothing to validate on.
Solver = Callable[[np.ndarray, int, Sequence[float], np.ndarray], tuple[np.ndarray, np.ndarray]]


@dataclass(frozen=True)
class Problem:
    """Distances whose rows are the training images, then the validation images, then any others."""

    channels: Sequence[np.ndarray]  # One matrix per channel. Its columns are the leading training images.
    labels: np.ndarray  # Of the training and validation rows.
    inner_folds: np.ndarray  # Per training row; −1 for one that is never held out.
    n_classes: int
    exponential: bool
    mapped: bool = False

    @functools.cached_property
    def scales(self) -> np.ndarray:
        return np.array([1 / mean_distance(matrix) if self.exponential else 1.0 for matrix in self.channels])

    def distances(self, shares: np.ndarray) -> np.ndarray:
        return weighted_sum(self.channels, shares * self.scales)


@dataclass(frozen=True)
class Classifier:
    shares: np.ndarray  # Each channel's share of the mean distance.
    c: float
    coefficients: np.ndarray  # (reference images, classes)
    biases: np.ndarray
    validation: tuple[float, float] | None  # Accuracy and MAP on the validation part or the inner folds.
    seconds: float

    def scores(self, kernel: np.ndarray) -> np.ndarray:
        return decision_values(kernel, self.coefficients, self.biases)


def decision_values(kernel: np.ndarray, coefficients: np.ndarray, biases: np.ndarray) -> np.ndarray:
    """In float64, since large coefficients of both signs cancel; a few rows at a time, to bound the copy."""
    starts = range(0, max(len(kernel), 1), 512)
    return np.concatenate([kernel[at : at + 512] @ coefficients + biases for at in starts]).astype(np.float32)


def train(
    problem: Problem, c: float | str, *, shares: np.ndarray | str = "equal", validate: bool = True
) -> tuple[Classifier, np.ndarray]:
    """The classifier and the kernel that it applies to. `shares` is "equal", "learned" or the shares themselves."""
    seconds = 0.0
    if isinstance(shares, str):
        learn = shares == "learned"
        shares = np.full(len(problem.channels), 1 / len(problem.channels))
        if learn:
            shares, seconds = timed(_learn_shares, problem, shares, USUAL_C if c == "auto" else float(c))
    (kernel, solver), kernel_seconds = timed(_kernel_and_solver, problem, shares)
    cs = C_GRID if c == "auto" else (float(c),)
    scores, search_seconds = timed(_validate, problem, kernel, solver, cs) if validate else ([], 0.0)
    best = scores.index(max(scores)) if scores else cs.index(USUAL_C) if c == "auto" else 0
    n_train = len(problem.inner_folds)
    (coefficients, biases), fit_seconds = timed(
        solver, problem.labels[:n_train], problem.n_classes, [cs[best]], np.ones(n_train, bool)
    )
    # With C given, validation only serves a later choice among configurations, and is not this one's cost.
    seconds += kernel_seconds + fit_seconds + (search_seconds if c == "auto" else 0)
    return Classifier(shares, cs[best], coefficients[0], biases[0], scores[best] if scores else None, seconds), kernel


def _kernel_and_solver(problem: Problem, shares: np.ndarray) -> tuple[np.ndarray, Solver]:
    kernel = similarity(problem.distances(shares), problem.exponential)
    training = kernel[: len(problem.inner_folds)]
    return kernel, MappedSolver(training) if problem.mapped else functools.partial(fit_exact, training)


def _validate(problem: Problem, kernel: np.ndarray, solver: Solver, cs: Sequence[float]) -> list[tuple[float, float]]:
    """Accuracy and MAP for each C: on the validation rows if there are any, else over the inner folds."""
    inner, n_train = problem.inner_folds, len(problem.inner_folds)
    if len(problem.labels) > n_train:
        rounds = [(np.ones(n_train, bool), np.arange(n_train, len(problem.labels)))]
    else:
        rounds = [(inner != fold, np.flatnonzero(inner == fold)) for fold in np.unique(inner[inner >= 0])]
    if not rounds:
        return []
    scores = []
    for used, held_out in rounds:
        fits, rows = solver(problem.labels[:n_train], problem.n_classes, cs, used), kernel[held_out]
        scores.append([decision_values(rows, *fit) for fit in zip(*fits, strict=True)])
    truth = problem.labels[np.concatenate([held_out for _, held_out in rounds])]
    return [
        (float(np.mean(of_c.argmax(axis=1) == truth)), mean_average_precision(of_c, truth))
        for of_c in np.concatenate(scores, axis=1)
    ]


def _learn_shares(problem: Problem, shares: np.ndarray, c: float) -> np.ndarray:
    """Double or halve one channel's weight at a time, while validation MAP rises."""

    def quality(candidate: np.ndarray) -> float:
        scores = _validate(problem, *_kernel_and_solver(problem, candidate), [c])
        return scores[0][1] if scores else 0.0

    best = quality(shares)
    for _ in range(4):
        before = best
        for channel in range(len(shares)):
            for factor in (2.0, 0.5):
                candidate = shares * np.where(np.arange(len(shares)) == channel, factor, 1)
                candidate /= candidate.sum()
                if (found := quality(candidate)) > best:
                    shares, best = candidate, found
                    break
        if best == before:
            break
    return shares
