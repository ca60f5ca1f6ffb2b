"""The checks of the wavelet paper's claims. `data/claims.toml` gives each its arguments."""

from collections.abc import Sequence

from bossa_core.experiments.records import Result
from bossa_core.papers.catalogue import NOT_MEASURED, Finding
from bossa_core.papers.leads import fails_if_worse, judge_lead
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
from bossa_core.reports.labels import format_bytes, format_seconds

_BEYOND_NOISE = "A greater loss counts against the claim only if its 95% interval excludes 0."
_OTHER_MACHINES = Finding("The times come from different machines", None)


def keeps_accuracy(results: Sequence[Result], level: int) -> Finding:
    if not {0, level} <= (found := by_level(results)).keys():
        return NOT_MEASURED
    reduced, original = accuracy(found[level]), accuracy(found[0])
    return Finding(
        f"{reduced:.1%}, against {original:.1%} at level 0",
        reduced >= original - TOLERANCE or fails_if_worse(found[level], found[0]),
        f"Holds if at most {in_points(TOLERANCE)} are lost. {_BEYOND_NOISE}",
    )


def storage_share(results: Sequence[Result], level: int, share: float, slack: float) -> Finding:
    if not {0, level} <= (found := by_level(results)).keys():
        return NOT_MEASURED
    reduced, original = storage(found[level]), storage(found[0])
    return Finding(
        f"{reduced / original:.0%} as PNG files: {format_bytes(reduced)} of {format_bytes(original)}",
        round(reduced / original, 2) <= round(share + slack, 2),
        f"Holds up to {share + slack:.0%}. The pixels themselves always fall to about a quarter.",
    )


def wavelet_share(results: Sequence[Result], level: int, least: float, most: float) -> Finding:
    # Some systems' processor clocks are too coarse to see a small run at all.
    if not (result := by_level(results).get(level)) or not vocabulary_seconds(result):
        return NOT_MEASURED
    share = result.seconds["reduce"] / (vocabulary_seconds(result) + result.seconds["encode"])
    return Finding(
        f"{share:.1%}{', below the paper’s range' * (share < least)}",
        share <= most,
        f"Holds up to {most:.0%} of reduce + describe + k-means + encode.",
    )


def vocabulary_share(results: Sequence[Result], level: int, most: float) -> Finding:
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
    if not {0, level, level + 1} <= (found := by_level(results)).keys():
        return NOT_MEASURED
    cheapest, best = cheapest_level(found, TOLERANCE), max(found.values(), key=accuracy)
    return Finding(
        f"Level {cheapest}. Level {level} has {accuracy(found[level]):.1%}, against {accuracy(best):.1%} at best",
        fails_if_worse(found[level], best) if cheapest < level else cheapest == level,
        f"The best trade is the deepest level within {in_points(TOLERANCE)} of the best. {_BEYOND_NOISE}",
    )


def fall_under(results: Sequence[Result], levels: list[int], bound: float) -> Finding:
    if not (present := sorted(set(levels) & (found := by_level(results)).keys())):
        return NOT_MEASURED
    measured = " and ".join(f"{accuracy(found[level]):.1%} at level {level}" for level in present)
    rule = f"Holds if both are under {bound:.0%} and a shallower level is not."
    if any(accuracy(found[level]) >= bound for level in present):
        return Finding(measured, False, rule)
    if all(accuracy(result) < bound for result in found.values()):
        return Finding(f"{measured}, but no level reaches {bound:.0%}", None, rule)
    return Finding(measured, len(present) == len(levels) or None, rule)


def trains_more(results: Sequence[Result], level: int, factor: int) -> Finding:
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
    wavelet, control = by_level(results).get(level), by_level(results, control=True).get(level)
    return judge_lead(wavelet, control, "accuracy", TOLERANCE) if wavelet and control else NOT_MEASURED
