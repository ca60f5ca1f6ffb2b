"""One HTML file with a sweep's conclusions, charts, table and settings. It loads nothing from anywhere."""

import base64
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from itertools import chain
from typing import Any, NamedTuple

import jinja2
import pandas as pd
import plotly.graph_objects as go
from plotly.io.json import to_json_plotly
from plotly.offline import get_plotlyjs

from bossa_core.analysis import conclusions, text_tables
from bossa_core.analysis.baselines import HOLM, baseline_comparisons, baseline_sentences, comparison_rows
from bossa_core.analysis.choices import validated_choices
from bossa_core.analysis.dataset_findings import dataset_cautions
from bossa_core.analysis.dataset_table import dataset_table, sweep_metric
from bossa_core.analysis.effects import varied_parameters
from bossa_core.analysis.labels import labels_by_id, machine_label, parameter_title, shared_settings
from bossa_core.analysis.leaks import grouping_sentence
from bossa_core.analysis.measure_tables import assess_leaders, measure_notes, measure_tables
from bossa_core.analysis.measures import headline_metrics, machine_names, metric_of, score_titles
from bossa_core.analysis.percentages import percent
from bossa_core.analysis.ranks import TABLE_NOTE, Ranking, ranking
from bossa_core.analysis.selection import leading, leading_note
from bossa_core.datasets.dataset import sentences
from bossa_core.export import tables
from bossa_core.export.bundles import partitions_of
from bossa_core.export.privacy import shared_partition, shared_reasons, shared_subgroups
from bossa_core.export.rerun import SPEC_FILE, placeholders, rerun_command, shared_spec
from bossa_core.export.thumbnails import samples
from bossa_core.plots import curves, figures, sweep_figures
from bossa_core.plots.benchmark_figures import CRITICAL_DIFFERENCE, critical_difference_figure, forest_figure
from bossa_core.plots.condition_figures import BANDS, condition_figures
from bossa_core.plots.parallel import PARALLEL, parallel_figure
from bossa_core.plots.style import CHART_CONFIG, chart_labels
from bossa_core.results import store
from bossa_core.results.assessment import Assessment
from bossa_core.results.records import Result, Sweep


class _Chart(NamedTuple):
    title: str
    figure: go.Figure
    note: str = ""
    rows: Sequence[dict[str, str]] = ()


def html_report(sweep: Sweep, *, names: bool = False, images: bool = False) -> str:
    """The report as HTML. With `names` its cautions name their files, and `images` adds a sample of each class."""
    results, spec = store.results_of(sweep), shared_spec(sweep)
    ranked = ranking(dataset_table(sweep)) if sweep.sections else None
    overall = list(_overall_charts(sweep, ranked)) if ranked else []
    parts = [_dataset_part(own, names, images, has_baseline=not ranked) for own in sweep.by_dataset()]
    environment = jinja2.Environment(loader=jinja2.PackageLoader(__package__, "."), autoescape=True, trim_blocks=True)
    return environment.get_template("report.html").render(
        sweep=sweep,
        done=len(results),
        ranked=ranked,
        table_note=TABLE_NOTE,
        undermining=dataset_cautions(sweep) if ranked else [],
        overall=overall,
        parts=parts,
        scope=conclusions.SCOPE,
        figures=to_json_plotly([chart.figure for chart in chain(overall, *(part["charts"] for part in parts))]),
        shared_settings=shared_settings(entry.config for entry in sweep.entries),
        machines={name: machine_label(machine) for machine, name in machine_names(results).items()},
        versions=dict.fromkeys(", ".join(map(" ".join, result.versions.items())) for result in results),
        command=rerun_command(spec, sweep.plugins),
        placeholder=placeholders(spec),
        spec_file=SPEC_FILE,
        toml=spec.to_toml(),
        config=CHART_CONFIG,
        plotly=get_plotlyjs(),
    )


def _dataset_part(sweep: Sweep, names: bool, images: bool, *, has_baseline: bool) -> dict[str, Any]:
    """What the report says about a sweep of one dataset."""
    results, partitions = store.results_of(sweep), partitions_of(sweep)
    partition = max(partitions, key=lambda each: len(each.labels))
    assessed = assess_leaders(results, metric_of(results)) if results else {}
    done = {result.id for result in results}
    failures = {result: reason for result, reason in store.failures_of(sweep).items() if result not in done}
    shared = shared_partition(partition, names=names).cautions
    pictures = samples(sweep, partition) if images else []
    return {
        "name": sweep.dataset,
        "partition": partition,
        "findings": conclusions.findings(results)
        + conclusions.findings(results, headline_metrics(results)[1])[: bool(results)],
        "grouping": grouping_sentence(partition),
        "cautions": conclusions.cautions(results),
        "undermining": sentences(caution for caution in shared if caution.undermines),
        "notes": sentences(caution for caution in shared if not caution.undermines),
        "failures": Counter(shared_reasons(failures, partitions, names=names).values()),
        "selection": text_tables.selection_rows(results, metric_of(results)) if len(results) > 1 else [],
        "measures": measure_tables(assessed, shared_subgroups(sweep, names=names)) if assessed else {},
        "measure_notes": measure_notes(assessed) if assessed else [],
        "charts": [*(_baseline_chart(sweep) if has_baseline else ()), *(_charts(results, assessed) if results else ())],
        "table": _table(results),
        "pictures": [(label, base64.b64encode(picture).decode()) for label, picture in pictures],
    }


def _overall_charts(sweep: Sweep, ranked: Ranking) -> Iterator[_Chart]:
    if ranked.test:
        yield _Chart("Critical difference", critical_difference_figure(ranked), CRITICAL_DIFFERENCE)
    yield from _baseline_chart(sweep)


def _baseline_chart(sweep: Sweep) -> Iterator[_Chart]:
    if comparisons := baseline_comparisons(sweep, metric := sweep_metric(sweep)):
        note = " ".join([*baseline_sentences(sweep, comparisons, metric), HOLM])
        yield _Chart("Against the baseline", forest_figure(comparisons, metric), note, comparison_rows(comparisons))


def _charts(results: Sequence[Result], assessed: Mapping[str, Assessment]) -> Iterator[_Chart]:
    lead, second = headline_metrics(results)
    titles = score_titles() | {"map": "Classification MAP"}
    shown, names = leading(results, lead, figures.MOST_ROWS), varied_parameters(results)
    part = leading_note(shown, results)
    for title, figure, answers in condition_figures(results, lead):
        yield _Chart(title, figure, " ".join([*answers, BANDS]))
    for metric in (lead, second):
        choices = validated_choices(results, metric)
        note = " ".join([*(choice.sentence() for choice in choices), part]).strip()
        yield _Chart(titles[metric], figures.scores_figure(shown, metric, chart_labels(results), choices), note)
    yield _Chart("ROC curve", curves.roc_figure(assessed), curves.ROC)
    yield _Chart("Reliability", curves.reliability_figure(assessed), curves.RELIABILITY)
    yield _Chart("Time by stage", figures.time_figure(shown, machine_names(results)), part)
    yield _Chart("Storage by artefact", figures.storage_figure(shown), part)
    for cost in ("time", "storage") if names else ():
        front = text_tables.front_rows(results, lead, cost)
        yield _Chart(f"{titles[lead]} against {cost}", figures.cost_figure(results, lead, cost), rows=front)
    if len(names) > 1:
        effects = sweep_figures.effects_figure(results, lead)
        yield _Chart("Each parameter's effect", effects, sweep_figures.effects_note(results, lead))
        yield _Chart("Parallel coordinates", parallel_figure(results, lead), PARALLEL)
        across, down = sweep_figures.usual_axes(results, names)
        heat_map = sweep_figures.heat_map_figure(results, lead, across, down)
        yield _Chart(f"{parameter_title(across)} and {parameter_title(down)}", heat_map, sweep_figures.HEAT_MAP)
    if len({result.signature_length for result in results}) > 2:
        length = sweep_figures.length_figure(results, lead)
        yield _Chart("Signature length", length, sweep_figures.LENGTH, text_tables.equal_length_rows(results, lead))
    for result in leading([result for result in results if result.config.get("channels")], lead, 1):
        yield _Chart("What each channel adds", sweep_figures.channels_figure(result), labels_by_id(results)[result.id])


def _table(results: Sequence[Result]) -> dict[str, Any]:
    def text(title: str, value: Any) -> str:
        if pd.isna(value):
            return ""
        if isinstance(value, float):
            return percent(value) if title in tables.score_columns() else f"{float(f'{value:.3g}'):g}"
        return str(value)

    frame = tables.results_table(
        results, [each for metric in headline_metrics(results) for each in validated_choices(results, metric)]
    )
    columns = [[text(title, value) for value in frame[title].tolist()] for title in frame]
    return {"header": list(frame), "rows": list(zip(*columns, strict=True))}
