"""For sets too large for an exact kernel: Nyström's explicit feature map, and a linear SVM on it.

Only the kernel between each image and a fixed number of landmark images is computed, so time and memory
grow with the number of images and not with its square.
"""

from collections.abc import Sequence

import numpy as np

from bossa_core.classify.svm import Fits
from bossa_core.compiled import compiled
from bossa_core.threads import parallel_map

LANDMARKS = 2048
TOLERANCE = 0.1  # liblinear's default for this solver, as is the number of passes.
PASSES = 1000


class MappedSolver:
    """A linear SVM on the feature map of `kernel`, whose columns are the landmarks: its leading rows."""

    def __init__(self, kernel: np.ndarray) -> None:
        square = kernel[: kernel.shape[1]].astype(np.float64)
        # Centring makes 1 − d/2 a proper kernel; the SVM's bias absorbs the shift.
        square -= square.mean(axis=0)
        square -= square.mean(axis=1, keepdims=True)
        spreads, axes = np.linalg.eigh(square)
        kept = spreads > max(spreads[-1] * 1e-6, 1e-6)
        self.projection = axes[:, kept] / np.sqrt(spreads[kept])
        self.features = kernel @ self.projection.astype(np.float32)
        self.centre = self.features.mean(axis=0)
        self.features -= self.centre

    def __call__(self, labels: np.ndarray, n_classes: int, cs: Sequence[float], row_weights: np.ndarray) -> Fits:
        """As `fit_exact`, with one coefficient per landmark."""
        rows, factors, path = np.flatnonzero(row_weights), row_weights.astype(np.float64), np.array(cs, np.float64)
        fits = parallel_map(
            lambda label: _descend(self.features, np.where(labels == label, 1.0, -1.0), rows, factors, path, PASSES),
            range(n_classes),
        )
        weights, biases, converged = (np.stack(part, axis=-1) for part in zip(*fits, strict=True))
        return Fits(self.projection @ weights, biases - self.centre @ weights, converged)


@compiled
def _descend(
    features: np.ndarray, signs: np.ndarray, rows: np.ndarray, factors: np.ndarray, cs: np.ndarray, passes: int
) -> tuple[np.ndarray, ...]:
    """Dual coordinate descent on the hinge loss (Hsieh et al. 2008).

    liblinear's own would need a sparse float64 copy of the features, and its shuffling is not thread-safe.
    """
    length = features.shape[1]
    weights, biases = np.empty((len(cs), length), np.float32), np.empty(len(cs))
    weight, bias, alpha, state = np.zeros(length, np.float32), 0.0, np.zeros(len(signs)), 1
    order, converged = rows.copy(), np.zeros(len(cs), np.bool_)
    for index in range(len(cs)):
        active = len(order)
        for _ in range(passes):
            everyone, kept, worst = active == len(order), 0, 0.0
            for at in range(active):
                state = state * 48271 % 2147483647
                other = at + state % (active - at)
                order[at], order[other] = order[other], order[at]
                t = order[at]
                x, margin, square = features[t], np.float32(0), np.float32(1)
                for k in range(length):
                    margin += weight[k] * x[k]
                    square += x[k] * x[k]
                c, slope = cs[index] * factors[t], signs[t] * (margin + bias) - 1
                if (alpha[t] == 0 and slope > 0) or (alpha[t] == c and slope < 0):
                    continue  # Resting on a bound: set aside until the others have settled.
                order[at], order[kept] = order[kept], order[at]
                kept, worst = kept + 1, max(worst, abs(slope))
                moved = min(max(alpha[t] - slope / square, 0.0), c)
                change = np.float32((moved - alpha[t]) * signs[t])
                alpha[t], bias = moved, bias + float(change)
                for k in range(length):
                    weight[k] += change * x[k]
            settled = worst < TOLERANCE / 2
            if settled and everyone:
                converged[index] = True
                break
            active = len(order) if settled else kept
        biases[index] = bias
        for k in range(length):
            weights[index, k] = weight[k]
    return weights, biases, converged
