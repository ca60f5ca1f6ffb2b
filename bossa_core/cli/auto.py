"""`bossa-lab auto`, which finds the best configuration that it can within a time budget."""

import argparse
import time
from pathlib import Path

from bossa_core.cli.terminal import Action, add_json_option, print_json, progress_bars, say, warn
lazy from bossa_core.analysis.best import usual
lazy from bossa_core.analysis.labels import entry_labels
lazy from bossa_core.best_search import find_best, model_of, shortfall
lazy from bossa_core.cli.options import add_search_options, spec_from
lazy from bossa_core.cli.run import announce, as_json, print_findings
lazy from bossa_core.experiments.plan import make_plan
lazy from bossa_core.models.files import save_model
lazy from bossa_core.results import store
lazy from bossa_core.storage.outputs import MODEL


def auto(parser: argparse.ArgumentParser) -> Action:
    """Add the command's options, and return the function that carries it out."""
    started = time.monotonic()  # The budget also covers the imports, which take seconds.
    add_search_options(parser)
    parser.add_argument("-o", "--output", type=Path, metavar="MODEL.bossa", help="Also train the choice, and save it.")
    add_json_option(parser)
    return lambda options: _auto(options, started)


def _auto(options: argparse.Namespace, started: float) -> int:
    spec = spec_from(options)  # Before the slow imports, so that a typing error is answered at once.

    if options.output:
        MODEL.check(options.output)
    with progress_bars() as progress:
        plan = make_plan(spec, progress)
    labels = entry_labels(plan.sweep)
    forecast = announce(plan, labels)
    with progress_bars() as progress:
        best = find_best(plan, started, progress, for_model=bool(options.output), report=lambda b: warn(b.so_far()))
        if options.output:
            save_model(model := model_of(plan, best, progress), options.output)
    results, failures, notes = store.results_of(best.sweep), store.failures_of(best.sweep), shortfall(plan)
    if options.json:
        found = as_json(plan, results, failures, None, notes)
        print_json(found | best.summary() | {"estimate": forecast})
    else:
        print_findings(plan.sweep, None, channels_of=[usual(best.chosen)])
        say("\n".join(["", *best.sentences()]))
    for result, reason in failures.items():
        warn(f"{labels[result]} failed: {reason}")
    if not notes and best.sweep.next_budget:
        notes.append(f"--budget {best.sweep.next_budget:g} would try more.")
    if options.output:
        notes.append(f"Wrote {options.output}: {len(model.labels):,} images from {model.trained_on}.")
    for note in notes:
        (warn if options.json else say)(note)
    return 1 if failures else 0
