"""The results as a LaTeX table that needs only the booktabs package."""

import textwrap
from collections.abc import Sequence

from bossa_core.experiments.records import Result
from bossa_core.reports.labels import labels_by_id
from bossa_core.reports.measures import COSTS, machine_names, spread

_ESCAPES = str.maketrans(
    {character: "\\" + character for character in "&%$#_{}"}
    | {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}", "|": r"\textbar{}"}
    | {"<": r"\textless{}", ">": r"\textgreater{}", "[": "{[}", "]": "{]}", "*": "{*}"}
    | {"λ": r"$\lambda$", "χ": r"$\chi$", "²": r"\textsuperscript{2}", "\n": " ", "\r": " "}
)
_LINES_PER_TABLE = 40  # What fits on a page.
_LABEL_CHARACTERS = 26  # What fits on a line of the first column.


def latex_table(results: Sequence[Result], title: str) -> str:
    """Nothing is set in bold, since the best test score is no finding. A long table continues in further ones."""
    labels, machines = labels_by_id(results), machine_names(results)
    header = ["Configuration", r"Accuracy (\%)", r"MAP (\%)", "Length", "Time (s)"]
    caption = f"{escape(title)}. Mean and standard deviation over the folds; time is processor seconds per fold."
    if len(machines) > 1:
        header.append("Measured on")
        caption += " Times compare only within one machine."
    rows = [
        [
            escape(labels[result.id]),
            _score(result, "accuracy"),
            _score(result, "map"),
            str(result.signature_length),
            f"{COSTS['time'].of(result):.2f}",
            machines[result.machine],
        ][: len(header)]
        for result in results
    ]
    label_lines = max((len(textwrap.wrap(label, _LABEL_CHARACTERS)) for label in labels.values()), default=1)
    first, ragged = ("l", "") if label_lines == 1 else (r"p{0.39\linewidth}", r"\raggedright ")
    per_table = max(_LINES_PER_TABLE // label_lines, 1)
    lines = [r"% Needs \usepackage{booktabs}"]
    for start in range(0, len(rows), per_table):
        lines += [
            r"\begin{table}",
            r"\centering\small\setlength{\tabcolsep}{4pt}",
            rf"\caption{{{caption}{' Continued.' if start else ''}}}",
            rf"\begin{{tabular}}{{{first}{'r' * (len(header) - 1)}}}",
            r"\toprule",
            " & ".join(header) + r" \\",
            r"\midrule",
            *(ragged + " & ".join(row) + r" \\" for row in rows[start : start + per_table]),
            r"\bottomrule",
            r"\end{tabular}",
            r"\end{table}",
            *([r"\clearpage"] if start + per_table < len(rows) else []),
        ]
    return "\n".join(lines) + "\n"


def escape(text: str) -> str:
    return text.translate(_ESCAPES)


def _score(result: Result, metric: str) -> str:
    mean, deviation = f"{100 * (result.mean(metric) or 0):.1f}", spread(result, metric)
    return mean if deviation is None else rf"{mean} $\pm$ {100 * deviation:.1f}"
