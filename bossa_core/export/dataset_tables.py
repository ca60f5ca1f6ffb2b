"""The table of methods by datasets as a data frame and as LaTeX, and the comparisons with a baseline."""

from collections.abc import Sequence

import pandas as pd

from bossa_core.analysis.baselines import BaselineComparison
from bossa_core.analysis.dataset_findings import dataset_cautions
from bossa_core.analysis.dataset_table import DatasetTable
from bossa_core.analysis.measures import score_titles
from bossa_core.analysis.ranks import TABLE_NOTE, ranking
from bossa_core.export.latex import escape
from bossa_core.results.records import Sweep

_ROWS_PER_TABLE = 40


def datasets_frame(table: DatasetTable) -> pd.DataFrame:
    """A row per configuration: its label, the fractions that were ranked, and its mean rank."""
    ranked = ranking(table)
    rows = zip(table.labels, table.scores.tolist(), ranked.by_row(), strict=True)
    return pd.DataFrame([[label, *scores, rank] for label, scores, rank in rows], columns=ranked.headings())


def datasets_latex(table: DatasetTable, sweep: Sweep) -> str:
    """The table's source, which shrinks to the line's width if it must."""
    ranked = ranking(table)
    notes = *dataset_cautions(sweep), *(f"{name} could not run." for name in sweep.failed_datasets)
    parts = f"{sweep.name}. {score_titles()[table.metric]}.", TABLE_NOTE, ranked.sentence(), *ranked.notes(), *notes
    rows = [
        " & ".join(rf"\textbf{{{text}}}" if is_best else escape(text) or "--" for text, is_best in row) + r" \\"
        for row in ranked.text_rows()
    ]
    lines = [r"% Needs \usepackage{booktabs,graphicx}"]
    for start in range(0, len(rows), _ROWS_PER_TABLE):
        lines += [
            r"\begin{table}",
            r"\centering\small",
            rf"\caption{{{'Continued.' if start else escape(' '.join(parts))}}}",
            r"\resizebox{\ifdim\width>\linewidth\linewidth\else\width\fi}{!}{%",
            rf"\begin{{tabular}}{{l{'r' * (len(table.datasets) + 1)}}}",
            r"\toprule",
            " & ".join(map(escape, ranked.headings())) + r" \\",
            r"\midrule",
            *rows[start : start + _ROWS_PER_TABLE],
            r"\bottomrule",
            r"\end{tabular}}",
            r"\end{table}",
        ]
    return "\n".join(lines) + "\n"


def comparisons_frame(comparisons: Sequence[BaselineComparison]) -> pd.DataFrame:
    """A row per comparison with the baseline. Differences are fractions."""
    rows = [
        (
            *(each.dataset, each.label, each.baseline_label, each.difference.value),
            *(each.difference.interval or (None, None)),
            *(each.difference.p, each.p_holm, each.verdict),
        )
        for each in comparisons
    ]
    titles = ["Dataset", "Configuration", "Baseline", "Difference", "Low", "High", "p", "p (Holm)", "Verdict"]
    return pd.DataFrame(rows, columns=titles)
