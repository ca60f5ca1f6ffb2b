"""Start a paper's sweep from the Papers page, or find an earlier one."""

import streamlit as st

from bossa_core.datasets.spec import DatasetSpec
from bossa_core.errors import InputError
from bossa_core.experiments.records import Sweep
from bossa_core.experiments.spec import Spec, load_preset, make_spec
from bossa_core.papers.catalogue import WAVELET, papers
from bossa_core.papers.runs import earlier_runs, preset_of, wavelet_spec
from pages.parts.controls import choose_dataset
from pages.parts.frame import Viewer
from pages.parts.problems import shown_to_user
from pages.parts.running import linked_sweep, start
from pages.parts.teaching.sources import dataset_of


def choose_paper(viewer: Viewer) -> tuple[str, Sweep | None]:
    """The preset's name, and the sweep that the address names if that is one of this paper's."""
    linked = linked_sweep(viewer)
    if linked and not preset_of(linked):
        raise InputError("That link is to a sweep that follows no paper's preset. Open it on the Results page.")
    if "paper" not in st.session_state:
        wanted = preset_of(linked) if linked else st.query_params.get("paper")
        st.session_state["paper"] = wanted if wanted in papers() else next(iter(papers()))
    with st.container(horizontal=True, vertical_alignment="center", gap="medium"):
        st.title("Papers", anchor=False, width="content")
        preset = st.segmented_control(
            "Paper",
            list(papers()),
            format_func=lambda name: papers()[name].title,
            required=True,
            key="paper",
            label_visibility="collapsed",
        )
    assert preset
    st.query_params["paper"] = preset
    return preset, linked


def choose_run(viewer: Viewer, preset: str, linked: Sweep | None) -> Sweep | None:
    """The sweep just started, or else the linked or newest one of this paper on the chosen dataset."""
    if linked and "papers-start" not in st.session_state:
        st.session_state["papers-start"] = make_spec(linked.spec).dataset
    source = choose_dataset(viewer, "papers-dataset", default=st.session_state.setdefault("papers-start", None))
    spec = load_preset(preset).override(dataset=source)
    if preset == WAVELET:
        spec = _wavelet_choices(viewer, source) or spec
    runs = [sweep for sweep in earlier_runs(preset, spec.dataset) if viewer.may_see(sweep)]
    is_same_data = not _was_changed(spec.dataset)
    sweep = linked if linked and preset_of(linked) == preset and is_same_data else next(iter(runs), None)
    explanation = f"{len(spec.configs())} configurations. Whatever is already stored is not computed again."
    if st.button("Reproduce", type="primary", width="stretch", help=explanation):
        with shown_to_user(stop=False):
            sweep = start(viewer, spec)
    if sweep:
        st.query_params["sweep"] = sweep.id
    else:
        st.query_params.pop("sweep", None)
    st.caption(f"From a terminal: `bossa-lab run DATASET --preset {preset}`")
    return sweep


def _was_changed(source: DatasetSpec) -> bool:
    before, st.session_state["papers-source"] = st.session_state.get("papers-source", source), source
    return before != source


def _wavelet_choices(viewer: Viewer, source: DatasetSpec) -> Spec | None:
    """None if the dataset cannot be read, which is then said."""
    control = st.toggle("Plain-resize control", True, help="Also shrink by area averaging, which the paper does not.")
    growing = st.toggle(
        "Growing dataset", True, help="The paper's other study: also a third and two thirds of the items."
    )
    with shown_to_user(stop=False):
        if dataset_of(source).credit.startswith("MURA"):
            source = _mura_choices(viewer, source)
        return wavelet_spec(source, dataset_of(source), control=control, growing=growing)
    return None


def _mura_choices(viewer: Viewer, source: DatasetSpec) -> DatasetSpec:
    parts = dataset_of(DatasetSpec(source=source.source)).classes
    start = [part for part in source.classes or papers()[WAVELET].classes if part in parts]
    classes = st.multiselect(
        "Body parts", parts, start, placeholder="All", help="The paper has elbow, hand and shoulder."
    )
    by_image = st.toggle(
        "Split by image, as the paper does",
        source.group == "none",
        disabled=not viewer.may_use(source.model_copy(update={"group": "none"})),
        help="Otherwise each patient stays on one side.",
    )
    if by_image:
        st.warning("Splitting by image mixes patients between training and test, which flatters the scores.")
    return DatasetSpec(source=source.source, classes=tuple(sorted(classes)), group="none" if by_image else "auto")
