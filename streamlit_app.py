"""The Compare page, and the app that serves every page."""

import streamlit as st

from bossa_core.experiments import store
from pages.parts.compare import findings
from pages.parts.compare.settings import choose_settings
from pages.parts.compare.showing import note_changes, run_and_show, sweep_to_show
from pages.parts.frame import frame
from pages.parts.problems import shown_to_user
from pages.parts.running import show_failures, watch
from pages.parts.server import GATE, start_up
from pages.parts.text import plain


def compare_page() -> None:
    viewer = frame("Compare")
    notices = st.container()
    with notices:
        sweep = sweep_to_show(viewer)
    with st.sidebar:
        spec, pressed = choose_settings(viewer, sweep)
    with notices, shown_to_user(stop=False):
        if pressed:
            run_and_show(viewer, spec)
        elif sweep:
            note_changes(spec, sweep)
    if sweep is None:
        return

    with shown_to_user():
        st.title(f"{findings.methods_in(sweep)} on {plain(sweep.dataset)}", anchor=False)
        findings.show_setting(sweep)
        with st.container():
            status = watch(viewer, sweep)
            show_failures(viewer, sweep, status)
        if not (results := store.results_of(sweep)):
            findings.show_samples(viewer, sweep)
            return
        findings.show_conclusion(sweep, results, is_final=status.state == "finished")
        findings.show_charts(results)
        cost, samples = st.columns(2, gap="medium")
        with cost:
            findings.show_cost(results)
        findings.show_table(sweep, results)
        with samples:
            findings.show_samples(viewer, sweep)


# Streamlit imports this file once to find `app`, and then runs it as a script for each view of the page.
if __name__ == "__main__":
    compare_page()
else:
    app = st.App(__file__, lifespan=start_up, middleware=[GATE])
