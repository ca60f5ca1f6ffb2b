"""The wavelet paper's four measures, by level and by the size of the dataset."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from bossa_core.analysis.comparisons import on_largest_partition
from bossa_core.analysis.labels import format_bytes, format_seconds
from bossa_core.analysis.percentages import percent
from bossa_core.results.records import Result
from bossa_core.results.store import load_partition

CONTROL = "resize"
# What we take "almost the same accuracy" to mean.
TOLERANCE = 0.02


def accuracy(result: Result) -> float:
    """A result's mean test accuracy."""
    return result.mean("accuracy") or 0.0


def vocabulary_seconds(result: Result) -> float:
    """The paper's vocabulary time: processor seconds to reduce, describe and run k-means."""
    return sum(result.seconds[stage] for stage in ("reduce", "describe", "vocabulary"))


def training_seconds(result: Result) -> float:
    """The paper's training time: processor seconds to encode, compute the kernel and fit the SVM."""
    return sum(result.seconds[stage] for stage in ("encode", "kernel", "train"))


def storage(result: Result) -> float:
    """The bytes of the reduced images as PNG files."""
    return result.bytes["files"]


class Measure(NamedTuple):
    """One of the four quantities that the paper plots, and how to read it from a result."""

    title: str
    unit: str
    of: Callable[[Result], float]
    is_cost: bool = True
    is_time: bool = False


MEASURES = {
    "accuracy": Measure("Accuracy", "Test accuracy", accuracy, is_cost=False),
    "vocabulary": Measure(
        "Vocabulary time: reduce + describe + k-means", "Processor s per fold", vocabulary_seconds, is_time=True
    ),
    "training": Measure(
        "Training time: encode + kernel + train", "Processor s per fold", training_seconds, is_time=True
    ),
    "storage": Measure("Storage as PNG files", "MB", lambda result: storage(result) / 1e6),
}


def by_size(results: Sequence[Result]) -> dict[int, list[Result]]:
    """The results by the number of items in their partition, smallest first."""
    sizes = {
        partition: len(set(load_partition(partition).items.tolist()))
        for partition in {result.partition for result in results}
    }
    return {size: [each for each in results if sizes[each.partition] == size] for size in sorted(sizes.values())}


def by_level(results: Sequence[Result], *, control: bool = False) -> dict[int, Result]:
    """The result at each level on the largest partition, for the wavelet or the control. Level 0 belongs to both.

    Where a sweep varies more than the paper does, the series keeps the other settings of its first result.
    """
    own = [each for each in on_largest_partition(results) if each.config["level"] == 0 or is_control(each) == control]
    found: dict[int, Result] = {}
    for result in own:
        if _rest(result) == _rest(own[0]):
            found.setdefault(result.config["level"], result)
    return dict(sorted(found.items()))


def times_compare(results: Sequence[Result]) -> bool:
    """Whether the results were all timed on one machine."""
    return len({result.machine for result in results}) <= 1


def cheapest_level(levels: dict[int, Result], tolerance: float) -> int:
    """The deepest level within `tolerance` of the best accuracy: each level has a quarter of the pixels."""
    best = max(map(accuracy, levels.values()))
    return max(level for level, result in levels.items() if accuracy(result) >= best - tolerance - 1e-9)


def trade_sentence(results: Sequence[Result], tolerance: float) -> str | None:
    """A sentence on the cheapest level within `tolerance` of the best, and what it saves. None with one level."""
    if len(levels := by_level(results)) < 2:
        return None
    level, base = cheapest_level(levels, tolerance), min(levels)
    best = max(levels, key=lambda each: accuracy(levels[each]))
    chosen, original = levels[level], levels[base]
    within = f"within {in_points(tolerance)} of the best ({percent(accuracy(levels[best]))} at level {best})"
    if level == base:
        return f"No level deeper than {base} is {within}, so on this data nothing can be saved at this tolerance."
    before, after = (vocabulary_seconds(each) + training_seconds(each) for each in (original, chosen))
    time = f"{format_seconds(after)} of processor time where level {base} takes {format_seconds(before)}, and "
    rank = (
        f"best, and no deeper level is within {in_points(tolerance)} of it" if level == best else f"cheapest {within}"
    )
    return (
        f"Level {level}, at {percent(accuracy(chosen))}, is the {rank}. "
        f"It takes {time if times_compare([original, chosen]) else ''}{format_bytes(storage(chosen))} instead of "
        f"{format_bytes(storage(original))}, which saves {1 - storage(chosen) / storage(original):.0%} of the storage."
    )


def in_points(fraction: float) -> str:
    """A difference of scores in words, such as "2 points"."""
    return f"{100 * fraction:.3g} point{'' if round(100 * fraction, 3) == 1 else 's'}"


def is_control(result: Result) -> bool:
    """Whether the result's images were plainly resized, without a wavelet."""
    return bool(result.config["wavelet"] == CONTROL)


def _rest(result: Result) -> dict[str, object]:
    return {name: value for name, value in result.config.items() if name not in ("level", "wavelet", "limit")}
