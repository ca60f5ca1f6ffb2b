"""The results as a LaTeX table that needs only the booktabs package."""

import textwrap
from collections.abc import Iterator, Sequence

from bossa_core.analysis.choices import Choice
from bossa_core.analysis.comparisons import majority_score
from bossa_core.analysis.conclusions import undermining
from bossa_core.analysis.filters import NO_FILTER, Filter
from bossa_core.analysis.labels import labels_by_id
from bossa_core.analysis.leaks import grouping
from bossa_core.analysis.measures import (
    COSTS,
    Scored,
    headline_metrics,
    in_a_sentence,
    machine_names,
    score_titles,
    spread,
)
from bossa_core.analysis.percentages import percent
from bossa_core.results.records import Result

_ESCAPES = str.maketrans(
    {character: "\\" + character for character in "&%$#_{}"}
    | {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}", "|": r"\textbar{}"}
    | {"<": r"\textless{}", ">": r"\textgreater{}", "[": "{[}", "]": "{]}", "*": "{*}"}
    | {"λ": r"$\lambda$", "χ": r"$\chi$", "²": r"\textsuperscript{2}", "\n": " ", "\r": " "}
)
_LINES_PER_TABLE = 40  # What fits on a page.
_LABEL_CHARACTERS = 26  # What fits on a line of the first column.


def latex_table(results: Sequence[Result], title: str, choices: Sequence[Choice] = (), only: Filter = NO_FILTER) -> str:
    """The table's source, in several tables if it is long. Nothing is bold, since the best test score is no finding."""
    labels, machines = labels_by_id(results, only.varied), machine_names(results)
    metrics = headline_metrics(results)
    header = ["Configuration", *(rf"{escape(score_titles()[name])} (\%)" for name in metrics), "Length", "Time (s)"]
    caption = f"{escape(title)}. Mean and standard deviation over the folds; time is processor seconds per fold."
    if len(machines) > 1:
        header.append("Measured on")
        caption += " Times compare only within one machine."
    if (baseline := majority_score(results, metrics[0])) is not None:
        caption += escape(f" The majority baseline's {in_a_sentence(metrics[0])} is {percent(baseline)}.")
    if only:
        caption += escape(f" Filtered to {only.describe()}.")
    caption += "".join(escape(f" {choice.label}: {choice.chosen}.") for choice in choices)
    caption += "".join(f" {escape(fact)}" for fact in (*undermining(results), grouping(results)))
    rows = [
        [escape(choice.label), *_scores(choice.selection, metrics), *[""] * (len(header) - 3)] for choice in choices
    ]
    for result in results:
        costs = str(result.signature_length), f"{COSTS['time'].of(result):.2f}", machines[result.machine]
        rows.append([escape(labels[result.id]), *_scores(result, metrics), *costs][: len(header)])
    names = [*(choice.label for choice in choices), *labels.values()]
    label_lines = max((len(textwrap.wrap(label, _LABEL_CHARACTERS)) for label in names), default=1)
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
    """Text with LaTeX's special characters escaped."""
    return text.translate(_ESCAPES)


def _scores(result: Scored, metrics: Sequence[str]) -> Iterator[str]:
    for metric in metrics:
        mean, deviation = percent(result.mean(metric) or 0, ""), spread(result, metric)
        yield mean if deviation is None else rf"{mean} $\pm$ {percent(deviation, '')}"
