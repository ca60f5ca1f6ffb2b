"""The leaderboard: a row per choice and leading result, with its interval drawn and a menu of what to do with it."""

import html
from collections.abc import Mapping, Sequence

import streamlit as st

from bossa_core.analysis.labels import method_of
from bossa_core.analysis.leaderboard import Row
from bossa_core.analysis.majority import Majority, majority
from bossa_core.analysis.measures import COSTS
from bossa_core.analysis.percentages import percent
from bossa_core.evaluation.intervals import Interval
from bossa_core.plots.palette import colour_of
from bossa_core.plots.score_scale import score_range
from bossa_core.results.records import Result
from pages.parts.results.shown_results import ShownResults
from pages.parts.widgets.keep_model import keep_and_open, offer_model
from pages.parts.widgets.text import plain

MISTAKES, COMPARE, KEEP = "See its mistakes", "Compare with another", "Keep as model"
_KEEPING = "row-to-keep"


def show_leaderboard(shown: ShownResults, rows: Sequence[Row], tags: Mapping[str, Sequence[str]]) -> None:
    """Draw the rows above the majority baseline. `tags` are words to put beside results' names, by result id."""
    floor = majority(rows[0].result, shown.metric)
    ends = score_range((end for row in rows for end in row.interval or [row.score]), floor.score if floor else None)
    asked = None
    with st.container(key="leaderboard", gap=None):
        st.html(_line("heads no-menu", "Configuration", "", "Score", "95% interval", "Time"))
        for number, row in enumerate(rows):
            key = f"{'choice' if row.is_choice else 'result'}-row-{number}"
            with st.container(horizontal=True, wrap=False, vertical_alignment="center", gap=None, key=key):
                st.html(_row(row, () if row.is_choice else tags.get(row.result.id, ()), ends, floor))
                # The key names the result, so that a click never lands on one that has taken its place.
                label, key = f"Actions for {plain(row.label)}", f"actions-{number}-{row.result.id}"
                if action := st.menu_button(label, (MISTAKES, COMPARE, KEEP), key=key, type="tertiary", width=40):
                    asked = action, row.result
        if floor:
            name = _tagged(f"Always answering {floor.answer}", ["majority"])
            st.html(_line("no-menu", name, _majority_mark(floor, ends), f"<b>{percent(floor.score)}</b>", "", ""))
    if asked:
        _act(shown, *asked)
    if result := next((row.result for row in rows if row.result.id == st.session_state.get(_KEEPING)), None):
        offer_model(shown.whole, result, "keep-imported", f"{shown.labels()[result.id]}.")


def interval_in_words(interval: Interval | None) -> str:
    return " to ".join(percent(end, "") for end in interval) if interval else "too few groups"


def _act(shown: ShownResults, action: str, result: Result) -> None:
    if action == MISTAKES:
        dataset = {"dataset": st.query_params["dataset"]} if shown.whole.sections else {}
        st.switch_page("pages/mistakes.py", query_params={"sweep": shown.whole.id, **dataset, "result": result.id})
    elif action == COMPARE:
        st.query_params.pop("b", None)
        st.query_params.update(view="pair", a=result.id)
        st.rerun()
    elif shown.sweep.spec["dataset"]["source"]:
        keep_and_open(shown.whole, result)
    else:  # An imported result has to be told where its images are.
        st.session_state[_KEEPING] = result.id


def _row(row: Row, tags: Sequence[str], ends: Interval, floor: Majority | None) -> str:
    marks, colour = _majority_mark(floor, ends), colour_of(method_of(row.result.config))
    if row.interval:
        low, high = (_place(end, ends) for end in row.interval)
        marks += f'<span class="interval" style="left: {low:.2%}; width: {high - low:.2%}; color: {colour}"></span>'
    marks += f'<span class="point" style="left: {_place(row.score, ends):.2%}; color: {colour}"></span>'
    time = "" if row.is_choice else COSTS["time"].text(row.result)
    return _line(
        "", _tagged(row.label, tags), marks, f"<b>{percent(row.score)}</b>", interval_in_words(row.interval), time
    )


def _tagged(name: str, tags: Sequence[str]) -> str:
    return " ".join([html.escape(name), *(f'<span class="tag">{tag}</span>' for tag in tags)])


def _majority_mark(floor: Majority | None, ends: Interval) -> str:
    if not floor or floor.score < ends[0]:
        return ""
    return f'<span class="majority" style="left: {_place(floor.score, ends):.2%}"></span>'


def _place(score: float, ends: Interval) -> float:
    return (score - ends[0]) / (ends[1] - ends[0])


def _line(kind: str, name: str, marks: str, score: str, interval: str, time: str) -> str:
    """One line's HTML, from that of its cells."""
    return (
        f'<div class="leader {kind}"><span class="name">{name}</span><span class="scale">{marks}</span>'
        f'<span>{score}</span><span class="faint">{interval}</span><span class="faint">{time}</span></div>'
    )
