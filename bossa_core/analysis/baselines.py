"""Every configuration's paired difference to the sweep's baseline, with verdicts corrected by Holm's method."""

from collections import Counter
from collections.abc import Sequence
from typing import Any, NamedTuple

from bossa_core.analysis.comparisons import compare
from bossa_core.analysis.dataset_table import row_configs, sweep_metric
from bossa_core.analysis.labels import entry_labels, labels_for
from bossa_core.analysis.measures import in_a_sentence
from bossa_core.analysis.percentages import points
from bossa_core.analysis.text_tables import TextTable, interval_text
from bossa_core.evaluation.rank_tests import LEVEL, holm
from bossa_core.evaluation.statistics import Difference, Verdict
from bossa_core.results import store
from bossa_core.results.records import Result, Sweep

HOLM = (
    "Each 95% interval is paired, and holds for one comparison alone. The verdicts allow for all comparisons on a "
    "dataset, by Holm's method, so an interval can exclude zero where the verdict cannot tell."
)


class BaselineComparison(NamedTuple):
    """One result against its baseline, on one dataset."""

    dataset: str
    label: str
    baseline_label: str
    result: Result
    baseline: Result
    difference: Difference
    p_holm: float | None  # None with too few groups.

    @property
    def verdict(self) -> Verdict:
        """Of the result against the baseline, after the correction."""
        return self.difference.verdict if self.p_holm is not None and self.p_holm < LEVEL else "cannot tell"

    def summary(self) -> dict[str, Any]:
        """The comparison as plain values, for JSON."""
        return {
            "dataset": self.dataset,
            "label": self.label,
            "config": self.result.config,
            "baseline": self.baseline.config,
            "difference": self.difference.value,
            "interval": self.difference.interval and list(self.difference.interval),
            "p": self.difference.p,
            "p_holm": self.p_holm,
            "verdict": self.verdict,
        }


def baseline_comparisons(sweep: Sweep, metric: str | None = None) -> list[BaselineComparison]:
    """The comparisons that have both of their results, dataset by dataset. Empty if the sweep has no baseline."""
    if not sweep.spec.get("baseline"):
        return []
    metric, found, labels = metric or sweep_metric(sweep), [], _labels(sweep)
    for own in sweep.by_dataset():
        results = {result.id: result for result in store.results_of(own) if result.mean(metric) is not None}
        pairs = [
            (results[entry.result], results[entry.baseline])
            for entry in own.entries
            if entry.result in results and entry.baseline in results
        ]
        differences = [compare(*pair, metric).difference for pair in pairs]
        adjusted = holm([1 if each.p is None else each.p for each in differences])
        for (result, baseline), difference, p in zip(pairs, differences, adjusted, strict=True):
            names = own.dataset, labels[result.id], labels[baseline.id]
            found.append(BaselineComparison(*names, result, baseline, difference, None if difference.p is None else p))
    return found


def _labels(sweep: Sweep) -> dict[str, str]:
    """Each result's label by id, which is the same on every dataset."""
    if not sweep.sections:
        return entry_labels(sweep)
    rows = row_configs(sweep)
    return {result: label for row, label in zip(rows, labels_for(rows.values()), strict=True) for result in row}


def baseline_sentences(sweep: Sweep, comparisons: Sequence[BaselineComparison], metric: str) -> list[str]:
    """For each dataset, how many configurations beat the baseline, or that none could be compared with it."""
    sentences = []
    for name in (own.dataset for own in sweep.by_dataset() if sweep.spec.get("baseline")):
        own = [each for each in comparisons if each.dataset == name]
        counts, labels = Counter(each.verdict for each in own), {each.baseline_label for each in own}
        baseline = labels.pop() if len(labels) == 1 else sweep.spec["baseline"]
        tally = f"{counts['better']:,} better, {counts['worse']:,} worse, {counts['cannot tell']:,} cannot tell"
        outcome = f"in {in_a_sentence(metric)}: {tally}" if own else "there is no pair of finished results"
        sentences.append(f"On {name}, against the baseline ({baseline}), {outcome}.")
    return sentences


def comparison_rows(comparisons: Sequence[BaselineComparison]) -> TextTable:
    """A row of ready text per comparison."""
    datasets, baselines = ({getattr(each, name) for each in comparisons} for name in ("dataset", "baseline_label"))
    return [
        ({"Dataset": each.dataset} if len(datasets) > 1 else {})
        | {"Configuration": each.label}
        | ({"Baseline": each.baseline_label} if len(baselines) > 1 else {})
        | {
            "Difference (points)": points(each.difference.value),
            "95% interval": interval_text(each.difference),
            "p (Holm)": "" if each.p_holm is None else "< 0.001" if each.p_holm < 0.001 else f"{each.p_holm:.3f}",
            "Verdict": each.verdict,
        }
        for each in comparisons
    ]
