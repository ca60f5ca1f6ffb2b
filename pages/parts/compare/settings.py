"""The Compare page's controls: BoW against BOSSA in view, and everything else one click away."""

from typing import Any

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from bossa_core.datasets.spec import DatasetSpec
from bossa_core.errors import InputError
from bossa_core.experiments.config import Config
from bossa_core.experiments.parameters import parameters
from bossa_core.experiments.spec import Spec, load_preset, make_spec
from bossa_core.results.records import Sweep
from bossa_core.serving.viewers import Viewer
from pages.parts.widgets.dataset_list import available, choose_dataset, choose_more_datasets, if_available
from pages.parts.widgets.field_control import field_control, protocol_controls
from pages.parts.widgets.lists import choose_preset
from pages.parts.widgets.parameter_control import parameter_control
from pages.parts.widgets.problems import show_problem, shown_to_user
from pages.parts.widgets.text import plain

_IN_VIEW: dict[str, dict[str, str]] = {
    "level": {"label": "Wavelet levels"},
    "words": {"placeholder": "512; 128 for VLAD, Fisher"},
    "bins": {},
    "radius": {},
    "c": {},
}
_FIRST_OF_THE_REST = ("pooling", "descriptor", "kernel")
# Shown as chosen, so that nobody has to guess what runs.
_SHOWN_DEFAULTS = {name: [Config.of({}).record()[name]] for name in ("level", "bins", "radius", "c", "descriptor")} | {
    "pooling": ["bow", "bossa"]
}


def first_comparison(dataset: DatasetSpec | None = None) -> Spec:
    """The spec that runs when nothing was asked for: BoW against BOSSA at wavelet levels 0 to 2."""
    return make_spec({"dataset": dataset or DatasetSpec(), "level": [0, 1, 2]})


def choose_settings(viewer: Viewer, sweep: Sweep | None) -> tuple[Spec, DeltaGenerator]:
    """The spec that the controls describe, and the place among them for the button. They start from `sweep`."""
    shown, key = first_comparison(), sweep.id if sweep else "new"
    try:
        shown = make_spec(sweep.spec) if sweep else shown
        if shown.budget:  # A search has no grid for the controls to show.
            shown = shown.model_copy(update={"grid": first_comparison().grid | shown.grid, "select": False})
    except InputError as error:  # An imported sweep may use methods that are not installed here.
        show_problem(f"The controls cannot take this sweep's settings, so they hold the usual ones. {error}")
        shown = first_comparison(DatasetSpec(source=""))
    dataset = choose_dataset(viewer, f"{key}-dataset", default=shown.dataset, stop=False)
    now = if_available(viewer, DatasetSpec(source=dataset.source))
    if now and not dataset.saved_choices and dataset != now:
        st.caption("These are the sweep's classes and group. The dataset's present ones are also in the list.")
    more = shown.more_datasets and choose_more_datasets(viewer, f"{key}-more-datasets", shown.more_datasets)
    in_view, action = st.container(gap="xsmall"), st.container(gap="xxsmall")
    methods, protocol, preset = _panel("More methods and presets"), _panel("Protocol and image size"), None
    if methods:
        with methods:
            preset = choose_preset(f"{key}-preset", "Fill in every control from a paper's or a recommended experiment.")
    start, key = (load_preset(preset), f"{key}-{preset}") if preset else (shown, key)
    grid, fields = _SHOWN_DEFAULTS | start.grid, start.model_dump(exclude={"name", "notes", "budget"})

    def control(name: str, **options: Any) -> None:
        grid[name] = parameter_control(name, f"{key}-{name}", default=grid.get(name), several=True, **options)

    with in_view:
        for name, options in _IN_VIEW.items():
            control(name, **options)
    if methods:
        with methods:
            if preset and start.notes:
                st.caption(plain(start.notes))
            fields["channels"] = _kept_channels(start, key)
            for name in dict.fromkeys([*_FIRST_OF_THE_REST, *parameters()]):
                if name not in _IN_VIEW:
                    control(name)
    if protocol:
        with protocol:
            fields |= protocol_controls(viewer, start, key, but=["budget"])
            dataset = dataset.model_copy(update={"near_copies": field_control(viewer, dataset, "near_copies", key)})
    with action, shown_to_user():
        chosen = {name: values for name, values in grid.items() if values}
        return make_spec(
            fields | {"dataset": available(viewer, dataset), "more_datasets": more, "grid": chosen}
        ), action


def _panel(label: str) -> DeltaGenerator | None:
    """An expander, or None until it is first opened, since hidden controls take as long to draw as visible ones."""
    panel, opened = st.expander(label, key=label, on_change="rerun"), st.session_state.setdefault("opened", set())
    if panel.open:
        opened.add(label)
    return panel if label in opened else None


def asks_for_the_same(one: Spec, other: Spec) -> bool:
    """Whether two specs differ only in name, notes, the order of values, or defaults that one of them spells out."""
    grids = [{name: set(values) for name, values in (_SHOWN_DEFAULTS | spec.grid).items()} for spec in (one, other)]
    rest = [spec.model_dump(exclude={"name", "notes", "grid"}) for spec in (one, other)]
    return grids[0] == grids[1] and rest[0] == rest[1]


def _kept_channels(start: Spec, key: str) -> list[dict[str, Any]]:
    if not start.channels:
        return []
    listed = "; ".join(", ".join(f"{name} {value}" for name, value in each.items()) for each in start.channels)
    explanation = plain(f"A channel's own settings take the place of the controls. They are: {listed}.")
    joined = st.toggle(f"Join {len(start.channels)} channels", True, key=f"{key}-channels", help=explanation)
    return start.channels if joined else []
