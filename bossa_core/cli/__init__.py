"""The `bossa-lab` command. Each subcommand is imported only when chosen, so that help comes at once."""

import argparse
import gc
import io
import pkgutil
import sys
from collections.abc import Sequence

from bossa_core import __version__
from bossa_core.environment import check_environment
from bossa_core.errors import Cancelled, InputError
lazy from bossa_core.cli.terminal import warn
lazy from bossa_core.experiments.plugins import load_plugin, load_plugins

# Each names a function of bossa_core.cli that adds the subcommand's options and returns what runs it.
COMMANDS = {
    "dashboard": ("dashboard:dashboard", "Open the dashboard. This is the default."),
    "inspect": ("inspect:inspect", "Show what a dataset holds and what may mislead, without computing."),
    "audit": ("audit:audit", "List a dataset's copies and likely wrong labels, and write a cleaned manifest."),
    "run": ("run:run", "Compare a grid of configurations on a dataset."),
    "auto": ("auto:auto", "Find the best configuration for a dataset within a time budget."),
    "list": ("sweeps:list_sweeps", "List the stored sweeps."),
    "report": ("sweeps:report", "Write a sweep as one HTML file that works offline, or as a kit for a paper."),
    "export": ("sweeps:export", "Write a sweep as a bundle that a colleague can import."),
    "import": ("sweeps:import_", "Add a bundle's sweep to this machine's."),
    "train": ("models:train", "Train one configuration on a whole dataset, and save the model."),
    "evaluate": ("models:evaluate", "Score a saved model on a labelled dataset."),
    "predict": ("models:predict", "Classify images or videos with a saved model."),
    "search": ("models:search", "Find a saved model's training images that are nearest to an image."),
}
_WITHOUT_METHODS = ("inspect", "list", "export", "import")


def main(arguments: Sequence[str] | None = None) -> int:
    """Run one command, and return its exit status: 0 on success, 2 for bad input, 1 if a configuration failed."""
    words = list(sys.argv[1:] if arguments is None else arguments)
    if not words or (words[0].startswith("-") and words[0] not in {"-h", "--help", "--version"}):
        words.insert(0, "dashboard")
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):  # Redirected on Windows, it would have no χ and few files' names.
            stream.reconfigure(encoding="utf-8", errors="backslashreplace")
    parser = argparse.ArgumentParser("bossa-lab", description="Compare image classifiers built on visual words.")
    parser.add_argument("--version", action="version", version=f"bossa-lab {__version__}")
    subparsers = parser.add_subparsers(metavar="COMMAND", required=True)
    own = {
        name: subparsers.add_parser(name, help=text, description=text, allow_abbrev=False)
        for name, (_, text) in COMMANDS.items()
    }
    try:
        check_environment()
        if words[0] in own:
            add_options(own[words[0]], words[0], words[1:])
        options = parser.parse_args(words)
        return int(options.action(options) or 0)
    except InputError as error:
        return _fail(str(error), 2)
    except BrokenPipeError:
        return 1
    except OSError as error:
        return _fail(f"Cannot use {error.filename or 'the disk'}: {error.strerror}. Finished results are kept.", 2)
    except Cancelled, KeyboardInterrupt:
        return _fail("Stopped. Finished results are kept, and the same command resumes the rest.", 130)
    finally:
        if "torch" not in sys.modules:  # Its GPU build would report every frozen object as a leak.
            gc.freeze()  # Spares the exit a last collection over Numba's many objects.


def add_options(parser: argparse.ArgumentParser, command: str, words: Sequence[str] = ()) -> None:
    """Add a command's options, among them those of the plug-ins that `words` name, and the action that runs it."""
    if command not in _WITHOUT_METHODS:
        _load_plugins(parser, words)
    parser.set_defaults(action=pkgutil.resolve_name(f"bossa_core.cli.{COMMANDS[command][0]}")(parser))


def _load_plugins(parser: argparse.ArgumentParser, words: Sequence[str]) -> None:
    """Add --plugin, and load what it names. That comes first, since a plug-in's parameters become options."""
    early = argparse.ArgumentParser(parser.prog, add_help=False, allow_abbrev=False)
    for each in (early, parser):
        explanation = "A Python file that adds to POOLINGS or DESCRIPTORS. It may be given several times."
        each.add_argument("--plugin", action="append", default=[], metavar="FILE.py", help=explanation)
    load_plugins()
    for path in early.parse_known_args(words)[0].plugin:
        load_plugin(path)


def _fail(message: str, status: int) -> int:
    warn(message)
    return status
