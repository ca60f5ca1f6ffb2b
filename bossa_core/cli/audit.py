"""`bossa-lab audit`, which lists a dataset's copies and likely wrong labels, and writes a cleaned manifest."""

import argparse
import re
from collections.abc import Sequence
from pathlib import Path

from bossa_core.analysis.percentages import percent
from bossa_core.cli.options import add_dataset_options, spec_from
from bossa_core.cli.terminal import Action, add_json_option, print_json, print_table, progress_bars, say, warn
from bossa_core.errors import InputError
from bossa_core.wording import counted
lazy from bossa_core.audits.findings import Audit, run_audit
lazy from bossa_core.audits.manifests import Decisions, check_destination, write_manifest
lazy from bossa_core.experiments.plan import pinned

_DECISIONS = {
    "--relabel": "Give these suspects their suggested class.",
    "--drop": "Leave these suspects out.",
    "--drop-copies": "Keep only the first file of these sets of copies.",
    "--not-copies": "Leave the files of these sets in the groups that they had.",
}


def audit(parser: argparse.ArgumentParser) -> Action:
    add_dataset_options(parser)
    parser.add_argument("--seed", help="The same seed gives the same folds, and so the same suspects.")
    add_json_option(parser)
    group = parser.add_argument_group("cleaned manifest", "NUMBERS are those of the listing, as in 1-5,8, or all.")
    group.add_argument(
        "-o",
        "--output",
        type=Path,
        metavar="CLEANED.csv",
        help="Write a manifest in which copies share a group and suspects are marked. "
        "It keeps every file and label, unless the options below say otherwise.",
    )
    for option, explanation in _DECISIONS.items():
        group.add_argument(option, dest=option, type=_spans, action="extend", metavar="NUMBERS", help=explanation)
    return _audit


def _audit(options: argparse.Namespace) -> None:
    spec, given = pinned(spec_from(options)), vars(options)
    if options.output:
        check_destination(options.output, spec.dataset.source)
    elif unused := [option for option in _DECISIONS if given[option]]:
        raise InputError(f"{unused[0]} applies to the cleaned manifest. Add -o CLEANED.csv.")
    with progress_bars() as progress:
        found = run_audit(spec, progress)

    def chosen[Finding](option: str, findings: Sequence[Finding]) -> list[Finding]:
        if beyond := [span for span in given[option] or () if span.stop and span.stop > len(findings)]:
            raise InputError(f"{option} names number {beyond[0].stop}, and the audit lists {len(findings)}.")
        return [finding for span in given[option] or () for finding in findings[span]]

    decisions = Decisions(
        relabel=[suspect.path for suspect in chosen("--relabel", found.suspects)],
        drop=[suspect.path for suspect in chosen("--drop", found.suspects)]
        + [name for names in chosen("--drop-copies", found.copies) for name in names[1:]],
        not_copies=[name for names in chosen("--not-copies", found.copies) for name in names],
    )
    if options.output:
        write_manifest(found, decisions, options.output)
    if options.json:
        print_json(found.record())
    else:
        _print_findings(found)
    if options.output:
        (warn if options.json else say)(f"Wrote {options.output}, with {decisions.describe()}.")


def _spans(text: str) -> list[slice]:
    """The slices of a listing that text such as `1-5,8` or `all` stands for."""
    if text == "all":
        return [slice(None)]
    matches = [re.fullmatch(r"([1-9]\d{0,8})(?:-([1-9]\d{0,8}))?", part.strip()) for part in text.split(",")]
    spans = [slice(int(match[1]) - 1, int(match[2] or match[1])) for match in matches if match]
    if len(spans) < len(matches) or any(span.start >= span.stop for span in spans):
        raise argparse.ArgumentTypeError(f"give numbers from the listing, as in 1-5,8, or all, and not {text!r}")
    return spans


def _print_findings(found: Audit) -> None:
    labels = {image.name: image.label for image in found.dataset.images}
    sets, suspects = counted(len(found.copies), "set"), counted(len(found.suspects), "suspect")
    say(f"{found.dataset.name}: {sets} of copies, {suspects}")
    if found.copies:
        say("\nCopies")
        rows = [
            ("" if place else number, name, labels[name])
            for number, names in enumerate(found.copies, 1)
            for place, name in enumerate(names)
        ]
        print_table(["Set", "File", "Label"], rows, left=3)
    if found.suspects:
        say("\nLikely wrong labels, worst first. Further down, most are the classifier's mistakes.")
        ranked = [(rank, *each[:3], percent(each.probability)) for rank, each in enumerate(found.suspects, 1)]
        print_table(["Suspect", "File", "Label", "Suggested", "Label's probability"], ranked, left=4)
    for caution in found.cautions:
        say(f"Warning: {caution}")
