"""Start a paper's sweep from the Papers page, or find an earlier one."""

import streamlit as st

from bossa_core.datasets.spec import DatasetSpec
from bossa_core.errors import InputError
from bossa_core.experiments.spec import Spec, load_preset, make_spec
from bossa_core.papers.catalogue import WAVELET, papers
from bossa_core.papers.runs import command_for, earlier_runs, preset_of, wavelet_spec
from bossa_core.results.records import Sweep
from bossa_core.serving.viewers import Viewer
from pages.parts.widgets.dataset_list import available, choose_dataset
from pages.parts.widgets.headings import heading_with_views
from pages.parts.widgets.images import dataset_of
from pages.parts.widgets.jobs import start
from pages.parts.widgets.problems import show_problem, shown_to_user
from pages.parts.widgets.sweep_choice import linked_sweep


def choose_paper(viewer: Viewer) -> tuple[str, Sweep | None]:
    """The preset's name, and the sweep that the address names if that is one of this paper's."""
    linked = linked_sweep(viewer)
    if linked and not preset_of(linked):
        raise InputError("That link is to a sweep that follows no paper's preset. Open it on the Results page.")
    titles, own = {name: paper.title for name, paper in papers().items()}, preset_of(linked) if linked else None
    return heading_with_views("Papers", "paper", titles, default=own, pin=True), linked


def choose_run(viewer: Viewer, preset: str, linked: Sweep | None) -> Sweep | None:
    """The sweep just started, or else the linked one, or the newest of this paper on the chosen dataset."""
    if "papers-start" not in st.session_state:
        st.session_state["papers-start"] = _dataset_here(linked) if linked else None
    start_on = st.session_state["papers-start"]
    source = choose_dataset(viewer, "papers-dataset", default=start_on, stop=False, in_address=True)
    spec = _spec_on(viewer, preset, source)
    is_unchanged = not _was_changed(spec.dataset if spec else source)
    sweep = linked if is_unchanged and linked and preset_of(linked) == preset else None
    if spec is None:
        return sweep
    sweep = sweep or next(filter(viewer.may_see, earlier_runs(preset, spec.dataset)), None)
    explanation = f"{len(spec.configs())} configurations. Whatever is already stored is not computed again."
    if st.button("Reproduce", type="primary", width="stretch", help=explanation):
        with shown_to_user(stop=False):
            sweep = start(viewer, spec)
    if sweep and sweep != linked:
        st.query_params["sweep"] = sweep.id
    elif linked and not sweep:
        del st.query_params["sweep"]
    st.caption("The same from a terminal:")
    st.code(command_for(preset, spec), language=None, wrap_lines=True)
    return sweep


def _spec_on(viewer: Viewer, preset: str, source: DatasetSpec) -> Spec | None:
    """None if the dataset is not available or cannot be read, which is then said."""
    try:
        source = available(viewer, source)
        return _wavelet_choices(viewer, source) if preset == WAVELET else load_preset(preset).override(dataset=source)
    except InputError as error:
        show_problem(error)
        return None


def _dataset_here(sweep: Sweep) -> DatasetSpec:
    """The sweep's dataset, without a source if the sweep was imported or its files have moved."""
    try:
        dataset_of(source := make_spec(sweep.spec).dataset)
    except InputError:
        return DatasetSpec(source="")
    return source


def _was_changed(source: DatasetSpec) -> bool:
    """Whether the dataset is another than when the page last ran. Until it is, a link's sweep is shown."""
    before = st.session_state.get("papers-source", source)
    st.session_state["papers-source"] = source
    return before != source


def _wavelet_choices(viewer: Viewer, source: DatasetSpec) -> Spec:
    control = st.toggle("Plain-resize control", True, help="Also shrink by area averaging, which the paper does not.")
    growing = st.toggle(
        "Growing dataset", True, help="The paper's other study: also a third and two thirds of the items."
    )
    if dataset_of(source).credit.startswith("MURA"):
        source = _mura_choices(viewer, source)
    return wavelet_spec(source, dataset_of(source), control=control, growing=growing)


def _mura_choices(viewer: Viewer, source: DatasetSpec) -> DatasetSpec:
    own, usual = dataset_of(source).classes, dataset_of(DatasetSpec(source=source.source)).classes
    parts = sorted({*own, *usual})
    start = own if source.classes else [part for part in papers()[WAVELET].classes if part in parts]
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
    group = "none" if by_image else "auto" if source.group == "none" else source.group
    return source.model_copy(update={"classes": tuple(sorted(classes)), "group": group})
