"""The results, and tables of text, as LaTeX tables."""

import re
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
from bossa_core.analysis.text_tables import TextTable
from bossa_core.results.records import Result

_ESCAPES = str.maketrans(
    {character: "\\" + character for character in "&%$#_{}"}
    | {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}", "|": r"\textbar{}"}
    | {"<": r"\textless{}", ">": r"\textgreater{}", "[": "{[}", "]": "{]}", "*": "{*}"}
    | {"λ": r"$\lambda$", "χ": r"$\chi$", "²": r"\textsuperscript{2}"}
    | dict.fromkeys(map(chr, [*range(32), 127]), " ")
)
_LIGATURE = re.compile(r"(?<=-)(?=-)|(?<=[!?`])(?=`)|(?<=')(?=')")  # Pairs that TeX would print as one other sign.
_LINES_PER_TABLE = 40  # What fits on a page.
_CHARACTERS_PER_LINE = 96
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
    columns = first + "r" * (len(header) - 1)
    parts = [
        _table(caption + " Continued." * bool(start), columns, header, rows[start : start + per_table], ragged)
        for start in range(0, len(rows), per_table)
    ]
    return "% Needs \\usepackage{booktabs}\n" + "\\clearpage\n".join(parts)


def text_table(rows: TextTable, caption: str) -> str:
    """A table of plain text as LaTeX. What is too wide or too long for a page continues in further tables."""
    widths = {
        title: min(
            max(*(len(row[title]) for row in rows), *map(len, title.split()), len(title) // 3), _LABEL_CHARACTERS
        )
        for title in rows[0]
    }
    first, *rest = widths
    pages = [[first]]
    for title in rest:
        if sum(widths[each] + 2 for each in (*pages[-1], title)) > _CHARACTERS_PER_LINE:
            pages.append([first])
        pages[-1].append(title)
    lines = max(len(textwrap.wrap(text, _LABEL_CHARACTERS)) for row in rows for text in row.values())
    per_table, parts = max(_LINES_PER_TABLE // lines, 1), list[str]()
    for titles in pages:
        columns = "".join(rf">{{\raggedright\arraybackslash}}p{{{(widths[each] + 1) / 2}em}}" for each in titles)
        header, cells = [*map(escape, titles)], [[escape(row[title]) for title in titles] for row in rows]
        for start in range(0, len(cells), per_table):
            parts.append(_table("Continued." if parts else escape(caption), columns, header, cells[start:][:per_table]))
    return "% Needs \\usepackage{array,booktabs}\n" + "".join(parts)


def _table(caption: str, columns: str, header: Sequence[str], rows: Sequence[Sequence[str]], prefix: str = "") -> str:
    """One floating table, from parts that are LaTeX already. `prefix` begins each row."""
    lines = [
        r"\begin{table}",
        r"\centering\small\setlength{\tabcolsep}{4pt}",
        rf"\caption{{{caption}}}",
        rf"\begin{{tabular}}{{{columns}}}",
        r"\toprule",
        " & ".join(header) + r" \\",
        r"\midrule",
        *(prefix + " & ".join(row) + r" \\" for row in rows),
        r"\bottomrule",
        r"\end{tabular}",
        r"\end{table}",
    ]
    return "\n".join(lines) + "\n"


def escape(text: str) -> str:
    """Text with LaTeX's special characters escaped."""
    return _LIGATURE.sub("{}", text.translate(_ESCAPES))


def _scores(result: Scored, metrics: Sequence[str]) -> Iterator[str]:
    for metric in metrics:
        mean, deviation = percent(result.mean(metric) or 0, ""), spread(result, metric)
        yield mean if deviation is None else rf"{mean} $\pm$ {percent(deviation, '')}"
