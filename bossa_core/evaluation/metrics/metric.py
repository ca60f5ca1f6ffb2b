"""How a metric declares itself."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from bossa_core.evaluation.predictions import Predictions


@dataclass(frozen=True)
class Metric:
    """A score of one fold's predictions. A result's score is its mean over the folds."""

    label: str
    help: str
    compute: Callable[[Predictions], float | None]  # None where it is not defined.
    # Optionally a faster `without_each`, with the same arguments.
    jackknife: Callable[[Predictions, np.ndarray, int], np.ndarray] | None = None
    version: int = 1  # Raise it when `compute` changes, and stored results are scored anew.
    decides: bool = True  # Whether settings can be chosen by it. It is then a fraction, and higher is better.
    is_percentage: bool = True
    binary_only: bool = False
    highest: float = 1  # The largest value that it can have. The smallest is 0.
    # The rows that its uncertainty mostly comes from, such as the positives. By default those of the rarest class.
    rests_on: Callable[[Predictions], np.ndarray] | None = None

    def without_each(self, predictions: Predictions, groups: np.ndarray, n_groups: int) -> np.ndarray:
        """The metric with each group's rows left out in turn, of shape (n_groups,). NaN where it is not defined."""
        if self.jackknife:
            return self.jackknife(predictions, groups, n_groups)
        values = np.full(n_groups, self.compute(predictions), float)
        for group in np.unique(groups):
            values[group] = self.compute(predictions.subset(groups != group)) if (groups != group).any() else None
        return values


def mean_of_defined(rows: Sequence[np.ndarray] | np.ndarray) -> np.ndarray:
    """`np.nanmean` down the rows, without its warning where every value is NaN."""
    counts = np.isfinite(rows).sum(axis=0)
    return np.nansum(rows, axis=0) / np.where(counts, counts, np.nan)
