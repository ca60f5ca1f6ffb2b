"""`bossa-lab list`, `report`, `export` and `import`."""

import argparse
from pathlib import Path
from typing import TYPE_CHECKING

from bossa_core.cli.terminal import Action, add_json_option, print_json, print_table, say, warn

if TYPE_CHECKING:
    from bossa_core.results.records import Sweep


def list_sweeps(parser: argparse.ArgumentParser) -> Action:
    add_json_option(parser)
    return _list


def report(parser: argparse.ArgumentParser) -> Action:
    _add_export_options(parser, "FILE.html")

    def action(options: argparse.Namespace) -> None:
        from bossa_core.export.html import html_report
        from bossa_core.storage.outputs import REPORT

        REPORT.check(options.output)
        page = html_report(_stored_sweep(options.sweep), names=options.names, images=options.images)
        REPORT.write(options.output, page.encode())
        say(f"Wrote {options.output}.")

    return action


def export(parser: argparse.ArgumentParser) -> Action:
    _add_export_options(parser, "FILE.zip")

    def action(options: argparse.Namespace) -> None:
        from bossa_core.export.bundles import export_bundle
        from bossa_core.storage.outputs import BUNDLE

        BUNDLE.check(options.output)
        bundle = export_bundle(_stored_sweep(options.sweep), names=options.names, images=options.images)
        BUNDLE.write(options.output, bundle)
        say(f"Wrote {options.output}.")

    return action


def import_(parser: argparse.ArgumentParser) -> Action:
    parser.add_argument(
        "file", type=Path, metavar="FILE.zip", help="A bundle from `bossa-lab export` or the dashboard."
    )

    def action(options: argparse.Namespace) -> None:
        from bossa_core.export.bundles import import_bundle

        sweep, added = import_bundle(options.file)
        say(f"Sweep {sweep.id} ({sweep.name}): {added:,} new result{'s' * (added != 1)}.")

    return action


def _add_export_options(parser: argparse.ArgumentParser, output: str) -> None:
    parser.add_argument("sweep", metavar="SWEEP", help="A sweep's id, the start of its id, or its name.")
    parser.add_argument("-o", "--output", type=Path, required=True, metavar=output, help="The file to write.")
    parser.add_argument("--names", action="store_true", help="Include the images' file names.")
    parser.add_argument("--images", action="store_true", help="Include small copies of images.")


def _list(options: argparse.Namespace) -> None:
    from bossa_core.analysis import damage
    from bossa_core.datasets import saved
    from bossa_core.jobs.background import sweep_status
    from bossa_core.results import store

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
        print_table(
            [name.capitalize() for name in columns], [[sweep[name] for name in columns] for sweep in sweeps], left=4
        )
    elif not problems:
        say("No sweeps yet. Try: bossa-lab run tiles")
    for problem in problems:
        warn(problem)


def _stored_sweep(text: str) -> "Sweep":
    """By id or name. Says what is damaged, since an export leaves that out."""
    from bossa_core.analysis.damage import sweep_damage
    from bossa_core.jobs.background import sweep_status
    from bossa_core.results.store import find_sweep

    sweep = find_sweep(text)
    if problems := sweep_status(sweep).damage:
        warn(f"Warning: {sweep_damage(problems)}")
    return sweep
