"""What a sweep's paper kit holds. Importing this imports Matplotlib."""

import io
import zipfile
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple, Self

import pandas as pd

from bossa_core.analysis import conclusions
from bossa_core.analysis.baselines import (
    HOLM,
    BaselineComparison,
    baseline_comparisons,
    baseline_sentences,
    comparison_rows,
)
from bossa_core.analysis.choices import validated_choices
from bossa_core.analysis.comparisons import majority_score, on_largest_partition
from bossa_core.analysis.conditions import condition_in_words
from bossa_core.analysis.dataset_findings import dataset_cautions
from bossa_core.analysis.dataset_table import dataset_table, sweep_metric
from bossa_core.analysis.labels import flatten, labels_by_id, machine_label
from bossa_core.analysis.measure_tables import assess_leaders, measure_notes, measure_tables
from bossa_core.analysis.measures import in_a_sentence, metric_of, score_titles
from bossa_core.analysis.percentages import percent
from bossa_core.analysis.ranks import Ranking, ranking
from bossa_core.analysis.score_rows import ScoreRow, score_rows
from bossa_core.analysis.selection import by_partition, grouped, leading
from bossa_core.errors import InputError
from bossa_core.evaluation.statistics import RESAMPLES
from bossa_core.export import tables
from bossa_core.export.dataset_tables import comparisons_frame, datasets_frame, datasets_latex
from bossa_core.export.kit.data_text import data_sentences
from bossa_core.export.kit.document import Document
from bossa_core.export.kit.method_text import method_sentences, software_sentences
from bossa_core.export.kit.references import cite
from bossa_core.export.latex import escape, latex_table
from bossa_core.export.privacy import shared_subgroups
from bossa_core.plots import curves
from bossa_core.plots.benchmark_figures import CRITICAL_DIFFERENCE, critical_difference_figure, forest_figure
from bossa_core.plots.condition_figures import BANDS, condition_figures
from bossa_core.plots.figures import cost_figure
from bossa_core.plots.interval_figure import interval_figure
from bossa_core.results import store
from bossa_core.results.assessment import Assessment
from bossa_core.results.records import Result, Sweep
from bossa_core.storage.kit_folder import with_index, write_kit_folder
from bossa_core.wording import listed

_MOST_SCORES, _MOST_ROWS = 10, 20  # What fits a page when labels take two lines. Scores share theirs with the choices.


class _Dataset(NamedTuple):
    """One dataset's sweep, with its finished results and what follows from them."""

    sweep: Sweep
    results: list[Result]
    metric: str
    scores: list[ScoreRow]
    assessed: Mapping[str, Assessment]

    @classmethod
    def of(cls, sweep: Sweep, results: list[Result]) -> Self:
        metric, overall = metric_of(results), bool(sweep.spec.get("select") or sweep.spec.get("budget"))
        scores = score_rows(results, metric, _MOST_SCORES, overall=overall)
        return cls(sweep, results, metric, scores, assess_leaders(results, metric))

    @property
    def scope(self) -> str:
        """The dataset and, if it has several, the condition that conclusions are drawn from."""
        main, several = on_largest_partition(self.results)[0], len(by_partition(self.results)) > 1
        words = listed(filter(None, ["the largest set" * several, condition_in_words(main, self.results)]))
        return self.sweep.dataset + f", with {words}" * bool(words)


def kit_files(sweep: Sweep) -> dict[str, bytes]:
    """The kit's files by name. They hold no path and no image's name. Raises InputError if nothing has finished."""
    datasets = [_Dataset.of(own, results) for own in sweep.by_dataset() if (results := store.results_of(own))]
    if not datasets:
        raise InputError(f"No configuration of the sweep {sweep.id} has finished, so there is nothing for a kit.")
    ranked = ranking(dataset_table(sweep)) if sweep.sections else None
    comparisons, document = baseline_comparisons(sweep), Document()
    document.section("Methods")
    document.latex("methods", _methods(sweep, datasets, ranked, comparisons))
    if ranked:
        _add_ranks(document, sweep, ranked)
    if comparisons:
        _add_baseline(document, sweep, comparisons, datasets)
    for number, dataset in enumerate(datasets, 1):
        document.section(f"Results on {dataset.sweep.dataset}")
        prefix = f"dataset{number}-" * bool(sweep.sections)
        _add_scores(document, prefix, dataset)
        _add_curves(document, prefix, dataset)
        _add_tables(document, prefix, dataset)
    return document.files(sweep.name)


def write_kit(sweep: Sweep, folder: Path) -> list[Path]:
    """Write the kit, and return its files. Raises InputError, and writes nothing, if a user's file is in the way."""
    return write_kit_folder(folder, kit_files(sweep))


def kit_zip(sweep: Sweep) -> bytes:
    """The kit's folder as a zip."""
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in with_index(kit_files(sweep)).items():
            archive.writestr(name, content)
    return buffer.getvalue()


def _methods(
    sweep: Sweep, datasets: Sequence[_Dataset], ranked: Ranking | None, comparisons: Sequence[BaselineComparison]
) -> str:
    """The methods section's LaTeX, with a sentence to a line."""
    results = [result for each in datasets for result in each.results]
    paragraphs = [[*data_sentences(each.sweep, each.results)] for each in datasets]
    names = [each.sweep.dataset for each in datasets]
    if lacking := [section.dataset for section in sweep.sections if section.dataset not in names]:
        paragraphs.append([f"There are no results on {escape(listed(lacking))}, which failed or did not finish."])
    paragraphs.append([*method_sentences(results)])
    paragraphs.append([*_statistics(sweep, datasets, ranked, comparisons), *software_sentences(results)])
    return "\n\n".join(map("\n".join, paragraphs)) + "\n"


def _statistics(
    sweep: Sweep, datasets: Sequence[_Dataset], ranked: Ranking | None, comparisons: Sequence[BaselineComparison]
) -> Iterator[str]:
    by_metric = grouped(datasets, lambda each: in_a_sentence(each.metric))
    where = {name: f"{name} on {listed(each.sweep.dataset for each in own)}" for name, own in by_metric.items()}
    yield escape(f"The main score is {'; '.join(where.values() if len(where) > 1 else where)}.")
    if budget := sweep.spec.get("budget"):
        yield f"The configurations are those that a search reached within {budget:g} seconds, guided by no test label."
    if any(validated_choices(each.results, overall=True) for each in datasets):
        yield "A validated choice is the configuration that each fold chose on its own validation data."
    if any(side.is_calibrated for each in datasets for side in each.assessed.values()):
        yield f"Probabilities come from Platt scaling{cite('platt1999probabilities')} on validation data."
    for dataset in datasets:
        if next(iter(dataset.assessed.values())).positive:
            notes = " ".join(measure_notes(dataset.assessed))
            yield escape(f"On {dataset.sweep.dataset}: " * (len(datasets) > 1) + notes)
    with_intervals = [each for each in datasets if any(row.interval for row in each.scores)]
    if with_intervals:
        yield (
            rf"A score's 95\% interval is Wilson's{cite('wilson1927interval')}, for the effective number of items "
            "that a jackknife over the test groups gives."
        )
    if any(len(on_largest_partition(each.results)) > 1 for each in with_intervals):
        yield (
            rf"A difference's 95\% interval is paired: a bootstrap-$t$ over the test groups ({RESAMPLES:,} resamples), "
            f"widened for the variation of training{cite('nadeau2003inference')}."
        )
    if any(each.p_holm is not None for each in comparisons):
        baseline = escape(sweep.spec["baseline"].replace(",", ", "))
        yield (
            f"Configurations were compared with the baseline ({baseline}), and the verdicts on each dataset were "
            rf"corrected by Holm's method{cite('holm1979multiple')} at 5\%."
        )
    if ranked and ranked.test:
        test = escape(ranked.test.replace("The ", "the "))
        yield (
            f"Over the datasets, ranks in {escape(in_a_sentence(ranked.table.metric))} were compared by {test} and "
            f"Nemenyi's critical difference{cite('demsar2006ranks')}."
        )


def _add_ranks(document: Document, sweep: Sweep, ranked: Ranking) -> None:
    document.section("Across the datasets")
    document.text("ranks-text", [ranked.sentence(), *ranked.notes()])
    document.latex("datasets-table", datasets_latex(ranked.table, sweep))
    document.csv("datasets", datasets_frame(ranked.table))
    if ranked.test and len(ranked.rows) <= _MOST_ROWS:
        caption = f"Mean ranks in {in_a_sentence(ranked.table.metric)}. {CRITICAL_DIFFERENCE} {ranked.verdict()}"
        document.figure("critical-difference", critical_difference_figure(ranked), caption)


def _add_baseline(
    document: Document, sweep: Sweep, comparisons: Sequence[BaselineComparison], datasets: Sequence[_Dataset]
) -> None:
    metric = sweep_metric(sweep)
    document.section("Against the baseline")
    document.text("baseline-text", [*baseline_sentences(sweep, comparisons, metric), *dataset_cautions(sweep)])
    baselines = {each.baseline_label for each in comparisons}
    baseline = baselines.pop() if len(baselines) == 1 else sweep.spec["baseline"]
    caption = f"Differences in {in_a_sentence(metric)} to the baseline ({baseline}). {HOLM}"
    if len(comparisons) + len(datasets) <= _MOST_ROWS:
        document.figure("forest", forest_figure(comparisons, metric), caption)
    else:
        for number, dataset in enumerate(datasets, 1):
            if own := [each for each in comparisons if each.dataset == dataset.sweep.dataset]:
                kept = {each.id for each in leading([each.result for each in own], metric, _MOST_ROWS)}
                chart = forest_figure([each for each in own if each.result.id in kept], metric)
                name = f"dataset{number}-" * bool(sweep.sections) + "forest"
                document.figure(name, chart, f"{dataset.sweep.dataset}. {caption}{_leaders(len(kept), len(own))}")
    caption = " ".join([caption, *dataset_cautions(sweep)])
    document.table("baseline", comparison_rows(comparisons), caption, comparisons_frame(comparisons))


def _leaders(shown: int, total: int) -> str:
    return f" Of {total:,} configurations, the {shown} that lead in validation are shown." * (shown < total)


def _add_scores(document: Document, prefix: str, dataset: _Dataset) -> None:
    """Add the conclusions, and the scores with their intervals as a figure and as a table."""
    _, results, metric, rows, _ = dataset
    undermining, title = conclusions.undermining(results), score_titles()[metric]
    document.text(
        f"{prefix}results-text", [*conclusions.findings(results), *undermining, *conclusions.cautions(results)]
    )
    caption = f"{title} on {dataset.scope}" + ", with 95% intervals" * any(row.interval for row in rows) + "."
    if (majority := majority_score(results, metric)) is not None:
        caption += f" Always answering the commonest training class scores {percent(majority)}."
    caption = " ".join([caption + _leaders(_MOST_SCORES, len(on_largest_partition(results))), *undermining])
    document.figure(f"{prefix}scores", interval_figure(rows, results, metric), caption)
    texts = [
        {"Configuration": row.label, f"{title} (%)": percent(row.score, "")}
        | {"95% interval": " to ".join(percent(end, "") for end in row.interval or ()) or "n/a"}
        for row in rows
    ]
    values = [(row.label, row.score, *(row.interval or (None, None))) for row in rows]
    frame = pd.DataFrame(values, columns=["Configuration", title, "Low", "High"])
    document.table(f"{prefix}scores", texts, caption, frame)


def _add_curves(document: Document, prefix: str, dataset: _Dataset) -> None:
    _, results, metric, _, assessed = dataset
    machines = grouped(on_largest_partition(results), lambda result: result.machine)
    for number, (machine, own) in enumerate(machines.items(), 1):
        if len(own) > 1:
            caption = f"{score_titles()[metric]} against time on {dataset.scope}. Timed on {machine_label(machine)}."
            document.figure(f"{prefix}cost" + f"{number}" * (len(machines) > 1), cost_figure(own, metric), caption)
    document.figure(f"{prefix}roc", curves.roc_figure(assessed), f"ROC curves on {dataset.scope}. {curves.ROC}")
    caption = f"Reliability on {dataset.scope}. {curves.RELIABILITY}"
    document.figure(f"{prefix}reliability", curves.reliability_figure(assessed), caption)
    for title, chart, sentences in condition_figures(results, metric):
        caption = " ".join([f"{title} on {dataset.sweep.dataset}.", BANDS, *sentences])
        document.figure(prefix + title.lower().replace(" ", "-"), chart, caption)


def _add_tables(document: Document, prefix: str, dataset: _Dataset) -> None:
    sweep, results, metric, _, assessed = dataset
    notes = [*measure_notes(assessed), *conclusions.undermining(results)]
    for number, (title, rows) in enumerate(measure_tables(assessed, shared_subgroups(sweep, names=False)).items(), 1):
        name = f"{prefix}measures" + f"{number}" * (number > 1)
        document.table(name, rows, " ".join([f"{title}, on {dataset.scope}.", *notes]))
    choices = validated_choices(results, metric)
    document.latex(f"{prefix}results-table", latex_table(results, sweep.dataset, choices))
    document.csv(f"{prefix}results", tables.results_table(results, choices))
    labels = labels_by_id(results)
    settings = [{"Configuration": labels[each.id], **flatten(each.config)} for each in results]
    document.csv(f"{prefix}settings", pd.DataFrame(settings, dtype=object).dropna(axis="columns", how="all"))
    document.csv(f"{prefix}folds", tables.folds_table(results))
