"""The views of the Results page, grouped by the question that they answer, and the switch between them."""

from collections.abc import Callable
from typing import Any, NamedTuple

import streamlit as st

from bossa_core.analysis.comparisons import on_largest_partition
from bossa_core.analysis.condition_curves import curve_axes
from bossa_core.analysis.effects import varied_parameters
from pages.parts.results import views
from pages.parts.results.answer import answer
from pages.parts.results.baseline import baseline
from pages.parts.results.measures import measures
from pages.parts.results.share import share
from pages.parts.results.shown_results import ShownResults
from pages.parts.results.two_results import pair
from pages.parts.widgets.address import choose_in_address

ANSWER = "overview"


class View(NamedTuple):
    """One way to look at results."""

    question: str
    title: str
    draw: Callable[[ShownResults], None]


# By the name in the address.
VIEWS = {
    ANSWER: View("Answer", "Answer", answer),
    "folds": View("How sure?", "Fold by fold", views.folds),
    "baseline": View("How sure?", "Baseline", baseline),
    "pair": View("How sure?", "Two results", pair),
    "measures": View("How sure?", "Measures", measures),
    "curves": View("What matters?", "Shots and corruptions", views.curves),
    "effects": View("What matters?", "Effects", views.effects),
    "heat-map": View("What matters?", "Heat map", views.heat_map),
    "parallel": View("What matters?", "Parallel coordinates", views.parallel),
    "channels": View("What matters?", "Channels", views.channels),
    "pareto": View("At what cost?", "Pareto front", views.trade_off),
    "costs": View("At what cost?", "Time and storage", views.costs),
    "length": View("At what cost?", "Equal length", views.equal_length),
    "table": View("Table", "Table", views.table),
    "share": View("Share", "Share", share),
}


def choose_view(shown: ShownResults) -> str:
    """The chosen key of `VIEWS`, among those that apply."""
    return choose_in_address(_switch, "View", "view", {name: VIEWS[name].title for name in _applying(shown)})


def _applying(shown: ShownResults) -> list[str]:
    if shown.sweep.sections:
        return [ANSWER, "share"]
    results, own = shown.results, on_largest_partition(shown.results)
    varied = varied_parameters(results)
    applies = {
        "baseline": shown.sweep.spec.get("baseline"),
        "curves": curve_axes(results),
        "effects": set(varied) - {"pooling"},
        "heat-map": len(varied) > 1,
        "parallel": len(varied) > 2,
        "channels": any(result.config.get("channels") for result in results),
        "pareto": len(own) > 1,
        "length": {"bow", "bossa"} <= {each.config["pooling"] for each in own} and "words" in varied,
    }
    return [name for name in VIEWS if applies.get(name, True)]


def _switch(label: str, names: list[str], *, key: str, **wiring: Any) -> None:
    """Draw the questions, and the present one's views if it has several. It is a widget for `choose_in_address`."""
    first = {VIEWS[name].question: name for name in reversed(names)}
    st.session_state["question"] = question = VIEWS[st.session_state[key]].question
    st.segmented_control(
        "Question",
        list(dict.fromkeys(VIEWS[name].question for name in names)),
        key="question",
        required=True,
        on_change=lambda: st.query_params.update(view=first[st.session_state["question"]]),
        label_visibility="collapsed",
        wrap=True,
    )
    if len(own := [name for name in names if VIEWS[name].question == question]) > 1:
        st.pills(label, own, key=key, required=True, label_visibility="collapsed", wrap=True, **wiring)
