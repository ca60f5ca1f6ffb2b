"""What a sweep will take, and the button that starts it."""

from collections import Counter

import streamlit as st

from bossa_core.analysis.labels import format_bytes, format_seconds
from bossa_core.errors import InputError
from bossa_core.experiments.spec import Spec
from bossa_core.results.records import Sweep
from bossa_core.serving.allowance import allowed_plan
from bossa_core.serving.viewers import Viewer
from pages.parts.widgets.jobs import reading, show_failed_datasets, start
from pages.parts.widgets.problems import shown_to_user
from pages.parts.widgets.text import plain


def offer_to_start(viewer: Viewer, spec: Spec, *, widens: Sweep | None = None) -> None:
    """Draw a spec's estimate and Start. One that `widens` a sweep must find that sweep's very images and folds."""
    with shown_to_user(stop=False):
        with reading() as progress:
            plan = allowed_plan(viewer, spec, progress)
        if widens and any(entry.partition and entry.partition not in plan.partitions for entry in widens.entries):
            raise InputError(
                f"The files of {widens.dataset} have changed since this sweep ran, so new values would not compare "
                "with its results. Use “Edit a copy” to run everything on the present files."
            )
        entries, missing = plan.sweep.entries, plan.missing()
        objections = Counter(entry.objection for entry in entries if entry.objection)
        needs = plan.estimate()
        with st.container(horizontal=True, vertical_alignment="center", key="estimate"):
            st.metric("Configurations", f"{len(entries):,}", help="BoW has no bins, so it counts once for all of them.")
            done = len(entries) - len(missing) - objections.total()
            st.metric("Already done", f"{done:,}", help="By any sweep on the same images and folds.")
            st.metric(
                "Estimated time",
                format_seconds(max(needs.seconds, 1)) if missing else "none",
                help="For what is missing, from an empty cache, on this computer. Shared stages count once.",
            )
            st.metric(
                "Estimated disk",
                format_bytes(needs.cache_bytes + needs.result_bytes) if missing else "none",
                help=f"{format_bytes(needs.result_bytes)} of results. The rest is cache, which can be cleared.",
            )
            label = "Start" if missing else "Show results"
            clicked = st.button(label, type="primary", help="It goes on if you close this tab or restart the server.")
        show_failed_datasets(plan.sweep)
        for reason, count in objections.most_common(3):
            st.warning(plain(viewer.redact(f"{count:,} of the configurations cannot run. {reason}")))
        if clicked:
            st.switch_page("pages/results.py", query_params={"sweep": start(viewer, spec).id})
