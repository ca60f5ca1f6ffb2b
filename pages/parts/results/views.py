"""The views of the Results page. Only the chosen one is computed."""

import streamlit as st

from bossa_core.analysis import text_tables
from bossa_core.analysis.comparisons import LENGTH_TOLERANCE, on_largest_partition
from bossa_core.analysis.conclusions import SCOPE, cautions, findings
from bossa_core.analysis.effects import varied_parameters
from bossa_core.analysis.labels import (
    entry_labels,
    for_plotly,
    labels_by_id,
    machine_label,
    parameter_title,
    shared_settings,
)
from bossa_core.analysis.measures import COSTS, machine_names, score_titles
from bossa_core.analysis.selection import by_method, leading, leading_note
from bossa_core.papers.differences import describe_data
from bossa_core.plots import figures, sweep_figures
from bossa_core.plots.condition_figures import BANDS, condition_figures
from bossa_core.plots.parallel import PARALLEL, parallel_figure
from bossa_core.results import store
from bossa_core.results.records import Result
from bossa_core.wording import counted
from pages.parts.results.baseline import baseline
from pages.parts.results.measures import measures
from pages.parts.results.share import share
from pages.parts.results.shown_results import ShownResults
from pages.parts.results.two_results import pair
from pages.parts.widgets.address import check_address, choose_in_address, choose_result
from pages.parts.widgets.cautions import show_data_warnings
from pages.parts.widgets.charts import show
from pages.parts.widgets.keep_model import table_with_models
from pages.parts.widgets.parameter_control import MAIN_PARAMETERS
from pages.parts.widgets.tables import small_table
from pages.parts.widgets.text import plain


def overview(shown: ShownResults) -> None:
    """Draw the leading results' scores, with the findings, cautions and validated choices."""
    results, metric, choices = shown.results, shown.metric, shown.choices()
    chart, words = st.columns([3, 2], gap="large")
    with chart:
        best = _as_many_as_fit(shown)
        labels = {result: for_plotly(label) for result, label in entry_labels(shown.sweep).items()}
        show(figures.scores_figure(best, metric, labels, choices), "scores")
        if choices:
            st.caption("  \n".join(plain(choice.sentence()) for choice in choices))
    with words:
        for line in shown.sweep.notes.splitlines():
            st.text(line)
        for finding in findings(results, metric)[1:]:
            st.markdown(plain(finding))
        st.markdown("\n".join(f"- {plain(caution)}" for caution in cautions(results, metric)))
        if len(results) > 1:
            _selection(shown)
        if len(by_method(results)) > 1:
            st.caption(SCOPE)
        _circumstances(shown)


def _circumstances(shown: ShownResults) -> None:
    """The data, and the main settings that the results' names leave out because they do not differ."""
    partition = store.partition_of(shown.sweep, on_largest_partition(shown.results)[0].partition)
    folds = counted(len(partition.parts), "fold")
    st.caption(plain(f"Data: {partition.dataset}, {describe_data(partition)}. Protocol {partition.protocol}, {folds}."))
    if same := shared_settings((result.config for result in shown.results), MAIN_PARAMETERS):
        st.caption(plain(f"Throughout: {same}."))
    show_data_warnings(shown.viewer, partition)


def _selection(shown: ShownResults) -> None:
    check_address("select", ("0", "1"), "Choose on validation data")
    st.session_state["select"] = st.query_params.get("select", str(int(shown.sweep.spec["select"]))) == "1"
    if not st.toggle(
        "Choose on validation data",
        key="select",
        on_change=lambda: st.query_params.update(select=str(int(st.session_state["select"]))),
        help="Each fold chooses on its validation part or inner folds, and only then is tested. Nothing is rerun.",
    ):
        return
    if not (rows := text_tables.selection_rows(shown.results, shown.metric)):
        st.info("There is nothing to validate on, because every class has a single training group.")
    small_table(rows)


def table(shown: ShownResults) -> None:
    """Draw the sortable table of every score and cost."""
    table_with_models(shown.sweep, shown.results, shown.choices(), shown.only)
    st.caption(
        "Click a heading to sort. The top test score is optimistic; report a validated choice instead. "
        "MAP scores classification, and the retrieval columns score search among the training images."
    )
    _machines(shown)


def curves(shown: ShownResults) -> None:
    """The learning curve, and a robustness curve for each kind of corruption."""
    for title, figure, answers in condition_figures(shown.results, shown.metric):
        st.markdown(f"###### {title}", anchors=False)
        show(figure, title)
        for answer in answers:
            st.markdown(plain(answer))
    st.caption(BANDS)


def effects(shown: ShownResults) -> None:
    """Draw how the score changes with each varied parameter."""
    show(sweep_figures.effects_figure(shown.results, shown.metric), "effects")
    st.caption(plain(sweep_figures.effects_note(shown.results, shown.metric)))


def parallel(shown: ShownResults) -> None:
    """Draw parallel coordinates: a line per result, through its settings and its score."""
    show(parallel_figure(shown.results, shown.metric), "parallel")
    st.caption(PARALLEL)


def heat_map(shown: ShownResults) -> None:
    """Draw the score over two chosen parameters."""
    if len(names := varied_parameters(shown.results)) < 2:
        st.info("A heat map needs two parameters with several values each.")
        return
    usual, titles = sweep_figures.usual_axes(shown.results, names), {name: parameter_title(name) for name in names}
    controls, chart = st.columns([1, 4])
    with controls:
        across = choose_in_address(st.selectbox, "Across", "x", titles, default=usual[0], pin=True, help="The columns.")
        down = choose_in_address(st.selectbox, "Down", "y", titles, default=usual[1], pin=True, help="The rows.")
        st.caption(sweep_figures.HEAT_MAP)
    with chart:
        show(sweep_figures.heat_map_figure(shown.results, shown.metric, across, down), "heat-map")


def trade_off(shown: ShownResults) -> None:
    """Draw a chosen score against a chosen cost, with the Pareto front."""
    chart, side = st.columns([3, 2], gap="large")
    with side:
        with st.container(horizontal=True):
            explanation = "What is gained. The retrieval scores are for search, not for classification."
            metric = choose_in_address(
                st.selectbox, "Gain", "gain", score_titles(), default=shown.metric, help=explanation
            )
            costs = {name: cost.name for name, cost in COSTS.items()}
            cost = choose_in_address(st.selectbox, "Cost", "cost", costs, help="What each would cost if run alone.")
        small_table(text_tables.front_rows(shown.results, metric, cost))
    with chart:
        show(figures.cost_figure(shown.results, metric, cost), "trade-off")
        st.caption(
            "No other result is both cheaper and better than one on the front. It is drawn from test scores, "
            "so it is optimistic, and times that differ by a few percent are noise."
        )
        _machines(shown)


def costs(shown: ShownResults) -> None:
    """Draw the leading results' time and storage, by stage."""
    best = _as_many_as_fit(shown)
    time, storage = st.columns(2)
    with time:
        show(figures.time_figure(best, machine_names(shown.results)), "time")
    with storage:
        show(figures.storage_figure(best), "storage")
    _machines(shown)


def equal_length(shown: ShownResults) -> None:
    """Draw the score against signature length, and compare BoW with BOSSA where their lengths match."""
    show(sweep_figures.length_figure(shown.results, shown.metric).update_layout(height=320), "length")
    st.caption(sweep_figures.LENGTH)
    if not (rows := text_tables.equal_length_rows(shown.results, shown.metric)):
        st.info(
            f"No BoW and BOSSA signatures here are within {LENGTH_TOLERANCE - 1:.0%} of each other's length. "
            "For example, BoW with 512 words matches BOSSA with 128 words and 3 bins."
        )
    small_table(rows)


def channels(shown: ShownResults) -> None:
    """Draw what each channel adds to a chosen result that joins several."""
    combined, labels = [each for each in shown.results if each.config["channels"]], labels_by_id(shown.results)
    chosen = choose_result("Result", "result", combined, labels, pin=True, help="A combination of channels.")
    show(sweep_figures.channels_figure(chosen), "channels")
    st.caption("What a channel adds is the test score lost without it, at the same C.")


def _as_many_as_fit(shown: ShownResults) -> list[Result]:
    """The leading results that fit a chart with a row for each. A caption says so if some are left out."""
    best = leading(shown.results, shown.metric, figures.MOST_ROWS)
    if note := leading_note(best, shown.results):
        st.caption(note)
    return best


def _machines(shown: ShownResults) -> None:
    machines = machine_names(shown.results)
    described = "; ".join(f"{name}: {machine_label(machine)}" for machine, name in machines.items())
    st.caption(plain(f"{described}." + " Times compare only within one machine." * (len(machines) > 1)))


# By the name in the address: each view's title, and the function that draws it.
VIEWS = {
    "overview": ("Overview", overview),
    "baseline": ("Baseline", baseline),
    "table": ("Table", table),
    "measures": ("Measures", measures),
    "curves": ("Shots and corruptions", curves),
    "effects": ("Effects", effects),
    "parallel": ("Parallel coordinates", parallel),
    "heat-map": ("Heat map", heat_map),
    "pareto": ("Pareto front", trade_off),
    "costs": ("Costs", costs),
    "length": ("Equal length", equal_length),
    "channels": ("Channels", channels),
    "pair": ("Two results", pair),
    "share": ("Share", share),
}
