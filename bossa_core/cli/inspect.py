"""`bossa-lab inspect`, which prints what a dataset holds."""

import argparse

from bossa_core.analysis.percentages import percent
from bossa_core.cli.options import add_dataset_options, spec_from
from bossa_core.cli.terminal import Action, add_json_option, print_json, print_table, progress_bars, say
lazy from bossa_core.datasets.loader import load_dataset
lazy from bossa_core.datasets.summary import grouping_text, summarise


def inspect(parser: argparse.ArgumentParser) -> Action:
    add_dataset_options(parser)
    add_json_option(parser)
    return _inspect


def _inspect(options: argparse.Namespace) -> None:
    spec = spec_from(options)
    with progress_bars() as progress:
        dataset = load_dataset(spec.dataset, progress)
    summary = summarise(dataset, spec.max_side)
    if options.json:
        print_json(summary)
        return
    kind = f"videos with {summary['images']:,} key frames" if dataset.is_video else "images"
    say(f"{dataset.name}: {summary['items']:,} {kind}, {len(summary['classes'])} classes, {summary['groups']:,} groups")
    for text in filter(None, (grouping_text(summary), dataset.description, dataset.credit)):
        say(text)
    examples = {image.label: image.name for image in reversed(dataset.images)}
    print_table(
        ["Class", "First file", "Items"], [(name, examples[name], n) for name, n in summary["classes"].items()], left=2
    )
    for side, spread in summary["sizes"].items():
        say(f"{side.capitalize()}: {spread['min']} to {spread['max']} px, median {spread['median']}")
    for scale in dataset.scales:
        say(f"Grey scale ({scale.kind}): {scale.black:g} to {scale.white:g}")
    for number, split in enumerate(summary["splits"], 1):
        say(f"Split {number}: " + ", ".join(f"{count:,} {part}" for part, count in split.items() if count))
    say(f"Always answering {summary['majority']['label']} would score {percent(summary['majority']['accuracy'])}.")
    for file in dataset.skipped:
        say(f"Skipped {file.path}: {file.reason}")
    for warning in summary["warnings"]:
        say(f"Warning: {warning}")
