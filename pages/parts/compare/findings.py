"""What a comparison found: the sentence, the charts, the table and some of the images."""

from collections.abc import Sequence
from functools import partial

import streamlit as st

from bossa_core.analysis import conclusions
from bossa_core.analysis.choices import Choice, validated_choices
from bossa_core.analysis.labels import format_seconds, labels_for, method_label, method_of
from bossa_core.analysis.measures import COSTS, headline_metrics, metric_of
from bossa_core.errors import InputError
from bossa_core.evaluation.metrics.registry import METRICS
from bossa_core.export.thumbnails import samples, stored_thumbnails
from bossa_core.plots import figures
from bossa_core.plots.sweep_figures import channels_figure
from bossa_core.results import store
from bossa_core.results.partition import Partition
from bossa_core.results.records import Result, Sweep
from bossa_core.serving.downloads import awaits_download
from bossa_core.serving.viewers import Viewer
from bossa_core.wording import counted
from pages.parts.widgets import charts
from pages.parts.widgets.cautions import show_data_warnings, show_undermining
from pages.parts.widgets.gallery import show_gallery
from pages.parts.widgets.keep_model import table_with_models
from pages.parts.widgets.rights import fragment
from pages.parts.widgets.tables import csv_button
from pages.parts.widgets.text import plain
lazy from bossa_core.export import tables

_MOST_ROWS = 60  # Beyond this, a chart with a row per result no longer reads.
_HOW_CHOSEN = "Each fold chooses by its validation score, and only then is tested. These are the scores to report."
_COST_CHARTS = {
    "time": ("Time", "What each configuration would cost alone, in processor seconds summed over threads."),
    "storage": ("Storage", "What each stage's output takes for the whole dataset."),
}


def show_heading(sweep: Sweep) -> None:
    """Draw the title, which says what is compared, and a line on the dataset and its folds."""
    methods = list(dict.fromkeys(method_label(method_of(entry.config)) for entry in sweep.entries))
    compared = " against ".join(methods) if len(methods) <= 3 else f"{len(methods)} poolings"
    if budget := sweep.spec.get("budget"):
        compared = f"The best in {format_seconds(budget)}"
    st.title(plain(f"{compared} on {sweep.dataset}"), anchor=False)
    partition = _first_partition(sweep)
    protocol = f"protocol {partition.protocol}, {counted(len(partition.parts), 'fold')}"
    amounts = f"{len(partition.labels):,} images in {len(partition.classes)} classes; {protocol}."
    st.caption(plain(f"{partition.description} Here: {amounts}" if partition.description else amounts))


def show_conclusion(sweep: Sweep, results: Sequence[Result], *, is_final: bool) -> None:
    """Draw the box with the findings, what undermines them, and the validated choices."""
    with st.container(border=True, key="conclusion", gap="xsmall"):
        for sentence in conclusions.findings(results):
            st.markdown(
                f"##### {'' if is_final else 'So far: '}{plain(sentence)}", help=conclusions.SCOPE, anchors=False
            )
        show_undermining(results)
        if choices := _choices(sweep, results):
            st.caption("  \n".join(plain(choice.sentence()) for choice in choices), help=_HOW_CHOSEN)
        if cautions := conclusions.cautions(results):
            st.caption(plain(" ".join(cautions)))


def show_charts(sweep: Sweep, results: Sequence[Result]) -> None:
    """Draw the charts of the two headline scores, time and storage, with a row per result."""
    rows, choices = results[:_MOST_ROWS], _choices(sweep, results)
    if len(rows) < len(results):
        st.info(f"These charts show the first {len(rows)} of {len(results):,} results. The Results page has them all.")
    drawn = {metric: figures.scores_figure(rows, metric, choices=choices) for metric in headline_metrics(results)}
    drawn |= {"time": figures.time_figure(rows), "storage": figures.storage_figure(rows)}
    for cell, (key, figure) in zip(
        [*st.columns(2, gap="medium"), *st.columns(2, gap="medium")], drawn.items(), strict=True
    ):
        with cell:
            _heading(*_COST_CHARTS.get(key) or (METRICS[key].label, METRICS[key].help))
            charts.show(figure, key)


def show_channels(results: Sequence[Result]) -> None:
    """Draw what each channel adds, for the first result that joins the most, if any joins several."""
    joining = (result for result in results if result.config.get("channels"))
    if combined := sorted(joining, key=lambda result: -len(result.config["channels"])):
        _heading("What each channel adds", "The test score with a channel alone, and without it, at the same C.")
        if len(combined) > 1:
            label = labels_for(result.config for result in combined)[0]
            st.caption(plain(f"For {label}. The Results page has the others."))
        charts.show(channels_figure(combined[0]), "channels")


@fragment
def show_cost(results: Sequence[Result]) -> None:
    """Draw the leading score against a cost that the user chooses, with the Pareto front."""
    metric = metric_of(results)
    _heading(
        f"{METRICS[metric].label} against cost", "No configuration is both cheaper and better than one on the front."
    )
    cost = st.selectbox("Cost", list(COSTS), format_func=lambda name: COSTS[name].title, help="The horizontal axis.")
    charts.show(figures.cost_figure(results, metric, cost), "cost", height=340)


def show_table(sweep: Sweep, results: Sequence[Result]) -> None:
    """Draw the table of all scores and costs, with its CSV downloads."""
    choices = _choices(sweep, results)
    with st.container(horizontal=True, vertical_alignment="center"):
        _heading("All figures", "Means over the folds. Click a column's name to sort by it.")
        table, folds = partial(tables.results_table, results, choices), partial(tables.folds_table, results)
        csv_button("CSV", table, f"results-{sweep.id[:8]}.csv", help="This table, in fractions.")
        csv_button("CSV by fold", folds, f"folds-{sweep.id[:8]}.csv", help="A row per result and fold.")
    table_with_models(sweep, results, choices)


def show_samples(viewer: Viewer, sweep: Sweep) -> None:
    """Draw an image of each class, with the dataset's credit and the notes on the data."""
    partition = _first_partition(sweep)
    _heading("Sample images", "The Datasets page shows more, class by class.")
    try:
        classes, pictures = zip(*_samples(partition.id, sweep), strict=True)
        show_gallery(pictures, classes)
    except InputError:
        st.caption("This computer does not have the images as they were for this run. The results do not need them.")
    if partition.credit:
        st.caption(plain(partition.credit))
    show_data_warnings(viewer, partition)


@st.cache_resource(max_entries=64, show_spinner=False)
def _samples(partition: str, _sweep: Sweep) -> list[tuple[str, bytes]]:
    """A thumbnail of each of the first classes. They are kept by partition, so that a dataset is listed once."""
    if any(awaits_download(each["source"]) for each in _sweep.datasets.values()) and not stored_thumbnails(partition):
        raise InputError("Looking at results must not start a download.")
    return samples(_sweep, store.load_partition(partition))[:12]


def _choices(sweep: Sweep, results: Sequence[Result]) -> list[Choice]:
    return validated_choices(results, overall=bool(sweep.spec.get("select")))


def _first_partition(sweep: Sweep) -> Partition:
    return store.partition_of(sweep, next((entry.partition for entry in sweep.entries if entry.partition), ""))


def _heading(title: str, explanation: str) -> None:
    st.subheader(title, anchor=False, help=explanation)
