"""`bossa-lab list`, `report`, `export` and `import`, which act on stored sweeps."""

import argparse
from collections.abc import Callable
from pathlib import Path

from bossa_core.analysis import damage
from bossa_core.cli.terminal import Action, add_json_option, print_json, print_table, say, warn
from bossa_core.datasets import saved
from bossa_core.jobs.background import sweep_status
from bossa_core.results import store
from bossa_core.storage.outputs import BUNDLE, REPORT, OutputKind


def list_sweeps(parser: argparse.ArgumentParser) -> Action:
    add_json_option(parser)
    return _list


def report(parser: argparse.ArgumentParser) -> Action:
    from bossa_core.export.html import html_report

    return _exporter(parser, REPORT, lambda sweep, **extras: html_report(sweep, **extras).encode())


def export(parser: argparse.ArgumentParser) -> Action:
    from bossa_core.export.bundles import export_bundle

    return _exporter(parser, BUNDLE, export_bundle)


def import_(parser: argparse.ArgumentParser) -> Action:
    parser.add_argument(
        "file", type=Path, metavar="FILE.zip", help="A bundle from `bossa-lab export` or the dashboard."
    )

    def action(options: argparse.Namespace) -> None:
        from bossa_core.export.bundles import import_bundle

        sweep, added = import_bundle(options.file)
        say(f"Sweep {sweep.id} ({sweep.name}): {added:,} new result{'s' * (added != 1)}.")

    return action


def _exporter(parser: argparse.ArgumentParser, kind: OutputKind, content: Callable[..., bytes]) -> Action:
    """Add the options of a command that writes a sweep as a file of this kind, and return that command."""
    file = f"FILE{kind.endings[0]}"
    parser.add_argument("sweep", metavar="SWEEP", help="A sweep's id, the start of its id, or its name.")
    parser.add_argument("-o", "--output", type=Path, required=True, metavar=file, help="The file to write.")
    parser.add_argument("--names", action="store_true", help="Include the images' file names.")
    parser.add_argument("--images", action="store_true", help="Include small copies of images.")

    def action(options: argparse.Namespace) -> None:
        kind.check(options.output)
        sweep = store.find_sweep(options.sweep)
        if problems := sweep_status(sweep).damage:  # The export leaves out what is damaged.
            warn(f"Warning: {damage.sweep_damage(problems)}")
        kind.write(options.output, content(sweep, names=options.names, images=options.images))
        say(f"Wrote {options.output}.")

    return action


def _list(options: argparse.Namespace) -> None:
    sweeps, problems = [], [*damage.damaged_sweeps().values(), *damage.damaged_models(), *saved.damaged().values()]
    for sweep in store.list_sweeps():
        status = sweep_status(sweep)
        counts = {"done": status.done, "failed": len(status.failures), "total": status.total}
        sweeps.append(sweep.model_dump(include={"id", "name", "dataset", "created"}) | {"state": status.state} | counts)
        if status.damage:
            problems.append(f"Sweep {sweep.id} ({sweep.name}): {damage.sweep_damage(status.damage)}")
    if options.json:
        print_json({"sweeps": sweeps, "damage": problems})
    elif sweeps:
        columns = ("id", "name", "dataset", "state", "done", "failed", "total")
        rows = [[sweep[name] for name in columns] for sweep in sweeps]
        print_table([name.capitalize() for name in columns], rows, left=4)
    elif not problems:
        say("No sweeps yet. Try: bossa-lab run tiles")
    for problem in problems:
        warn(problem)
