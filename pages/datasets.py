"""The Datasets page: add your own data, and see what it holds before any computing."""

import streamlit as st

from bossa_core.datasets import saved
from bossa_core.datasets.loader import load_dataset
from bossa_core.datasets.spec import DEFAULT_MAX_SIDE, DatasetSpec
from bossa_core.datasets.summary import summarise
from pages.parts.compare.settings import first_comparison
from pages.parts.datasets import audit, choices, new_dataset, overview, saved_dataset
from pages.parts.widgets.dataset_list import choose_dataset
from pages.parts.widgets.frame import frame
from pages.parts.widgets.headings import sidebar_title
from pages.parts.widgets.jobs import reading, start
from pages.parts.widgets.problems import show_problem, shown_to_user
from pages.parts.widgets.text import plain

viewer = frame("Datasets", sidebar="Add a dataset")

sidebar_title("Add a dataset")
with st.sidebar:
    if viewer.is_owner:
        if added := new_dataset.add_dataset():
            st.session_state["datasets-dataset"] = added.id
        st.divider()
        saved_dataset.show_cache()
    else:
        st.caption("Only the owner can add datasets, or change them.")

st.title("Datasets", anchor=False)
for problem in saved.damaged().values() if viewer.is_owner else ():
    show_problem(problem)
chooser, actions = st.columns([1, 2], vertical_alignment="bottom")
with chooser:
    last = st.session_state.get("inspected")
    default = DatasetSpec(source=last) if last else None
    spec = choose_dataset(viewer, "datasets-dataset", default=default, in_address=True, with_unreadable=viewer.is_owner)
    st.session_state["inspected"] = spec.source
record = saved.find(spec.source) if viewer.is_owner else None
with actions, st.container(horizontal=True, vertical_alignment="center"):
    explanation = "Run BoW against BOSSA at levels 0 to 2." + " It applies the choices below." * bool(record)
    compare = st.button("Compare on it", type="primary", help=explanation)
    if record and saved_dataset.manage(record):
        del st.session_state["inspected"], st.session_state["datasets-dataset"]
        st.query_params.clear()
        st.rerun()
outcome = st.container()

dataset = None
# In a container, so that the panel keeps its place whatever is drawn here. Moving would close it.
with st.container():
    with shown_to_user(stop=False), reading() as progress:
        dataset = load_dataset(spec, progress)
    if record and dataset is None:
        st.caption("The other pages do not offer this dataset until it can be read.")
        st.session_state["mending"] = record.id
chosen = None
if record:
    with st.expander(choices.TITLE, expanded=st.session_state.get("mending") == record.id):
        chosen = choices.choose(record, dataset)
if compare:
    with outcome, shown_to_user(stop=False):
        if chosen:
            choices.apply(chosen)
        st.switch_page("streamlit_app.py", query_params={"sweep": start(viewer, first_comparison(spec)).id})

if dataset:
    summary = summarise(dataset, DEFAULT_MAX_SIDE)
    if dataset.description:
        st.write(plain(dataset.description))
    overview_tab, audit_tab = st.tabs(["Overview", "Audit"])
    with overview_tab:
        overview.show_figures(summary)
        overview.show_problems(viewer, summary)
        counts, pictures = st.columns([1, 2], gap="medium")
        with counts:
            overview.show_class_counts(summary)
        with pictures:
            overview.show_pictures(dataset)
    with audit_tab:
        audit.show_audit(viewer, spec, dataset)
    if dataset.credit:
        st.caption(plain(dataset.credit))
