"""Whether a deeper wavelet level buys resistance to a corruption of the test images."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from bossa_core.analysis.comparisons import on_largest_partition, weighted_comparison
from bossa_core.analysis.condition_curves import curve_axes, curves
from bossa_core.analysis.conditions import condition_of
from bossa_core.analysis.labels import method_label
from bossa_core.analysis.measures import in_a_sentence
from bossa_core.analysis.percentages import percent, points
from bossa_core.analysis.selection import Selection, choose, grouped, validation_key
from bossa_core.evaluation.metrics.registry import METRICS
from bossa_core.evaluation.statistics import Difference
from bossa_core.features.corruption import CLEAN, KINDS, kind_and_amount
from bossa_core.results.records import Result


class Resistance(NamedTuple):
    """A deeper level against the shallowest, averaged over the amounts of one kind of corruption."""

    kind: str
    corruptions: list[str]
    pooling: str
    level: int
    against: int
    metric: str
    score: Difference  # Under the corruption.
    change: Difference | None  # From clean to corrupted test images. None if no clean ones were tested.

    @property
    def verdict(self) -> str:
        """The answer, as a clause. A level that loses less only because it had less to lose buys nothing."""
        noun, level, other = KINDS[self.kind].noun, f"Level {self.level}", f"level {self.against}"
        if not self.change:
            return f"Without clean test images, we cannot tell whether {level.lower()} buys resistance to {noun}"
        if self.change.verdict == "better" and self.score.value > 0:
            return f"{level} buys resistance to {noun}"
        if self.change.verdict == "better":
            return f"{level} loses less to {noun} than {other}, but scores no higher under it"
        if self.change.verdict == "worse":
            return f"{level} buys no resistance to {noun}, and loses more than {other}"
        if self.score.verdict == "worse":
            return f"{level} buys no resistance to {noun}, and scores lower under it than {other}"
        return f"We cannot tell whether {level.lower()} buys resistance to {noun}"

    def sentence(self) -> str:
        over = ("averaged over " if len(self.corruptions) > 1 else "under ") + ", ".join(self.corruptions)
        text = (
            f"{self.verdict}: {over}, {method_label(self.pooling)} reaches {percent(self.score.first)} "
            f"{in_a_sentence(self.metric)} against {percent(self.score.second)} at level {self.against} "
            f"({_in_words(self.score)})"
        )
        if self.change:
            changes = f"{points(self.change.first)} points against {points(self.change.second)}"
            text += f", a change from clean images of {changes} ({_in_words(self.change)})"
        return f"{text}."

    def summary(self) -> dict[str, Any]:
        """As plain values, for JSON."""
        differences = {
            name: each and {"difference": each.value, "interval": each.interval, "verdict": each.verdict}
            for name, each in (("score", self.score), ("change", self.change))
        }
        return self._asdict() | differences | {"sentence": self.sentence()}


def resistances(results: Sequence[Result], metric: str, kinds: Sequence[str] = tuple(KINDS)) -> list[Resistance]:
    """One for each kind of corruption and deeper level, of the pooling and descriptor that lead in validation."""
    axes, found = curve_axes(results), []
    for kind in kinds if metric in METRICS and METRICS[metric].decides else ():
        own = axes.get(kind) or _with_one_amount(results, kind)
        lines = {line: along for line, along in curves(own, metric).items() if isinstance(line.level, int)}
        methods = [levels for levels in grouped(lines, lambda line: line[:2]).values() if len(levels) > 1]
        if not methods:
            continue
        base, *deeper = sorted(max(methods, key=lambda each: _validated([lines[line][0] for line in each], metric)))
        for line in deeper:
            sides = [{condition_of(point.chosen[0]).corrupt: point for point in lines[each]} for each in (line, base)]
            if shared := [name for name in sides[0] if name in sides[1] and name != CLEAN]:
                names = kind, shared, line.pooling, int(line.level), int(base.level), metric
                found.append(Resistance(*names, *_differences(sides, shared, metric)))
    return found


def _with_one_amount(results: Sequence[Result], kind: str) -> list[Result]:
    """The results that conclusions use, if their corruption is of this kind."""
    return [each for each in on_largest_partition(results) if kind_and_amount(condition_of(each).corrupt)[0] == kind]


def _validated(points: Sequence[Selection], metric: str) -> float:
    best = choose([result for point in points for result in point.chosen], metric)
    return best.mean(validation_key(metric, best.chosen)[0]) if best else 0.0


def _differences(
    sides: Sequence[dict[str, Selection]], corruptions: Sequence[str], metric: str
) -> tuple[Difference, Difference | None]:
    first, second = ([(1 / len(corruptions), side[name]) for name in corruptions] for side in sides)
    score = weighted_comparison(first, second, metric)
    if not all(CLEAN in side for side in sides):
        return score, None
    return score, weighted_comparison([*first, (-1, sides[0][CLEAN])], [*second, (-1, sides[1][CLEAN])], metric)


def _in_words(difference: Difference) -> str:
    if not difference.interval:
        return "too few test groups for an interval"
    return f"95% interval of the difference {' to '.join(map(points, difference.interval))}"
