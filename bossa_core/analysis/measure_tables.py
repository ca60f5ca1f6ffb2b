"""Tables of every measure with its 95% interval, as text for the terminal, the Results page and the report."""

from collections.abc import Mapping, Sequence
from statistics import fmean

from bossa_core.analysis.comparisons import on_largest_partition, rival_methods
from bossa_core.analysis.labels import labels_by_id, method_label
from bossa_core.analysis.percentages import percent
from bossa_core.analysis.selection import Selection, by_method, choose
from bossa_core.analysis.text_tables import TextTable
from bossa_core.evaluation.intervals import FEWEST_GROUPS, Interval
from bossa_core.evaluation.metrics.registry import METRICS
from bossa_core.evaluation.thresholds import OperatingPoint
from bossa_core.results.assessment import Assessment, Measures
from bossa_core.results.records import Result, Sweep
from bossa_core.wording import counted

_AT_A_THRESHOLD = ("sensitivity", "specificity", "ppv", "npv")
_MOST_COLUMNS = 4


def assess_leaders(results: Sequence[Result], metric: str) -> dict[str, Assessment]:
    """By label, the choice on validation data of each pooling that the conclusions name. At most four."""
    methods, labels, found = by_method(on_largest_partition(results)), labels_by_id(results), {}
    named = {method for pair in rival_methods(methods, metric) for method in pair} or methods.keys()
    for method in (method for method in methods if method in named):
        choice = choose(methods[method], metric, method) or Selection.of(methods[method][0])
        label = f"{method_label(method)}, validated choice" if choice.candidates > 1 else labels[choice.chosen[0].id]
        found[label] = Assessment(choice.chosen)
    return found


def measure_tables(assessed: Mapping[str, Assessment], sweep: Sweep) -> dict[str, TextTable]:
    """By title: the measures of each labelled assessment, and those per group and by subgroup where there are any."""
    tables = {"Measures, with 95% intervals": side_by_side({label: each.overall for label, each in assessed.items()})}
    if per_group := {label: found for label, each in assessed.items() if (found := each.per_group())}:
        tables[per_group_title(next(iter(per_group.values())))] = side_by_side(per_group)
    for label, each in assessed.items():
        if subgroups := sweep.subgroups.get(each.partition.id):
            tables[f"{label}, by {sweep.spec['by']}"] = subgroup_rows(each.by_subgroup(subgroups))
    return tables


def per_group_title(found: Measures) -> str:
    positives = "" if found.positives is None else f", {found.positives:,} of them positive"
    return f"Per patient or other group: {found.items:,} with one label{positives}"


def subgroup_rows(measured: Mapping[str, Measures]) -> TextTable:
    """Each subgroup's size and measures: in a column if there are few subgroups, and else in a row."""

    def size(found: Measures) -> str:
        items = counted(found.items, "item")
        return items if found.positives is None else f"{items}, {found.positives:,} positive"

    if 0 < len(measured) <= _MOST_COLUMNS:
        return side_by_side({f"{value} ({size(found)})": found for value, found in measured.items()})
    return [
        {"Subgroup": value, "Size": size(found)}
        | {METRICS[name].label: score_text(name, score, found.intervals[name]) for name, score in found.scores.items()}
        for value, found in measured.items()
    ]


def positives_note(name: str, found: Measures) -> str:
    """The positive class and its prevalence."""
    count = found.positives or 0
    return (
        f"The positive class is {name}: {count:,} of {counted(found.items, 'test item')}. "
        f"PPV and NPV hold at this prevalence, {percent(count / found.items)}."
    )


def threshold_rule(point: OperatingPoint) -> str:
    """How the threshold came about, as a sentence without its full stop."""
    if not (target := point.at_specificity or point.at_sensitivity):
        return "The threshold is the SVM's own"
    kind = "specificity" if point.at_specificity else "sensitivity"
    return f"The threshold was chosen for {percent(target)} {kind} on validation data"


def measure_notes(assessed: Mapping[str, Assessment]) -> list[str]:
    """Sentences on the positive class, the threshold, and whatever could not be computed."""
    first, notes = next(iter(assessed.values())), []
    if first.positive:
        places = [
            f"{percent(fmean(own))} for {label}" for label, each in assessed.items() if (own := each.thresholds())
        ]
        where = f", and lies at a mean probability of {'; '.join(places)}" if places else ""
        notes += [positives_note(first.positive, first.overall), f"{threshold_rule(first.point)}{where}."]
    if not all(each.is_calibrated for each in assessed.values()):
        notes.append("There are no probabilities, because no validation scores were stored to calibrate them on.")
    if not any(first.overall.intervals.values()):
        notes.append(f"An interval needs {FEWEST_GROUPS} independent test groups.")
    return notes


def rows_at_threshold(assessed: Mapping[str, Assessment], threshold: float) -> TextTable:
    """A row for each assessment's validation data and test data, with the measures at another threshold."""
    rows = []
    for label, each in assessed.items():
        for part, folds in {"validation": each.validation, "test": each.test}.items():
            if all(len(fold.labels) for fold in folds):
                scores = each.scores_at(threshold, folds)
                cells = {METRICS[name].label: score_text(name, scores[name]) for name in _AT_A_THRESHOLD}
                rows.append({"At this threshold": f"{label}: {part}"} | cells)
    return rows


def side_by_side(measured: Mapping[str, Measures]) -> TextTable:
    """A row for each measure, and a column for each label."""
    return [
        {"Measure": METRICS[name].label}
        | {label: score_text(name, each.scores[name], each.intervals[name]) for label, each in measured.items()}
        for name in next(iter(measured.values())).scores
    ]


def score_text(metric: str, score: float | None, interval: Interval | None = None) -> str:
    """A score and its interval, such as "81.2% (74.0 to 86.9)"."""

    def number(value: float, unit: str = "") -> str:
        return percent(value, unit) if METRICS[metric].is_percentage else f"{value:.3f}"

    ends = f" ({number(interval[0])} to {number(interval[1])})" if interval else ""
    return "n/a" if score is None else number(score, "%") + ends
