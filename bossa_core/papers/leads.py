"""Verdicts on claims about scores. Each is None, for "cannot tell", while its 95% interval spans the claim."""

from collections.abc import Iterable

from bossa_core.analysis.comparisons import compare
from bossa_core.analysis.percentages import percent, points
from bossa_core.analysis.selection import Selection
from bossa_core.evaluation.statistics import Difference
from bossa_core.papers.catalogue import Finding
from bossa_core.results.records import Result


def exceeds(interval: tuple[float, float] | None, bound: float) -> bool | None:
    """True if the whole interval lies above `bound`, False if it lies below, and otherwise None."""
    low, high = interval or (bound, bound)
    return True if low > bound else False if high < bound else None


def all_hold(verdicts: Iterable[bool | None]) -> bool | None:
    """The conjunction of verdicts: False if any is, True if all are, and otherwise None."""
    found = set(verdicts)
    return False if False in found else None if None in found else True


def opposite(verdict: bool | None) -> bool | None:
    """The negation of a verdict. None stays None."""
    return None if verdict is None else not verdict


def judge_lead(first: Result | Selection, second: Result | Selection, metric: str, by: float = 0) -> Finding:
    """The finding on whether `first` is ahead by more than `by`. A negative `by` allows a loss."""
    difference, bound = compare(first, second, metric).difference, points(by) if by else "0"
    return Finding(
        describe_lead(difference),
        exceeds(difference.interval, by),
        f"Holds if the 95% interval of the difference lies above {bound}, and does not hold if it lies below.",
    )


def describe_lead(difference: Difference) -> str:
    """Two scores, their difference and its interval, in words."""
    scores = f"{percent(difference.first)} against {percent(difference.second)}: {points(difference.value)} points"
    if difference.interval is None:
        return f"{scores}, with too few test groups for an interval"
    return f"{scores} (95% interval {' to '.join(map(points, difference.interval))})"
