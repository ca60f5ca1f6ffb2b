"""Output for people and for programs. Users' text is printed as text: no markup, and no control characters."""

import argparse
import contextlib
import json
import re
import sys
import threading
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence

lazy from rich import box, progress
lazy from rich.console import Console
lazy from rich.table import Column, Table
lazy from rich.text import Text

from bossa_core.progress import Progress

Action = Callable[[argparse.Namespace], int | None]
_GAP, _LEAST_FOR_WORDS = 3, 20  # In characters: between columns, and what a column of words may be folded to.


def add_json_option(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--json", action="store_true", help="Print one JSON object, with progress on standard error.")


def print_json(value: object) -> None:
    print(json.dumps(value, allow_nan=False))


def say(text: str) -> None:
    """Print a line on standard output."""
    print(_inert(text))


def warn(text: str) -> None:
    """Print a line on standard error."""
    print(_inert(text), file=sys.stderr)


def print_table(headings: Sequence[str], rows: Iterable[Sequence[object]], *, left: int = 1) -> None:
    """Print a table whose first `left` columns hold words, and the rest numbers.

    Numbers that do not fit the width continue in a table below, which repeats the words.
    """
    console = Console(width=None if sys.stdout.isatty() else 240)
    cells = [[Text(_inert(str(cell))) for cell in column] for column in zip(headings, *rows, strict=True)]
    widths = [max(cell.cell_len for cell in column) + _GAP for column in cells]
    room = console.width + _GAP - sum(min(width, _LEAST_FOR_WORDS + _GAP) for width in widths[:left])
    blocks: list[list[int]] = [[]]
    for number in range(left, len(cells)):
        if blocks[-1] and sum(widths[each] for each in (*blocks[-1], number)) > room:
            blocks.append([])
        blocks[-1].append(number)
    for block in blocks:
        words = (Column(column[0], overflow="fold") for column in cells[:left])
        numbers = (Column(cells[number][0], justify="right", overflow="fold", no_wrap=True) for number in block)
        table = Table(*words, *numbers, box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False)
        for row in zip(*(cells[number][1:] for number in (*range(left), *block)), strict=True):
            table.add_row(*row)
        console.line(block is not blocks[0])
        console.print(table)


def print_tables(tables: Mapping[str, Sequence[Mapping[str, str]]]) -> None:
    """Print each table under its title. A row holds its cells by heading."""
    for title, rows in tables.items():
        say(f"{title}:")
        print_table(list(rows[0]), [list(row.values()) for row in rows])
        say("")


@contextlib.contextmanager
def progress_bars() -> Iterator[Progress]:
    """A `Progress` that draws a bar per stage on a terminal, and elsewhere prints a line when a stage begins."""
    lock = threading.Lock()
    if not sys.stderr.isatty():
        current = [""]

        def announce(stage: str, done: int, total: int) -> None:
            with lock:
                if stage != current[0]:
                    current[0] = stage
                    warn(f"{stage}...")

        yield announce
        return

    name = progress.TextColumn("{task.description}", markup=False)
    columns = name, progress.BarColumn(), progress.MofNCompleteColumn()
    with progress.Progress(*columns, console=Console(stderr=True), transient=True) as bars:
        tasks: dict[str, progress.TaskID] = {}

        def update(stage: str, done: int, total: int) -> None:
            with lock:
                if stage not in tasks:
                    tasks[stage] = bars.add_task(_inert(stage))
                bars.update(tasks[stage], completed=done, total=total)

        yield update


def _inert(text: str) -> str:
    """The text with its control characters written as escapes."""
    return re.sub(r"[\x00-\x09\x0b-\x1f\x7f-\x9f]", lambda found: repr(found[0])[1:-1], text)
