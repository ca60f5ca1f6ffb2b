"""Reproduce either paper on any dataset, with each of its claims beside what was measured."""

import streamlit as st

from bossa_core.analysis.comparisons import on_largest_partition
from bossa_core.experiments.spec import make_spec
from bossa_core.papers.catalogue import WAVELET, papers
from bossa_core.papers.claims import NO_RESULT, check_claims
from bossa_core.papers.differences import differences
from bossa_core.results import store
from pages.parts.papers.evidence import EVIDENCE, show_claims
from pages.parts.papers.run_panel import choose_paper, choose_run
from pages.parts.widgets.cautions import show_data_warnings, show_undermining
from pages.parts.widgets.frame import frame
from pages.parts.widgets.jobs import folded_failures, watch
from pages.parts.widgets.problems import shown_to_user
from pages.parts.widgets.text import plain

viewer = frame("Papers")
with shown_to_user():
    preset, linked = choose_paper(viewer)
    paper = papers()[preset]
    st.caption(plain(f"{paper.citation}."))

    with st.sidebar:
        sweep = choose_run(viewer, preset, linked)
        if preset == WAVELET:
            st.caption("This paper uses SURF, which US patent 8,165,401 claims. The patent may still be in force.")

    results, entries = [], []
    if not sweep:
        st.info("This paper has not been run on this dataset. **Reproduce**, in the settings, measures each claim.")
    # A claim that is judged on half of its results could still change its verdict.
    elif (status := watch(viewer, sweep)).state == "finished":
        results, entries = store.results_of(sweep), sweep.entries
    claims = check_claims(preset, results, entries)
    show_undermining(results)
    show_claims(claims, sweep.dataset if sweep else "your data")
    if sweep:
        folded_failures(viewer, sweep, status)
    if results and not status.failures and any(claim.verdict == NO_RESULT for claim in claims):
        switches = ", with both switches on," * (preset == WAVELET)
        st.caption(f"This run lacks what some claims need. **Reproduce**{switches} measures them all.")

    notes = [f"The paper's data is {paper.data}.", *paper.differences]
    if sweep and results:
        EVIDENCE[preset](sweep, results)
        partition = store.partition_of(sweep, on_largest_partition(results)[0].partition)
        notes = differences(preset, make_spec(sweep.spec), partition)
        show_data_warnings(viewer, partition)
    st.subheader("How this differs from the paper", anchor=False)
    st.markdown("\n".join(f"- {plain(note)}" for note in notes))
