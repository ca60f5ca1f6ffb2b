"""For sets too large for an exact kernel: Nyström's explicit feature map, and a linear SVM on it.

Only the kernel between each image and a fixed number of landmark images is computed, so time and memory
grow with the number of images and not with its square. The SVM minimises, as scikit-learn's `LinearSVC` does,

    ‖w‖²/2 + Σ C_t · max(0, 1 − y_t w·x_t)²

by preconditioned conjugate gradients. All classes take each step together, in two products with the kernel.
"""

from collections.abc import Iterator, Sequence

import numpy as np

from bossa_core.compiled import compiled
from bossa_core.threads import parallel_map

LANDMARKS = 2048
TOLERANCE = 1e-4  # A class is solved once a step promises less than this share of its objective.
STEPS = 1000
_BLOCK = 64  # Rows multiplied at once, which stay in the L2 cache. Fixed, so that the thread count cannot change a sum.
_BLOCKS_PER_TASK = 64
_SAMPLE = 256  # Rows that estimate the features' variances.


class MappedSolver:
    """A linear SVM on the feature map of `kernel`, whose columns are the landmarks: its leading rows.

    A row's features are `(row − centre) @ projection`, and a 1 for the bias. They are never written out, since
    projecting the few weight vectors instead saves the time and memory of a second matrix.
    """

    def __init__(self, kernel: np.ndarray) -> None:
        square = kernel[: kernel.shape[1]].astype(np.float64)
        # Centring makes 1 − d/2 a proper kernel; the SVM's bias absorbs the shift.
        square -= square.mean(axis=0)
        square -= square.mean(axis=1, keepdims=True)
        spreads, axes = np.linalg.eigh(square)
        kept = spreads > max(spreads[-1] * 1e-6, 1e-6)
        self.kernel, self.centre = kernel, kernel.mean(axis=0, dtype=np.float64)
        self.projection = axes[:, kept] / np.sqrt(spreads[kept])
        sample = (kernel[:: -(-len(kernel) // _SAMPLE)] - self.centre) @ self.projection
        # The features are nearly uncorrelated, so their variances alone make a good preconditioner.
        self._variances = np.append(np.mean(sample * sample, axis=0), 1)

    def __call__(
        self, labels: np.ndarray, n_classes: int, cs: Sequence[float], row_weights: np.ndarray
    ) -> Iterator[tuple[np.ndarray, ...]]:
        """For each C in turn, what `fit_exact` gives for it, with one coefficient per landmark."""
        # With two classes, the second problem is the first with its signs swapped.
        solved = np.arange(n_classes if n_classes > 2 else 1)
        signs = np.where(labels == solved[:, None], np.float32(1), np.float32(-1))
        weights, slack = np.zeros((len(solved), len(self._variances))), np.ones_like(signs)
        for c in cs:
            converged = self._minimise(weights, slack, signs, (c * row_weights).astype(np.float32))
            coefficients, biases = self._unprojected(weights if n_classes > 2 else np.vstack([weights, -weights]))
            yield np.ascontiguousarray(coefficients.T), biases, np.array(converged)

    def _minimise(self, weights: np.ndarray, slack: np.ndarray, signs: np.ndarray, costs: np.ndarray) -> bool:
        """Move the `weights`, and with them each row's `slack` 1 − y w·x, to the minimum. Returns whether it did."""
        blocks = [slice(at, at + _BLOCK) for at in range(0, len(costs), _BLOCK) if costs[at : at + _BLOCK].any()]
        tasks = [blocks[at : at + _BLOCKS_PER_TASK] for at in range(0, len(blocks), _BLOCKS_PER_TASK)]
        unsolved, directions = np.arange(len(weights)), np.zeros_like(weights)
        last, last_sizes = np.zeros_like(weights), np.ones(len(weights))
        for _ in range(STEPS):
            own, left = weights[unsolved], slack[unsolved]
            pulls = costs * np.maximum(left, 0)
            objectives = np.sum(own * own, axis=1) / 2 + np.sum(pulls * left, axis=1)
            descents = 2 * self._sum_of_features(pulls * signs[unsolved], tasks) - own
            scaled = descents / (1 + 2 * np.sum(costs * (left > 0), axis=1, keepdims=True) * self._variances)
            sizes = np.sum(descents * scaled, axis=1)
            momenta = np.maximum(sizes - np.sum(last * scaled, axis=1), 0) / last_sizes  # Polak and Ribière's.
            directions = scaled + momenta[:, None] * directions
            if not (going := sizes / 2 > TOLERANCE * objectives).any():
                return True
            unsolved, directions, last, last_sizes = unsolved[going], directions[going], descents[going], sizes[going]
            for label, direction, outputs in zip(unsolved, directions, self._outputs(directions, tasks), strict=True):
                slope, curvature = np.sum(weights[label] * direction), np.sum(direction * direction)
                weights[label] += direction * _advance(slack[label], outputs * signs[label], costs, slope, curvature)
        return False

    def _unprojected(self, weights: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The landmarks' coefficients, of shape (classes, landmarks), and the biases that these weights amount to."""
        coefficients = weights[:, :-1] @ self.projection.T
        return coefficients, weights[:, -1] - np.sum(coefficients * self.centre, axis=1)

    def _outputs(self, weights: np.ndarray, tasks: list[list[slice]]) -> np.ndarray:
        """w·x, of shape (classes, rows), for the rows in `tasks`."""
        coefficients, biases = self._unprojected(weights)
        columns = np.ascontiguousarray(coefficients.T, np.float32)
        outputs = np.zeros((len(weights), len(self.kernel)), np.float32)

        def fill(blocks: list[slice]) -> None:
            for rows in blocks:
                outputs[:, rows] = (self.kernel[rows] @ columns + biases).T

        parallel_map(fill, tasks)
        return outputs

    def _sum_of_features(self, factors: np.ndarray, tasks: list[list[slice]]) -> np.ndarray:
        """Σ factor · x over the rows in `tasks`, for factors of shape (classes, rows)."""
        sums, totals = np.zeros((len(factors), len(self.centre))), factors.sum(axis=1, dtype=float, keepdims=True)
        for part in parallel_map(lambda blocks: sum(factors[:, rows] @ self.kernel[rows] for rows in blocks), tasks):
            sums += part
        return np.hstack([(sums - totals * self.centre) @ self.projection, totals])


@compiled
def _advance(slack: np.ndarray, moves: np.ndarray, costs: np.ndarray, slope: float, curvature: float) -> float:
    """Find the best length of a step by Newton's method, and take it off the slack.

    A step of length 1 lowers the slack by `moves`. `slope` and `curvature` are those of ‖w‖²/2 along it.
    """
    length, low, high = 0.0, -np.inf, np.inf
    for _ in range(50):
        first, second = slope + length * curvature, curvature
        for t in range(len(slack)):
            left = slack[t] - length * moves[t]
            pull = 2.0 * costs[t] * moves[t] * (left > 0)
            first, second = first - pull * left, second + pull * moves[t]
        low, high = (length, high) if first < 0 else (low, length)
        length -= first / second
        if abs(first / second) <= 0.01 * abs(length):
            break
        if not low < length < high:  # The curvature jumps wherever a row meets the margin, so Newton can overshoot.
            length = (low + high) / 2
    for t in range(len(slack)):
        slack[t] -= length * moves[t]
    return length
