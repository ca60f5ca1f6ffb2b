"""The kit's files as they are gathered, and the LaTeX document that shows them in that order."""

import unicodedata
from collections.abc import Iterable

import pandas as pd
import plotly.graph_objects as go
from anyascii import anyascii

from bossa_core.analysis.text_tables import TextTable
from bossa_core.export.kit.references import bibliography
from bossa_core.export.latex import escape, text_table
from bossa_core.export.tables import to_csv
from bossa_core.plots.print_figures import vector_files

_ACCENTS = dict(
    zip("\u0300\u0301\u0302\u0303\u0304\u0306\u0307\u0308\u030a\u030b\u030c\u0327", "`'^~=u.\"rHvc", strict=True)
)
_SIGNS = {"×": "times", "±": "pm", "≤": "leq", "≥": "geq", "→": "rightarrow", "√": "surd", "·": "cdot", "µ": "mu"}
_SIGNS |= {each: unicodedata.name(each).split()[-1].lower() for each in "αβγδεζηθικμνξπρστυφψω"}
_KNOWN_TO_LATEX = "ßæÆœŒøØłŁı–—‘’“”…"


class Document:
    """Files by name, and the body of `main.tex`. Captions and headings are plain text."""

    def __init__(self) -> None:
        self._files: dict[str, bytes] = {}
        self._body: list[str] = []

    def section(self, title: str) -> None:
        self._body += [r"\clearpage"] * bool(self._body) + [rf"\section{{{escape(title)}}}"]

    def latex(self, name: str, source: str) -> None:
        self._files[f"{name}.tex"] = source.encode()
        self._body.append(rf"\input{{{name}}}")

    def text(self, name: str, sentences: Iterable[str]) -> None:
        self.latex(name, "".join(f"{escape(sentence)}\n" for sentence in sentences))

    def csv(self, name: str, frame: pd.DataFrame) -> None:
        self._files[f"{name}.csv"] = to_csv(frame)

    def table(self, name: str, rows: TextTable, caption: str, frame: pd.DataFrame | None = None) -> None:
        """Add a table as LaTeX, and as CSV: of the unrounded `frame` if there is one."""
        self.latex(f"{name}-table", text_table(rows, caption))
        self.csv(name, pd.DataFrame(rows) if frame is None else frame)

    def figure(self, name: str, chart: go.Figure, caption: str) -> None:
        """Add a chart as PDF and SVG, unless it is only a message that there is nothing to draw."""
        if not chart.data:
            return
        self._files |= {f"{name}.{kind}": content for kind, content in vector_files(chart).items()}
        self._body += [
            r"\begin{figure}[!htbp]\centering",
            rf"\includegraphics{{{name}.pdf}}",
            rf"\caption{{{escape(caption)}}}\label{{fig:{name}}}",
            r"\end{figure}",
        ]

    def files(self, title: str) -> dict[str, bytes]:
        """Every file, with `main.tex` and the references that the text cites."""
        parts = "".join(content.decode() for name, content in self._files.items() if name.endswith(".tex"))
        body = [
            rf"\title{{{escape(title)}}}\author{{}}\date{{}}",
            r"\begin{document}",
            r"\maketitle\sloppy",
            *self._body,
            r"\clearpage",
            r"\bibliographystyle{plain}",
            r"\bibliography{references}",
            r"\end{document}",
        ]
        head = [
            "% Compile with: pdflatex main && bibtex main && pdflatex main && pdflatex main",
            r"\documentclass{article}",
            r"\usepackage[margin=1in]{geometry}",
            r"\usepackage{array,booktabs,flafter,graphicx}",
            r"\usepackage[font=small,singlelinecheck=false]{caption}",
            r"\extrafloats{500}\makeatletter\def\fps@table{!htbp}\makeatother",
            *_spellings(parts + "".join(body)),
        ]
        main = "\n".join([*head, *body, ""])
        return self._files | {"main.tex": main.encode(), "references.bib": bibliography(parts).encode()}


def _spellings(text: str) -> list[str]:
    """Preamble lines that give pdfLaTeX a Latin spelling of each character of the text that it may lack."""
    lines = []
    for character in sorted({each for each in text if not each.isascii()} - {*_KNOWN_TO_LATEX}):
        lines.append(rf"\DeclareUnicodeCharacter{{{ord(character):04X}}}{{{_spelling(character)}}}")
    note = "% Latin spellings for pdfLaTeX. XeLaTeX and LuaLaTeX print the originals, given a font that has them."
    return [note, r"\ifdefined\DeclareUnicodeCharacter", *lines, r"\fi"] if lines else []


def _spelling(character: str) -> str:
    letter, marks = (parts := unicodedata.normalize("NFD", character))[0], parts[1:]
    if letter.isascii() and letter.isalpha() and marks in _ACCENTS:
        return rf"\{_ACCENTS[marks]}{{{letter}}}"
    return rf"\ensuremath{{\{_SIGNS[character]}}}" if character in _SIGNS else escape(anyascii(character))
