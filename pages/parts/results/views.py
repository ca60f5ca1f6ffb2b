"""The smaller views of the Results page, each a chart or a table. Only the chosen one is computed."""

import streamlit as st

from bossa_core.analysis import text_tables
from bossa_core.analysis.comparisons import LENGTH_TOLERANCE
from bossa_core.analysis.effects import varied_parameters
from bossa_core.analysis.labels import (
    for_plotly,
    labels_by_id,
    machine_label,
    parameter_title,
)
from bossa_core.analysis.measures import COSTS, machine_names, score_titles
from bossa_core.analysis.selection import leading, leading_note
from bossa_core.plots import figures, sweep_figures
from bossa_core.plots.condition_figures import BANDS, condition_figures
from bossa_core.plots.parallel import PARALLEL, parallel_figure
from bossa_core.results.records import Result
from pages.parts.results.shown_results import ShownResults
from pages.parts.widgets.address import choose_in_address, choose_result
from pages.parts.widgets.charts import show
from pages.parts.widgets.keep_model import table_with_models
from pages.parts.widgets.tables import small_table
from pages.parts.widgets.text import plain


def folds(shown: ShownResults) -> None:
    """Draw the leading results' scores in each fold, and what the folds chose on validation data."""
    chart, words = st.columns([3, 2], gap="large")
    with chart:
        labels = {result: for_plotly(label) for result, label in shown.labels().items()}
        show(figures.scores_figure(_as_many_as_fit(shown), shown.metric, labels, shown.choices()), "scores")
    with words:
        if len(shown.results) > 1:
            st.subheader("What the folds chose", anchor=False)
            small_table(rows := text_tables.selection_rows(shown.results, shown.metric))
            st.caption(
                "Each fold chooses on its validation part or inner folds, and only then is tested."
                if rows
                else "There is nothing to validate on, because every class has a single training group."
            )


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
    with st.grid(min_column_width=300, key="effects"):
        for name, panel in sweep_figures.effect_panels(shown.results, shown.metric).items():
            show(panel, f"effect-{name}")
    st.caption(plain(sweep_figures.effects_note(shown.results, shown.metric)))


def parallel(shown: ShownResults) -> None:
    """Draw parallel coordinates: a line per result, through its settings and its score."""
    show(parallel_figure(shown.results, shown.metric), "parallel")
    st.caption(PARALLEL)


def heat_map(shown: ShownResults) -> None:
    """Draw the score over two chosen parameters."""
    names = varied_parameters(shown.results)
    usual, titles = sweep_figures.usual_axes(shown.results, names), {name: parameter_title(name) for name in names}
    controls, chart = st.columns([1, 4])
    with controls:
        if st.query_params.get("y") == st.query_params.get("x", usual[0]):  # The rows' parameter went to the columns.
            del st.query_params["y"]
        across = choose_in_address(st.selectbox, "Across", "x", titles, default=usual[0], pin=True, help="The columns.")
        titles = {name: title for name, title in titles.items() if name != across}
        other = next(name for name in reversed(usual) if name != across)
        down = choose_in_address(st.selectbox, "Down", "y", titles, default=other, help="The rows.")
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
    st.caption(sweep_figures.CHANNELS)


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
