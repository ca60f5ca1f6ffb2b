"""The table of methods by datasets, in one metric."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from bossa_core.analysis.conditions import closeness_to_plain, condition_in_words
from bossa_core.analysis.labels import labels_for
from bossa_core.analysis.measures import metric_of
from bossa_core.analysis.percentages import percent
from bossa_core.experiments.baseline import CONDITIONS
from bossa_core.results import store
from bossa_core.results.records import Sweep

_DIGITS = 10  # The same mean, summed in another order, must still tie.


class DatasetTable(NamedTuple):
    """Each configuration's test score on each dataset that has results."""

    metric: str
    datasets: list[str]
    labels: list[str]
    configs: list[dict[str, Any]]  # A default that the datasets settled differently is "auto".
    scores: np.ndarray  # (configurations, datasets), with NaN where there is no result.
    condition: str = ""  # In words, which limit, shots and corruption it holds, if the sweep has several.

    def best(self) -> np.ndarray:
        """A mask of each dataset's highest scores."""
        return self.scores == np.fmax.reduce(self.scores, axis=0, initial=-np.inf)

    def cells(self) -> list[list[str]]:
        """The scores in percent, with as many decimals as it takes for the text to rank as the scores do."""

        def written(column: np.ndarray) -> list[str]:
            texts, decimals = ["" if np.isnan(score) else percent(score, "") for score in column], 1
            while len({*texts} - {""}) < len({*column[np.isfinite(column)]}):
                decimals += 1
                texts = ["" if np.isnan(score) else f"{100 * score:.{decimals}f}" for score in column]
            return texts

        columns = [written(column) for column in self.scores.T]
        return [[column[row] for column in columns] for row in range(len(self.labels))]


def sweep_metric(sweep: Sweep) -> str:
    """The one metric that leads a sweep. If only some datasets' classes are unequal, it is balanced accuracy."""
    metrics = {metric_of(each.entries) for each in sweep.by_dataset()}
    return metrics.pop() if len(metrics) == 1 else "balanced_accuracy"


def row_configs(sweep: Sweep) -> dict[tuple[str, ...], dict[str, Any]]:
    """Each configuration of a sweep of several datasets, by the ids of its results in `Sweep.by_dataset`."""
    entries = {entry.result: entry for entry in sweep.entries}
    rows = zip(*(section.results for section in sweep.sections if not section.failure), strict=True)
    # An entry without folds has not had its defaults settled.
    settled = {row: [entries[each] for each in row if entries[each].partition] or [entries[row[0]]] for row in rows}
    return {row: _in_common([entry.config for entry in own]) for row, own in settled.items()}


def _in_common(configs: Sequence[Mapping[str, Any]]) -> dict[str, Any]:
    common = {name: v if all(each.get(name) == v for each in configs) else "auto" for name, v in configs[0].items()}
    if common.get("limit") == "auto":  # It is above the size of some dataset, which then has no limit.
        common["limit"] = max(each["limit"] or 0 for each in configs)
    if "channels" in common:
        common["channels"] = [_in_common(own) for own in zip(*(each["channels"] for each in configs), strict=True)]
    return common


def dataset_table(sweep: Sweep, metric: str | None = None) -> DatasetTable:
    """The table of a sweep of several datasets. Like a conclusion, it holds the condition that is closest to plain."""
    metric, rows, words = metric or sweep_metric(sweep), row_configs(sweep), ""
    results = {result.id: result for result in store.results_of(sweep)}
    if results:
        plainest = max(results.values(), key=closeness_to_plain)
        # A small dataset's one result stands in the rows of every limit above its size.
        its_rows = (own for row, own in rows.items() if plainest.id in row)
        main = max(its_rows, key=lambda own: own.get("limit") or np.inf)
        kept = {row: own for row, own in rows.items() if all(own.get(name) == main.get(name) for name in CONDITIONS)}
        limits = len({own.get("limit") for own in rows.values()}) > 1
        parts = f"{main.get('limit') or 'all'} items" * limits, condition_in_words(plainest, [*results.values()])
        rows, words = kept, " and ".join(filter(None, parts))
    means = [[results[each].mean(metric) if each in results else None for each in row] for row in rows]
    scores = np.array(means, float).round(_DIGITS)
    used = np.flatnonzero(np.isfinite(scores).any(axis=0))
    names = [each.dataset for each in sweep.by_dataset()]
    labels = labels_for(rows.values())
    return DatasetTable(metric, [names[at] for at in used], labels, [*rows.values()], scores[:, used], words)
