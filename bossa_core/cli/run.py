"""`bossa-lab run`, which compares a grid of configurations and prints what it found."""

import argparse
import statistics
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from bossa_core.analysis.labels import entry_labels, format_bytes, format_seconds, labels_for
from bossa_core.analysis.measures import headline_metrics, metric_of, score_titles
from bossa_core.analysis.percentages import percent
from bossa_core.cli.options import add_spec_options, spec_from
from bossa_core.cli.terminal import (
    Action,
    add_json_option,
    print_json,
    print_table,
    print_tables,
    progress_bars,
    say,
    warn,
)
lazy from bossa_core.analysis.baselines import HOLM, baseline_comparisons, baseline_sentences, comparison_rows
lazy from bossa_core.analysis.choices import validated_choices
lazy from bossa_core.analysis.comparisons import majority_score
lazy from bossa_core.analysis.conclusions import cautions, findings, undermining
lazy from bossa_core.analysis.dataset_findings import dataset_cautions
lazy from bossa_core.analysis.dataset_table import dataset_table, sweep_metric
lazy from bossa_core.analysis.leaks import grouping
lazy from bossa_core.analysis.measure_tables import assess_leaders, measure_notes, measure_tables
lazy from bossa_core.analysis.ranks import ranking
lazy from bossa_core.analysis.sweep_summary import summarise_sweep
lazy from bossa_core.experiments.plan import Plan, make_plan
lazy from bossa_core.export.tables import predictions_table, to_csv
lazy from bossa_core.jobs.foreground import run_here
lazy from bossa_core.papers.claims import check_claims
lazy from bossa_core.results import store
lazy from bossa_core.results.records import FoldScore, Result, Sweep
lazy from bossa_core.results.summaries import summarise_result
lazy from bossa_core.storage.outputs import PREDICTIONS


def run(parser: argparse.ArgumentParser) -> Action:
    """Add the command's options, and return the function that carries it out."""
    add_spec_options(parser, sweep=True)
    parser.add_argument("--predictions", type=Path, metavar="FILE.csv", help="Also write a row per test item.")
    parser.add_argument("--scheduler", metavar="ADDRESS", help="Run on this Dask cluster. Needs the dask extra.")
    parser.add_argument("--dry-run", action="store_true", help="Only count the configurations and estimate their cost.")
    add_json_option(parser)
    return _run


def _run(options: argparse.Namespace) -> int:
    spec = spec_from(options)  # Before the slow imports, so that a typing error is answered at once.

    if options.predictions:
        PREDICTIONS.check(options.predictions)
    with progress_bars() as progress:
        plan = make_plan(spec, progress, here=not options.scheduler)
    labels = entry_labels(plan.sweep)
    forecast = announce(plan, labels)
    if options.dry_run:
        if options.json:
            print_json({"sweep": plan.sweep.id, "estimate": forecast})
        return 0
    with progress_bars() as progress:
        sweep = run_here(plan, progress, scheduler=options.scheduler)
    results, failures = store.results_of(sweep), store.failures_of(sweep)
    if options.json:
        print_json(as_json(plan, results, failures, options.preset) | {"estimate": forecast})
    elif results:
        print_findings(sweep, options.preset)
    failed = [*sweep.failed_datasets.items(), *((labels[result], reason) for result, reason in failures.items())]
    for name, reason in failed:
        warn(f"{name} failed: {reason}")
    if options.predictions and results:
        PREDICTIONS.write(options.predictions, to_csv(predictions_table(results, sweep=sweep)))
    return 1 if failed else 0


def announce(plan: Plan, labels: dict[str, str]) -> dict[str, float]:
    """Print the warnings and the estimated cost before anything runs, and return the estimate for JSON."""
    for warning in plan.warnings():
        warn(f"Warning: {warning}")
    if store.path_of("sweeps", plan.sweep.id).exists():
        for problem in store.damage_of(plan.sweep, ()):
            warn(f"{problem} It is computed again.")
    for name, reason in plan.sweep.failed_datasets.items():
        warn(f"{name} cannot run: {reason}")
    refused = [entry for entry in plan.sweep.entries if entry.objection]
    for entry in refused:
        warn(f"{labels[entry.result]} cannot run: {entry.objection}")
    missing, total = plan.missing(), len(plan.sweep.entries)
    cost, done = plan.estimate(), total - len(missing) - len(refused)
    disk = cost.cache_bytes + cost.result_bytes
    ahead = (
        f" About {format_seconds(max(cost.seconds, 1))} and {format_bytes(disk)} of disk, or less if stages are cached."
    )
    warn(f"{total:,} configuration{'s' * (total > 1)}, {done:,} already done.{ahead if missing else ''}")
    return {"configurations": total, "done": done, "seconds": cost.seconds, "bytes": round(disk)}


def as_json(
    plan: Plan, results: list[Result], failures: dict[str, str], preset: str | None, notes: Sequence[str] = ()
) -> dict[str, object]:
    """The findings as plain values. `notes` are further warnings."""
    sweep = plan.sweep
    failed = [(name, None, reason) for name, reason in sweep.failed_datasets.items()] + [
        (own.dataset, entry.config, failures[entry.result])
        for own in sweep.by_dataset()
        for entry in own.entries
        if entry.result in failures
    ]
    found = summarise_sweep(sweep, results) | {
        "results": [summarise_result(result, sweep) for result in results],
        "failures": [{"dataset": name, "config": config, "reason": reason} for name, config, reason in failed],
        "warnings": [*plan.warnings(), *dataset_cautions(sweep, cautions), *notes],
    }
    places: Any = found.get("datasets", [found])
    for own, place in zip(sweep.by_dataset(), places, strict=True):
        if preset and (finished := store.results_of(own)):
            place["claims"] = [claim._asdict() for claim in check_claims(preset, finished, own.entries)]
    return found


def print_findings(sweep: Sweep, preset: str | None, channels_of: Sequence[Result] = ()) -> None:
    """Print each dataset's table and conclusions, and then the baseline's comparisons and the ranks.

    The channels are those of every result, or only of those in `channels_of`.
    """
    for own in sweep.by_dataset():
        if results := store.results_of(own):
            if sweep.sections:
                say(f"\n{own.dataset}\n{'=' * len(own.dataset)}")
            _print_dataset(own, results, preset, channels_of)
    if sweep.spec.get("baseline"):
        _print_baseline(sweep)
    if sweep.sections:
        _print_ranks(sweep)
    say(f"Stored as sweep {sweep.id}.")


def _print_baseline(sweep: Sweep) -> None:
    comparisons = baseline_comparisons(sweep)
    say("\nAgainst the baseline:")
    if rows := comparison_rows(comparisons):
        print_table(list(rows[0]), [list(row.values()) for row in rows], left=len(rows[0]) - 4)
    say("\n".join(["", *baseline_sentences(sweep, comparisons, sweep_metric(sweep)), HOLM]))


def _print_ranks(sweep: Sweep) -> None:
    ranked = ranking(dataset_table(sweep))
    say(f"\n{score_titles()[ranked.table.metric]} % on each dataset, with * for the best:")
    print_table(ranked.headings(), [["*" * is_best + text for text, is_best in row] for row in ranked.text_rows()])
    say("\n".join(["", ranked.sentence(), *ranked.notes(), *(f"Caution: {fact}" for fact in dataset_cautions(sweep))]))


def _print_dataset(sweep: Sweep, results: list[Result], preset: str | None, channels_of: Sequence[Result]) -> None:
    metrics, labels = headline_metrics(results), entry_labels(sweep)

    def scores(folds: list[FoldScore]) -> list[str]:
        return [_percent([score for fold in folds if (score := fold.score(name)) is not None]) for name in metrics]

    def costs(result: Result) -> tuple[str, str]:
        return format_seconds(sum(result.seconds.values())), format_bytes(result.bytes["signatures"])

    choices = validated_choices(results, overall=sweep.spec["select"])
    rows = [(labels[result.id], *scores(result.folds), *costs(result)) for result in results]
    rows += [(choice.label, *scores(choice.selection.folds), "", "") for choice in choices]
    baselines = (majority_score(results, name) for name in metrics)
    rows.append(("Majority baseline", *("" if each is None else percent(each, "") for each in baselines), "", ""))
    print_table(
        ["Configuration", *(f"{score_titles()[name]} %" for name in metrics), "CPU per fold", "Signatures"], rows
    )
    say("")
    _print_measures(sweep, results, metrics[0])
    for result in (result for result in channels_of or results if result.config["channels"]):
        _print_channels(result, labels[result.id])
    for choice in choices:
        say(choice.sentence())
    for claim in check_claims(preset or "", results, sweep.entries):
        say(f"{claim.verdict}: {claim.claim}. Paper: {claim.paper}. Measured: {claim.measured}.")
    for sentence in (*findings(results), *(f"Caution: {fact}" for fact in undermining(results)), *cautions(results)):
        say(sentence)
    say(grouping(results))


def _print_measures(sweep: Sweep, results: list[Result], metric: str) -> None:
    assessed = assess_leaders(results, metric)
    print_tables(measure_tables(assessed, sweep))
    for note in measure_notes(assessed):
        say(note)


def _print_channels(result: Result, label: str) -> None:
    names = labels_for([result.config | {"channels": []}, *result.config["channels"]])
    rows = [
        (
            name,
            f"{statistics.fmean(fold.weight for fold in folds):.2f}",
            _percent([fold.alone for fold in folds]),
            _percent([fold.without for fold in folds]),
        )
        for name, *folds in zip(names, *(fold.channels for fold in result.folds), strict=True)
    ]
    say(f"The channels of {label}:")
    print_table(["Channel", "Weight", f"{score_titles()[metric_of([result])]} alone %", "Without it %"], rows)
    say("")


def _percent(values: list[float]) -> str:
    """The mean, and the standard deviation between folds."""
    spread = f" ± {percent(statistics.stdev(values), '')}" if len(values) > 1 else ""
    return percent(statistics.fmean(values), "") + spread if values else ""
