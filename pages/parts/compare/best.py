"""A search for the best configuration: the spec that its button starts, and what it has found."""

from collections.abc import Sequence

import streamlit as st

from bossa_core.analysis.best import NOTHING_TO_CHOOSE_ON, Best, usual
from bossa_core.analysis.comparisons import on_largest_partition
from bossa_core.analysis.labels import entry_labels, format_seconds
from bossa_core.analysis.selection import choose
from bossa_core.datasets.spec import DatasetSpec
from bossa_core.experiments.spec import DEFAULT_BUDGET, SEARCH_PARAMETERS, Spec, make_spec
from bossa_core.results.records import Result, Sweep
from bossa_core.serving.viewers import Viewer
from pages.parts.widgets.jobs import start
from pages.parts.widgets.keep_model import offer_model
from pages.parts.widgets.problems import shown_to_user
from pages.parts.widgets.text import plain


def search_spec(spec: Spec) -> Spec:
    """The search on the controls' dataset and protocol, with their metric, class weight and limit."""
    kept = [name for name in SEARCH_PARAMETERS if name not in ("descriptor", "c", "solver")]
    grid = {name: values for name, values in spec.grid.items() if name in kept}
    return make_spec(spec.model_dump() | {"budget": DEFAULT_BUDGET, "grid": grid, "channels": []})


def offer_choice(sweep: Sweep, results: Sequence[Result]) -> None:
    """Draw Keep as model for the configuration that most folds choose on validation data."""
    is_trial = sweep.spec["dataset"]["source"] == DatasetSpec().source and not sweep.spec.get("budget")
    if not (is_trial or sweep.sections) and (chosen := choose(on_largest_partition(results))):
        note = (
            "The choice."
            if sweep.spec.get("budget")
            else f"The best in validation: {entry_labels(sweep)[usual(chosen).id]}."
        )
        offer_model(sweep, usual(chosen), "keep-choice", note)


def show_best(viewer: Viewer, sweep: Sweep, results: Sequence[Result], *, is_final: bool) -> None:
    """Draw the choice and the cheapest one near it and, once the search has ended, the offer of more time."""
    best = Best.of(sweep, results)
    st.markdown("\n\n".join(map(plain, best.sentences() if best else [NOTHING_TO_CHOOSE_ON])))
    if not (is_final and sweep.has_sources):
        return
    if not sweep.next_budget:
        st.caption("It has tried every channel that suits these images.")
    elif st.button(f"More time: {format_seconds(sweep.next_budget)} in all", help="Finished work is not repeated."):
        with shown_to_user(stop=False):
            st.query_params["sweep"] = start(viewer, make_spec(sweep.spec | {"budget": sweep.next_budget})).id
            st.rerun()
