"""`bossa-lab list`, `report`, `export` and `import`, which act on stored sweeps."""

import argparse
from pathlib import Path

from bossa_core.analysis import damage
from bossa_core.cli.terminal import Action, add_json_option, print_json, print_table, say, warn
from bossa_core.datasets import saved
from bossa_core.errors import InputError
from bossa_core.jobs.background import sweep_status
from bossa_core.results import store
from bossa_core.results.records import Sweep
from bossa_core.storage.outputs import BUNDLE, REPORT, OutputKind
lazy from bossa_core.export.bundles import export_bundle, import_bundle
lazy from bossa_core.export.html import html_report
lazy from bossa_core.export.kit.contents import write_kit


def list_sweeps(parser: argparse.ArgumentParser) -> Action:
    add_json_option(parser)
    return _list


def report(parser: argparse.ArgumentParser) -> Action:
    _add_export_options(parser, REPORT, required=False)
    explanation = "A folder for the paper kit: PDF and SVG figures, LaTeX and CSV tables, methods and BibTeX."
    parser.add_argument("--kit", type=Path, metavar="FOLDER", help=explanation)
    return _report


def export(parser: argparse.ArgumentParser) -> Action:
    _add_export_options(parser, BUNDLE, required=True)
    return _export


def import_(parser: argparse.ArgumentParser) -> Action:
    parser.add_argument(
        "file", type=Path, metavar="FILE.zip", help="A bundle from `bossa-lab export` or the dashboard."
    )

    def action(options: argparse.Namespace) -> None:
        sweep, added = import_bundle(options.file)
        say(f"Sweep {sweep.id} ({sweep.name}): {added:,} new result{'s' * (added != 1)}.")

    return action


def _add_export_options(parser: argparse.ArgumentParser, kind: OutputKind, *, required: bool) -> None:
    file = f"FILE{kind.endings[0]}"
    parser.add_argument("sweep", metavar="SWEEP", help="A sweep's id, the start of its id, or its name.")
    parser.add_argument("-o", "--output", type=Path, required=required, metavar=file, help="The file to write.")
    parser.add_argument("--names", action="store_true", help="Include the images' file names.")
    parser.add_argument("--images", action="store_true", help="Include small copies of images.")


def _report(options: argparse.Namespace) -> None:
    if options.output:
        REPORT.check(options.output)
    elif not options.kit:
        raise InputError("Say what to write: -o FILE.html for the report, --kit FOLDER for the paper kit, or both.")
    elif options.names or options.images:
        raise InputError("A kit holds no file names and no images. --names and --images go with -o FILE.html.")
    sweep = _sweep_to_export(options.sweep)
    if options.kit:
        say(f"Wrote {len(write_kit(sweep, options.kit))} files to {options.kit}. main.tex shows them together.")
    if options.output:
        REPORT.write(options.output, html_report(sweep, names=options.names, images=options.images).encode())
        say(f"Wrote {options.output}.")


def _export(options: argparse.Namespace) -> None:
    BUNDLE.check(options.output)
    sweep = _sweep_to_export(options.sweep)
    BUNDLE.write(options.output, export_bundle(sweep, names=options.names, images=options.images))
    say(f"Wrote {options.output}.")


def _sweep_to_export(name: str) -> Sweep:
    sweep = store.find_sweep(name)
    if problems := sweep_status(sweep).damage:  # An export leaves out what is damaged.
        warn(f"Warning: {damage.sweep_damage(problems)}")
    return sweep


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
