"""The Datasets page: add your own data, and see what it holds before any computing."""

import streamlit as st

from bossa_core.datasets import saved
from bossa_core.datasets.loading import load_dataset
from bossa_core.datasets.spec import DEFAULT_MAX_SIDE, DatasetSpec
from bossa_core.datasets.summary import summarise
from bossa_core.storage.files import content_id
from pages.parts.compare.settings import first_comparison
from pages.parts.controls import choose_dataset, dataset_names
from pages.parts.datasets import adding, managing, overview
from pages.parts.frame import frame
from pages.parts.problems import shown_to_user
from pages.parts.running import reading, start
from pages.parts.text import plain

viewer = frame("Datasets")

with st.sidebar:
    st.subheader("Add a dataset", anchor=False)
    if viewer.is_owner:
        if added := adding.add_dataset():
            st.session_state["inspected"] = added.id
        st.divider()
        managing.show_cache()
    else:
        st.caption("Only the owner can add datasets, or change them.")

st.title("Datasets", anchor=False)
chooser, actions = st.columns([1, 2], vertical_alignment="bottom")
with chooser:
    names, last = dataset_names(viewer), st.session_state.get("inspected")
    # A new list for each set of names, since a list keeps showing the name that its value had when chosen.
    spec = choose_dataset(viewer, content_id(names), default=DatasetSpec(source=last) if last in names else None)
    st.session_state["inspected"] = spec.source
record = saved.find(spec.source) if viewer.is_owner else None
with actions, st.container(horizontal=True, vertical_alignment="center"):
    compare = st.button("Compare on it", type="primary", help="Run BoW against BOSSA at levels 0 to 2.")
    if record:
        managing.manage(record)
if compare:
    with shown_to_user(stop=False):
        st.switch_page("streamlit_app.py", query_params={"sweep": start(viewer, first_comparison(spec)).id})

dataset = None
with shown_to_user(stop=False), reading() as progress:
    dataset = load_dataset(spec, progress)
if record:
    with st.expander("Choose classes and groups"):
        managing.choose_classes_and_groups(record, dataset)

if dataset:
    summary = summarise(dataset, DEFAULT_MAX_SIDE)
    if dataset.description:
        st.write(plain(dataset.description))
    overview.show_figures(summary)
    overview.show_problems(viewer, summary)
    counts, pictures = st.columns([1, 2], gap="medium")
    with counts:
        overview.show_class_counts(summary)
    with pictures:
        overview.show_pictures(dataset)
    if dataset.credit:
        st.caption(plain(dataset.credit))
