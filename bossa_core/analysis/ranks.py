"""The methods' mean ranks over several datasets, and what a rank test makes of them."""

from typing import Any, NamedTuple

import numpy as np

from bossa_core.analysis.dataset_table import DatasetTable
from bossa_core.analysis.measures import in_a_sentence
from bossa_core.analysis.own_methods import is_own
from bossa_core.evaluation.rank_tests import LEVEL, mean_ranks, rank_test
from bossa_core.wording import counted

_ENOUGH_DATASETS = 6  # With fewer, even a method that wins everywhere cannot pass a test of two at 5%.
_MOST_NAMED = 3
TABLE_NOTE = "Test scores in percent, with each dataset's best in bold. Rank 1 is the best, and ties share their mean."


class Ranking(NamedTuple):
    """The configurations that have a score on every dataset of a table, best first."""

    table: DatasetTable
    rows: list[int]  # Their positions in the table.
    mean_ranks: list[float]
    test: str | None = None  # This and the rest are None with too few datasets or configurations.
    statistic: float | None = None
    p: float | None = None
    critical_difference: float | None = None

    @property
    def labels(self) -> list[str]:
        return [self.table.labels[row] for row in self.rows]

    @property
    def configs(self) -> list[dict[str, Any]]:
        return [self.table.configs[row] for row in self.rows]

    @property
    def datasets(self) -> int:
        return len(self.table.datasets)

    def by_row(self) -> list[float | None]:
        """The mean rank of each row of the table, or None where it is not ranked."""
        return list(map(dict(zip(self.rows, self.mean_ranks, strict=True)).get, range(len(self.table.labels))))

    def cliques(self) -> list[tuple[int, int]]:
        """The first and last place of each longest run that the test cannot tell apart."""
        if self.p is None or self.critical_difference is None:
            return []
        reach = self.critical_difference if self.p < LEVEL else np.inf
        ends = (np.searchsorted(self.mean_ranks, np.add(self.mean_ranks, reach)) - 1).tolist()
        return [(at, end) for at, end in enumerate(ends) if end > at and (not at or end > ends[at - 1])]

    def sentence(self) -> str:
        """Who ranks first, where the user's own methods stand, and the test's verdict."""
        if not self.datasets:
            return "No configuration has finished yet."
        if len(self.rows) < 2:
            return "Ranks need two configurations that have finished on every dataset."
        places = list(zip(self.labels, self.mean_ranks, self.configs, strict=True))
        first = [label for label, rank, _ in places if rank == self.mean_ranks[0]]
        who = f"{first[0]} has" if len(first) == 1 else f"{' and '.join(first[:_MOST_NAMED])} share"
        who = f"{len(first):,} configurations share" if len(first) > _MOST_NAMED else who
        among = f"{len(places):,} configurations on {counted(self.datasets, 'dataset')}"
        measure = in_a_sentence(self.table.metric)
        text = f"{who} the best mean rank in {measure}: {self.mean_ranks[0]:.2f}, among {among}."
        named = first if len(first) <= _MOST_NAMED else []
        own = [(label, rank) for label, rank, config in places if is_own(config) and label not in named]
        text += "".join(f" {label} has {rank:.2f}." for label, rank in own[:_MOST_NAMED])
        return f"With {self.table.condition}: " * bool(self.table.condition) + f"{text} {self.verdict()}"

    def verdict(self) -> str:
        """What the rank test finds, or that there are too few datasets for it."""
        rest = "so rely on each dataset's paired interval"
        if self.p is None:
            return f"That is too few datasets for a rank test, {rest}."
        found = "finds that the ranks differ" if self.p < LEVEL else "cannot tell the ranks apart"
        text = f"{self.test} {found} (p = {self.p:.3g}; critical difference {self.critical_difference:.2f})."
        few = f" {self.datasets} datasets are too few for a rank test to say much, {rest}."
        return text + few * (self.datasets < _ENOUGH_DATASETS)

    def notes(self) -> list[str]:
        """A sentence on the configurations that are not ranked, if there are any."""
        left = len(self.table.labels) - len(self.rows)
        return [f"Not ranked, for lack of a score on some dataset: {counted(left, 'configuration')}."] * bool(left)

    def text_rows(self) -> list[list[tuple[str, bool]]]:
        """The table's rows under `headings`, each cell as its text and whether it is the best of its column."""
        table = self.table
        return [
            [
                (label, False),
                *zip(cells, best, strict=True),
                ("", False) if rank is None else (f"{rank:.2f}", rank == self.mean_ranks[0]),
            ]
            for label, cells, best, rank in zip(
                table.labels, table.cells(), table.best().tolist(), self.by_row(), strict=True
            )
        ]

    def headings(self) -> list[str]:
        return ["Configuration", *self.table.datasets, "Mean rank"]

    def summary(self) -> dict[str, Any]:
        """The ranks and the test as plain values, for JSON."""
        places = zip(self.labels, self.configs, self.mean_ranks, strict=True)
        test = {name: getattr(self, name) for name in ("test", "statistic", "p", "critical_difference", "datasets")}
        return {
            "ranking": [{"label": label, "config": config, "mean_rank": rank} for label, config, rank in places],
            "rank_test": test if self.test else None,
        }


def ranking(table: DatasetTable) -> Ranking:
    """The ranks of the table's complete rows."""
    rows = np.flatnonzero(np.isfinite(table.scores).all(axis=1))
    if not (table.datasets and len(rows)):
        return Ranking(table, [], [])
    ranks, test = mean_ranks(table.scores[rows]), rank_test(table.scores[rows])
    order = np.argsort(ranks, kind="stable")
    ranked = Ranking(table, rows[order].tolist(), ranks[order].tolist())
    if not test:
        return ranked
    return ranked._replace(
        test=test.name, statistic=test.statistic, p=test.p, critical_difference=test.critical_difference
    )
