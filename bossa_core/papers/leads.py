"""Whether one side's lead over another holds on this data, by the paired bootstrap."""

from bossa_core.experiments.records import Result
from bossa_core.papers.catalogue import Finding
from bossa_core.reports.comparing import compare
from bossa_core.reports.conclusions import points
from bossa_core.reports.selection import Selection


def fails_if_worse(result: Result, better: Result) -> bool | None:
    """The verdict on a claim that `result` is about as accurate: False, or None if chance could explain its loss."""
    return False if compare(result, better, "accuracy").difference.verdict == "worse" else None


def judge_lead(first: Result | Selection, second: Result | Selection, metric: str, gap: float) -> Finding:
    """A lead within the noise proves nothing either way, unless the interval also rules out one of `gap`."""
    difference = compare(first, second, metric).difference
    scores = f"{difference.first:.1%} against {difference.second:.1%}: {points(difference.value)} points"
    rule = f"Holds if the 95% interval lies above 0. If not, it fails if the interval rules out {points(gap)}."
    if difference.interval is None:
        return Finding(f"{scores}, with too few test groups for an interval", None, rule)
    low, high = difference.interval
    measured = f"{scores} (95% interval {points(low)} to {points(high)})"
    if low > 0:
        return Finding(measured, True, rule)
    return Finding(measured, False if high < gap else None, rule)
