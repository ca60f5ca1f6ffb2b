"""Tests over several datasets (Demšar 2006), and Holm's correction for several comparisons."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
lazy from scipy import stats

LEVEL = 0.05
FEWEST_DATASETS = 3


class RankTest(NamedTuple):
    """A test of whether some methods rank better than others, with Nemenyi's critical difference of mean ranks."""

    name: str
    statistic: float
    p: float
    critical_difference: float


def mean_ranks(scores: np.ndarray) -> np.ndarray:
    """Each method's mean rank in `scores`, of shape (methods, datasets). The highest is 1, and ties share a mean."""
    return stats.rankdata(-scores, axis=0).mean(axis=1)


def rank_test(scores: np.ndarray) -> RankTest | None:
    """Friedman's test, or its exact form for two methods, the sign test. None with too few datasets or methods."""
    methods, datasets = scores.shape
    if methods < 2 or datasets < FEWEST_DATASETS:
        return None
    quantile = stats.studentized_range.ppf(1 - LEVEL, methods, np.inf) / 2**0.5
    critical = float(quantile * (methods * (methods + 1) / (6 * datasets)) ** 0.5)
    name = "Friedman's test" if methods > 2 else "The sign test"
    if (scores == scores[0]).all():  # SciPy would divide by zero.
        return RankTest(name, 0.0, 1.0, critical)
    if methods > 2:
        found = stats.friedmanchisquare(*scores)
    else:
        found = stats.binomtest(int((scores[0] > scores[1]).sum()), int((scores[0] != scores[1]).sum()))
    return RankTest(name, float(found.statistic), float(found.pvalue), critical)


def holm(p_values: Sequence[float]) -> list[float]:
    """The p-values adjusted by Holm's step-down method, in their given order."""
    order, adjusted = np.argsort(p_values), np.empty(len(p_values))
    adjusted[order] = np.maximum.accumulate(np.array(p_values)[order] * np.arange(len(order), 0, -1))
    return np.minimum(adjusted, 1).tolist()
