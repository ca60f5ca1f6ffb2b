"""Write the reference pages from the commands' help and the docstrings: `python docs/write_reference.py`."""

import argparse
import inspect
import re
from collections import defaultdict
from pathlib import Path

import bossa_core
from bossa_core.cli import COMMANDS, add_options

NOTE = "`python docs/write_reference.py` writes this page from the code."
FIELD_SECTIONS = ("Parameters", "Attributes", "Returns", "Raises")


def table(headings: list[str], rows: list[list[str]]) -> str:
    lines = [headings, ["---"] * len(headings), *rows]
    return "\n".join(
        "| " + " | ".join(" ".join(cell.split()).replace("|", r"\|") for cell in line) + " |" for line in lines
    )


def options_page() -> str:
    """The commands, and each option once with the commands that take it."""
    usages, takers = [], defaultdict(lambda: defaultdict(list), {"positional arguments": defaultdict(list)})
    for command, (_, purpose) in COMMANDS.items():
        parser = argparse.ArgumentParser(add_help=False)
        add_options(parser, command)
        arguments = [action.metavar or action.dest.upper() for action in parser._actions if not action.option_strings]
        usages.append([f"`{' '.join(['bossa-lab', command, *arguments])}`", purpose])
        for group in parser._action_groups:
            for action in group._group_actions:
                name = "`, `".join(action.option_strings) or action.metavar or action.dest.upper()
                meaning = (action.help or "").replace("%%", "%")
                takers[group.title][f"`{name}`", meaning].append(command)
    titles = {"positional arguments": "Arguments", "options": "General options"}
    sections = [
        f"## {titles.get(title, f'Options of the {title}')}\n\n"
        + table(["Name", "Meaning", "Commands"], [[*option, ", ".join(commands)] for option, commands in rows.items()])
        for title, rows in takers.items()
    ]
    introduction = (
        f"{NOTE} In `run`, a method's option takes a comma-separated list. In Python and in sweep files,\n"
        "an option has the same name with `_` for `-`."
    )
    return (
        "\n\n".join(["# Commands and options", introduction, table(["Command", "Purpose"], usages), *sections]) + "\n"
    )


def docstring(text: str) -> str:
    """A numpydoc docstring as Markdown."""
    summary, *rest = re.split(r"\n\n(\w[\w ]*)\n-{3,}\n", text)
    parts = [summary]
    for title, body in zip(rest[::2], rest[1::2], strict=True):
        if title in FIELD_SECTIONS:
            fields = [field.partition("\n") for field in re.split(r"\n(?=\S)", body)]
            parts.append(table([title, ""], [[f"`{name}`", meaning] for name, _, meaning in fields]))
        else:
            parts.append(f"```pycon\n{body}\n```" if title == "Examples" else body)
    return "\n\n".join(parts)


def api_page() -> str:
    """Each public function and class, with the documented methods that the class itself defines."""
    parts = [
        "# Python reference",
        f"{NOTE} Import each name from `bossa_core`. The [guide](python-api.md) puts them together.",
    ]
    for name in bossa_core.__all__:
        if not callable(member := getattr(bossa_core, name)):
            continue
        parts += [f"## {name}", docstring(inspect.getdoc(member))]
        for method, function in vars(member).items():
            if (
                inspect.isfunction(function)
                and not method.startswith("_")
                and "\n---" in (inspect.getdoc(function) or "")
            ):
                parts += [f"### {name}.{method}", docstring(inspect.getdoc(function))]
    return "\n\n".join(parts) + "\n"


PAGES = {"options.md": options_page, "python-reference.md": api_page}

if __name__ == "__main__":
    for name, write in PAGES.items():
        Path(__file__).with_name(name).write_text(write(), encoding="utf-8")
