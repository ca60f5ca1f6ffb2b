"""The checks of the wavelet paper's claims. `data/claims.toml` gives each its arguments."""

from collections.abc import Sequence

from bossa_core.analysis.comparisons import accuracy_interval, compare
from bossa_core.analysis.labels import format_bytes, format_seconds
from bossa_core.analysis.percentages import percent
from bossa_core.evaluation.statistics import Difference
from bossa_core.papers.catalogue import NOT_MEASURED, Finding
from bossa_core.papers.leads import all_hold, describe_lead, exceeds, judge_lead, opposite
from bossa_core.papers.levels import (
    TOLERANCE,
    accuracy,
    by_level,
    by_size,
    cheapest_level,
    in_points,
    storage,
    times_compare,
    training_seconds,
    vocabulary_seconds,
)
from bossa_core.results.records import Result

_OTHER_MACHINES = Finding("The times come from different machines", None)


def keeps_accuracy(results: Sequence[Result], level: int) -> Finding:
    """The finding on whether `level` is within the tolerance of level 0's accuracy."""
    if not {0, level} <= (found := by_level(results)).keys():
        return NOT_MEASURED
    return judge_lead(found[level], found[0], "accuracy", by=-TOLERANCE)


def storage_share(results: Sequence[Result], level: int, share: float, slack: float) -> Finding:
    """The finding on whether `level` needs at most `share` + `slack` of level 0's storage."""
    if not {0, level} <= (found := by_level(results)).keys():
        return NOT_MEASURED
    reduced, original = storage(found[level]), storage(found[0])
    return Finding(
        f"{reduced / original:.0%} as PNG files: {format_bytes(reduced)} of {format_bytes(original)}",
        round(reduced / original, 2) <= round(share + slack, 2),
        f"Holds up to {share + slack:.0%}. The pixels themselves always fall to about a quarter.",
    )


def wavelet_share(results: Sequence[Result], level: int, least: float, most: float) -> Finding:
    """The finding on whether the wavelet takes at most the share `most` of the time to make signatures."""
    # Some systems' processor clocks are too coarse to see a small run at all.
    if not (result := by_level(results).get(level)) or not vocabulary_seconds(result):
        return NOT_MEASURED
    share = result.seconds["reduce"] / (vocabulary_seconds(result) + result.seconds["encode"])
    return Finding(
        f"{percent(share)}{', below the paper’s range' * (share < least)}",
        share <= most,
        f"Holds up to {most:.0%} of reduce + describe + k-means + encode.",
    )


def vocabulary_share(results: Sequence[Result], level: int, most: float) -> Finding:
    """The finding on whether `level` takes at most the share `most` of the vocabulary time of the level above."""
    if not {level - 1, level} <= (found := by_level(results)).keys() or not vocabulary_seconds(found[level - 1]):
        return NOT_MEASURED
    if not times_compare([found[level], found[level - 1]]):
        return _OTHER_MACHINES
    deeper, above = vocabulary_seconds(found[level]), vocabulary_seconds(found[level - 1])
    return Finding(
        f"{deeper / above:.0%}: {format_seconds(deeper)} against {format_seconds(above)}",
        deeper <= most * above,
        f"Holds up to {most:.0%}, in processor time.",
    )


def best_trade(results: Sequence[Result], level: int) -> Finding:
    """The finding on whether `level` is the deepest one within the tolerance of every other's accuracy."""
    if not set(range(level + 2)) <= (found := by_level(results)).keys():
        return NOT_MEASURED

    def lead(own: int, other: int) -> Difference:
        return compare(found[own], found[other], "accuracy").difference

    def is_near_best(own: int) -> bool | None:
        return all_hold(exceeds(lead(own, other).interval, -TOLERANCE) for other in found if other != own)

    rival = max((other for other in found if other != level), key=lambda other: accuracy(found[other]))
    leads = [
        f"Level {own} against level {other} has {describe_lead(lead(own, other))}"
        for own, other in ((level, rival), (level + 1, level))
    ]
    return Finding(
        ". ".join([f"Level {cheapest_level(found, TOLERANCE)} by the scores alone", *leads]),
        all_hold([is_near_best(level), *(opposite(is_near_best(deeper)) for deeper in found if deeper > level)]),
        f"The best trade is the deepest level that ran and is within {in_points(TOLERANCE)} of every other. "
        "A level is within that, or beyond it, only if the whole 95% interval of the difference is.",
    )


def fall_under(results: Sequence[Result], levels: list[int], bound: float) -> Finding:
    """The finding on whether accuracy falls under `bound` at these levels."""
    if not (present := sorted(set(levels) & (found := by_level(results)).keys())):
        return NOT_MEASURED
    intervals = {level: accuracy_interval(result) for level, result in found.items()}
    above = {level: exceeds(interval, bound) for level, interval in intervals.items()}
    measured = " and ".join(
        f"{percent(accuracy(found[level]))} at level {level} ({_in_words(intervals[level])})" for level in present
    )
    starts_above = any(above[level] for level in found if level < min(levels))
    return Finding(
        measured if starts_above else f"{measured}, but no shallower level is clearly above {bound:.0%}",
        all_hold([starts_above or None, *(opposite(above.get(level)) for level in levels)]),
        f"Holds if both 95% intervals lie under {bound:.0%} and a shallower level's lies above. "
        "It does not hold if either lies above.",
    )


def _in_words(interval: tuple[float, float] | None) -> str:
    return (
        f"95% interval {percent(interval[0])} to {percent(interval[1])}"
        if interval
        else "too few test groups for an interval"
    )


def trains_more(results: Sequence[Result], level: int, factor: int) -> Finding:
    """The finding on whether `level` trains on `factor` times the items in less time than level 0 takes."""
    sizes = by_size(results)
    many = max(sizes, default=0)
    # Items are drawn whole, so a third is rarely exact.
    few = next((size for size in sizes if abs(size * factor - many) <= 0.05 * many), 0)
    reduced, original = by_level(results).get(level), by_level(sizes.get(few, [])).get(0)
    if not (reduced and original):
        return NOT_MEASURED
    if not times_compare([reduced, original]):
        return _OTHER_MACHINES
    return Finding(
        f"{format_seconds(training_seconds(reduced))} for {many:,} at level {level}, against "
        f"{format_seconds(training_seconds(original))} for {few:,} at level 0",
        training_seconds(reduced) < training_seconds(original),
        "Training is encode + kernel + train, in processor time.",
    )


def beats_resize(results: Sequence[Result], level: int) -> Finding:
    """The finding on whether the wavelet is more accurate than a plain resize at `level`."""
    wavelet, control = by_level(results).get(level), by_level(results, control=True).get(level)
    return judge_lead(wavelet, control, "accuracy") if wavelet and control else NOT_MEASURED
