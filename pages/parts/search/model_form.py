"""Train and keep models from the Search page."""

from typing import Any

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from bossa_core.datasets.spec import DatasetSpec
from bossa_core.experiments.parameters import parameters
from bossa_core.experiments.spec import Spec, load_preset, make_spec, preset_names
from bossa_core.jobs import board
from bossa_core.serving.allowance import train_as, train_first_models
from bossa_core.serving.viewers import Viewer
from pages.parts.widgets.jobs import watch_job
from pages.parts.widgets.parameter_control import parameter_control
from pages.parts.widgets.problems import show_problem, shown_to_user

_OWN_SETTINGS = "Your settings"
_FIRST = ("descriptor", "level", "words")


def training_form(viewer: Viewer, source: DatasetSpec) -> None:
    """Draw the settings of new models, and the button that trains them."""
    presets = {spec.name: spec for spec in map(load_preset, preset_names()) if len(spec.configs()) == 1}
    choice = st.selectbox("Settings", [_OWN_SETTINGS, *presets], help="A preset of one configuration, or your own.")
    in_view, action = st.container(), st.container(gap="xxsmall")
    specs = [presets[choice].override(dataset=source)] if choice in presets else _own_specs(source, in_view)
    with action:
        all_images = st.checkbox("Train on a test part too", key="all-images")
        pressed = st.button("Train and keep", type="primary", width="stretch")
        # A tooltip would cover the control above.
        st.caption("Trains on every image." if all_images else "Leaves out the test part, if the dataset has one.")
        if pressed:
            _train(viewer, specs, all_images)


def _train(viewer: Viewer, specs: list[Spec], all_images: bool) -> None:
    """Queue a model for each spec, and make the first two the ones that the page shows next."""
    asked: list[str] = []
    with shown_to_user(stop=False):
        for spec in specs:
            asked.append(train_as(viewer, spec, all_images=all_images))
    _await(asked)


def start_first_models(viewer: Viewer) -> None:
    """Queue models of the built-in dataset, so that the page is of use at once."""
    with shown_to_user(stop=False):
        _await(train_first_models(viewer))


def _await(asked: list[str]) -> None:
    under_way = [job for job in st.session_state.get("asked", []) if board.status(job).state != "idle"]
    st.session_state["asked"] = list(dict.fromkeys([*asked, *under_way]))
    for side, identifier in enumerate(asked[:2]):
        st.session_state[f"wanted-{side}"] = identifier


def models_asked_for(viewer: Viewer) -> list[str]:
    """The ids of this viewer's queued models, and of those that this session last asked for."""
    queued = [job for lane in board.LANES for job in board.queue(lane) if board.is_requested_by(job, viewer.id)]
    own = [job for job in queued if (board.read(job, "task") or {}).get("kind") == "model"]
    return [*own, *st.session_state.get("asked", [])]


def watch_training(viewer: Viewer) -> bool:
    """Progress of this viewer's models, also after a reload, and why any failed. True while one is under way."""
    statuses = {job: board.status(job) for job in models_asked_for(viewer)}
    st.session_state["asked"] = list(statuses)  # So a failure stays in view until other models are asked for.
    for error in dict.fromkeys(status.error for status in statuses.values() if status.error):
        show_problem(f"A model could not be trained. {error}")
    under_way = [job for job, status in statuses.items() if status.state != "idle"]
    for job in under_way:
        watch_job(viewer, job, (board.read(job, "task") or {}).get("name", ""))
    return bool(under_way)


def _own_specs(source: DatasetSpec, in_view: DeltaGenerator) -> list[Spec]:
    """A model for each chosen pooling."""
    explanation = "How an image's descriptors become one signature. Each gives a model."
    with in_view:
        poolings = parameter_control("pooling", "poolings", default=["bow", "bossa"], several=True, help=explanation)
        settings: dict[str, Any] = {name: parameter_control(name, f"train-{name}") for name in _FIRST}
    with st.expander("More settings"):
        rest = [name for name in parameters() if name not in ("pooling", "weights", "corrupt", *_FIRST)]
        settings |= {name: parameter_control(name, f"train-{name}") for name in rest}
    return [make_spec({"dataset": source, "grid": settings | {"pooling": name}}) for name in poolings or ["bossa"]]
